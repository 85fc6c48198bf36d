// Signing in and out: the form, and the links that lead to it.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError, requestJson } from "../api/client";
import { useAction } from "../api/load";
import { onTokenChange, storeToken } from "../api/token";
import { afterSignIn, go, signInHref, useTitle } from "./route";
import { useMayWrite, useSession, type Session } from "./session";
import { Command } from "./widgets";

const REFUSED = "That token is not valid, or has been revoked.";

async function verify(token: string) {
  // Anything else cannot be sent in a header.
  if (!/^[!-~]+$/.test(token)) throw new Error(REFUSED);
  await requestJson("service", { token }).catch((error: ApiError) => {
    throw error.wantsToken ? new Error(REFUSED) : error;
  });
}

/** Stands in for what needs a token, which is shown once one is given. */
export function SignIn({ why }: { why: string }) {
  useTitle("Sign in");
  const input = useRef<HTMLInputElement>(null);
  const [remember, setRemember] = useState(false);
  const action = useAction();
  useLayoutEffect(() => {
    input.current!.focus();
    input.current!.select();
  }, [action.error]);
  const signIn = async () => {
    const token = input.current!.value.trim();
    await verify(token);
    storeToken(token, { remember });
  };
  const submit = (event: Event) => {
    event.preventDefault();
    action.run(signIn);
  };
  return (
    <form class="card sign-in" onSubmit={submit}>
      <h2>Sign in</h2>
      <p>{why}</p>
      <label>
        Token
        <input ref={input} type="password" required autocomplete="off" />
      </label>
      <label class="field">
        <input type="checkbox" checked={remember} onChange={() => setRemember(!remember)} />
        Stay signed in after this tab is closed
      </label>
      {action.error && (
        <p class="notice bad" role="alert">
          {action.error.message}
        </p>
      )}
      <button class="primary" disabled={action.busy}>
        Sign in
      </button>
      <p class="muted">An administrator makes a token on the server:</p>
      <Command>{"memreuse token create --db FILE \\\n  --project NAME --scope read"}</Command>
    </form>
  );
}

/** `#/sign-in`, which goes on to the view that the user came from. */
export function SignInPage({ from }: { from?: string }) {
  useLayoutEffect(
    () => onTokenChange(({ token }) => token !== null && go(afterSignIn(from), true)),
    [from],
  );
  if (useSession().service.access === "open") {
    return (
      <p class="state">
        This service needs no token. <a href={afterSignIn(from)}>Go on without one.</a>
      </p>
    );
  }
  return (
    <SignIn why="A read token shows a private project. A write token can also accept increases and repair plans." />
  );
}

export function Account({ service }: Session) {
  if (service.access === "open") return null;
  if (!service.token) return <a href={signInHref()}>Sign in</a>;
  const { name, scope, project } = service.token;
  const facts = [name, scope, project === "*" ? "all projects" : project].filter(Boolean);
  return (
    <>
      <span class="muted wide-only">{facts.join(" · ")}</span>
      <button onClick={() => storeToken(null)}>Sign out</button>
    </>
  );
}

/** Stands in for buttons that the user may not press. `to` is such as "repair the plan". */
export function WriteHint({ project, to }: { project: string; to: string }) {
  if (useMayWrite(project)) return null;
  return (
    <p class="write-hint muted">
      <a href={signInHref()}>Sign in with a write token</a> to {to}.
    </p>
  );
}

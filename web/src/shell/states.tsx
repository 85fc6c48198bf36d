// What stands in for something that is loading, missing or refused.
import type { ComponentChildren } from "preact";
import { ApiError } from "../api/client";
import type { Loaded, Pages } from "../api/load";
import { storedToken } from "../api/token";
import { signInHref } from "./route";
import { SignIn } from "./sign_in";

export function Loading({ what }: { what: string }) {
  return (
    <p class="state" role="status">
      <i class="spinner" /> {what}…
    </p>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="state">{children}</p>;
}

export function Failure({ error, retry }: { error: Error; retry?: () => void }) {
  const refusal = error instanceof ApiError ? error : null;
  if (refusal?.wantsToken) {
    return <SignIn why="This is not public. It is shown once you give a token that may read it." />;
  }
  const mayPass = refusal?.mayPass ?? true;
  return (
    <div class="notice bad" role="alert">
      <span class="verbatim">{error.message}</span>
      {retry && mayPass && <button onClick={retry}>Try again</button>}
      {refusal?.status === 403 && storedToken() && <a href={signInHref()}>Use another token</a>}
    </div>
  );
}

interface WhenProps<T> {
  loaded: Loaded<T>;
  /** Such as "Loading the run". */
  what: string;
  children: (value: T) => ComponentChildren;
}

export function When<T>({ loaded, what, children }: WhenProps<T>) {
  if (loaded.error) return <Failure error={loaded.error} retry={loaded.reload} />;
  return loaded.value === undefined ? <Loading what={what} /> : <>{children(loaded.value)}</>;
}

export function More({ pages: { more, error } }: { pages: Pages<unknown> }) {
  if (!more || error) return null;
  return (
    <p class="state">
      {more.error && (
        <span class="bad" role="alert">
          {more.error.message}{" "}
        </span>
      )}
      <button onClick={more.ask} aria-busy={more.busy}>
        {more.busy && <i class="spinner" />} Show more
      </button>
    </p>
  );
}

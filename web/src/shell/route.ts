// All that the user has chosen lives in the address, after the "#": `#/runs/7?tensor=a`.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { queryString, type Query } from "../api/client";

export interface Route {
  path: string[];
  params: Partial<Record<string, string>>;
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export function parseRoute(hash: string): Route {
  const [path, ...query] = hash.replace(/^#/, "").split("?");
  return {
    path: path.split("/").filter(Boolean).map(decoded),
    params: Object.fromEntries(new URLSearchParams(query.join("?"))),
  };
}

export const currentRoute = () => parseRoute(location.hash);

export function link(path: (string | number)[], params: Query = {}): string {
  return `#/${path.map(encodeURIComponent).join("/")}${queryString(params)}`;
}

/** The present address with these parameters changed; null removes one. */
export function amended(changes: Query): string {
  const { path, params } = currentRoute();
  return link(path, { ...params, ...changes });
}

/** The sign-in form, which comes back to the view at `hash`. */
export function signInHref(hash = location.hash): string {
  if (parseRoute(hash).path[0] === "sign-in") return hash;
  return link(["sign-in"], { from: hash.replace(/^#\/?/, "") || null });
}

/** Whatever `from` holds, this is a view of the page and no other address. */
export const afterSignIn = (from = "") => `#/${from}`;

/** With `replace`, Back skips the place that is left. */
export function go(href: string, replace = false) {
  if (replace) location.replace(href);
  else location.hash = href;
}

/** A parameter that should be a whole number, or null. */
export function wholeNumber(text: string | undefined): number | null {
  return text !== undefined && /^-?\d{1,16}$/.test(text) ? Number(text) : null;
}

/** For the root component: renders it again whenever the address changes. */
export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    const update = () => setRoute(currentRoute());
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}

const TYPING_PAUSE_MS = 150;

/**
 * Ties a text box to the address's `param`; spread the result on the input. Its text goes there,
 * without the spaces around it, when the typing pauses and on Enter, which also tells `onEnter`.
 *
 * News of a changed address comes late, when more may have been typed. So the box takes a value
 * from the address only if it did not put that value there itself, as after Back or a link.
 */
export function useAddressText(param: string, onEnter?: (text: string, back: boolean) => void) {
  const ref = useRef<HTMLInputElement>(null);
  const agreed = useRef<string>();
  const timer = useRef<number>();
  useLayoutEffect(() => {
    const follow = () => {
      const text = currentRoute().params[param] ?? "";
      if (text === agreed.current) return;
      clearTimeout(timer.current);
      ref.current!.value = agreed.current = text;
    };
    follow();
    addEventListener("hashchange", follow);
    return () => {
      clearTimeout(timer.current);
      removeEventListener("hashchange", follow);
    };
  }, [param]);
  const commit = () => {
    clearTimeout(timer.current);
    const [before, text] = [agreed.current, ref.current!.value.trim()];
    agreed.current = text;
    // Back undoes a search as a whole, not letter by letter.
    if (text !== before) go(amended({ [param]: text || null }), before !== "");
    return text;
  };
  const onInput = () => {
    clearTimeout(timer.current);
    timer.current = setTimeout(commit, TYPING_PAUSE_MS);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.isComposing) return;
    const text = commit();
    onEnter?.(text, event.shiftKey);
  };
  return { ref, onInput, onKeyDown };
}

export function useTitle(title: string) {
  useLayoutEffect(() => {
    document.title = `${title} · memreuse`;
  }, [title]);
}

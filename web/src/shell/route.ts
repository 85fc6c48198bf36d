// All that the user has chosen lives in the address, after the "#": `#/runs/7?tensor=a`.
import { useLayoutEffect, useState } from "preact/hooks";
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

export function useTitle(title: string) {
  useLayoutEffect(() => {
    document.title = `${title} · memreuse`;
  }, [title]);
}

// The service that the page talks to, and who is signed in to it.
import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useState } from "preact/hooks";
import { ApiError, onTokenRequired, requestJson } from "../api/client";
import { useLoad, type Loaded } from "../api/load";
import type { Service } from "../api/service";
import { onTokenChange, storedToken, storeToken } from "../api/token";

export interface Session {
  service: Service;
  /** Whether the service ended the session, by refusing the token that was kept. */
  revoked: boolean;
}

export const SessionContext = createContext<Session | null>(null);
export const useSession = () => useContext(SessionContext)!;

/** A token that has been revoked is forgotten, so that public projects can still be read. */
async function loadService(signal: AbortSignal): Promise<Service> {
  const token = storedToken();
  try {
    return await requestJson("service", { signal, token });
  } catch (error) {
    if (!(error instanceof ApiError) || !error.wantsToken || token === null) throw error;
    if (token === storedToken()) storeToken(null, { revoked: true });
    return requestJson("service", { signal, token: null });
  }
}

/**
 * For the root component. It starts afresh when any tab signs in or out, and asks who is signed in
 * again whenever a request lacks a token.
 */
export function useLoadedSession(): Loaded<Session> {
  const [change, setChange] = useState({ revoked: false });
  const loaded = useLoad(change, loadService);
  const { value: service, reload } = loaded;
  useLayoutEffect(() => onTokenChange(({ revoked }) => setChange({ revoked })), []);
  useEffect(() => onTokenRequired(reload), [reload]);
  return { ...loaded, value: service && { service, revoked: change.revoked } };
}

export const isSignedOut = ({ access, token }: Service) => access === "tokens" && !token;

function useMay(project: string, scopes: string[]): boolean {
  const { access, token } = useSession().service;
  if (access === "open") return true;
  return token !== null && scopes.includes(token.scope) && ["*", project].includes(token.project);
}

export const useMayWrite = (project: string) => useMay(project, ["write", "admin"]);
export const useMayConfigure = (project: string) => useMay(project, ["admin"]);

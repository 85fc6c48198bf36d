// The service that the page talks to, and who is signed in to it.
import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { ApiError, onTokenRequired, requestJson, storedToken, storeToken } from "../api/client";
import { useLoad, type Loaded } from "../api/load";
import type { Service } from "../api/service";

export interface Session {
  service: Service;
  /** Whether the service ended the session, by refusing the token that was kept. */
  revoked: boolean;
  /** Starts afresh, after the token has changed. */
  restart: () => void;
}

export const SessionContext = createContext<Session | null>(null);
export const useSession = () => useContext(SessionContext)!;

/** A token that has been revoked is forgotten, so that public projects can still be read. */
async function loadService(signal: AbortSignal, onRevoked: () => void): Promise<Service> {
  const token = storedToken();
  try {
    return await requestJson("service", { signal, token });
  } catch (error) {
    if (!(error instanceof ApiError) || !error.wantsToken || token === null) throw error;
    storeToken(null);
    onRevoked();
    return requestJson("service", { signal, token: null });
  }
}

/** For the root component. It asks who is signed in again whenever a request lacks a token. */
export function useLoadedSession(): Loaded<Session> {
  const [number, setNumber] = useState(0);
  const [revokedNumber, setRevokedNumber] = useState<number>();
  const loaded = useLoad(number, (signal) => loadService(signal, () => setRevokedNumber(number)));
  const { value: service, reload } = loaded;
  useEffect(() => onTokenRequired(reload), [reload]);
  const revoked = revokedNumber === number && !service?.token;
  const restart = () => setNumber(number + 1);
  return { ...loaded, value: service && { service, revoked, restart } };
}

export const isSignedOut = ({ access, token }: Service) => access === "tokens" && !token;

export function useMayWrite(project: string): boolean {
  const { access, token } = useSession().service;
  if (access === "open") return true;
  return token !== null && token.scope !== "read" && ["*", project].includes(token.project);
}

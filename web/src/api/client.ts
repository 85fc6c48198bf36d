// Requests to the service. Every address is relative, so the page works under any path prefix.
import { storedToken } from "./token";

export type Query = Record<string, string | string[] | number | null | undefined>;

export class ApiError extends Error {
  /** `status` is 0 if there was no answer. */
  constructor(
    readonly status: number,
    message: string,
    readonly code = "",
  ) {
    super(message);
  }

  /** The service's own refusal, as against the 401 of a proxy in front of it. */
  get wantsToken(): boolean {
    return this.code === "token-required";
  }

  /** Whether asking again might help. */
  get mayPass(): boolean {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

/** The service's address as the browser reaches it, without a final slash. */
export const serviceUrl = () => new URL(".", location.href).href.slice(0, -1);

const tokenListeners = new Set<() => void>();

/** Tells of each request that is refused for want of a token. Returns what ends the subscription. */
export function onTokenRequired(listener: () => void): () => void {
  tokenListeners.add(listener);
  return () => tokenListeners.delete(listener);
}

export function queryString(query: Query): string {
  const parts = Object.entries(query)
    .flatMap(([key, values]) => [values ?? []].flat().map((value) => [key, value]))
    .map(([key, value]) => `${key}=${encodeURIComponent(String(value)).replaceAll("%2C", ",")}`);
  return parts.length > 0 ? `?${parts.join("&")}` : "";
}

export const projectPath = (project: string) => `projects/${encodeURIComponent(project)}`;

export interface Request {
  method?: string;
  query?: Query;
  body?: Blob | string;
  /** In place of the stored one. Its refusal is then told only to the caller. */
  token?: string | null;
  signal?: AbortSignal;
  /** Told the share of the body that has been sent. */
  onUpload?: (share: number) => void;
}

function refusal(xhr: XMLHttpRequest): ApiError {
  try {
    const problem = JSON.parse(new TextDecoder().decode(xhr.response as ArrayBuffer));
    if (typeof problem.detail === "string") {
      return new ApiError(xhr.status, problem.detail, problem.code);
    }
  } catch {
    // A proxy's own error page is not JSON.
  }
  return new ApiError(xhr.status, `The service answered ${xhr.status} ${xhr.statusText}`.trim());
}

/** This is XMLHttpRequest because fetch cannot report an upload. */
function exchange(path: string, options: Request = {}): Promise<XMLHttpRequest> {
  const { method = "GET", query = {}, body, token = storedToken(), signal, onUpload } = options;
  return new Promise((resolve, reject) => {
    const cancelled = () => reject(new ApiError(0, "The request was cancelled."));
    if (signal?.aborted) return cancelled();
    const xhr = new XMLHttpRequest();
    xhr.open(method, `api/v1/${path}${queryString(query)}`);
    xhr.responseType = "arraybuffer";
    if (token) xhr.setRequestHeader("Authorization", `Bearer ${token}`);
    if (typeof body === "string") xhr.setRequestHeader("Content-Type", "application/json");
    if (onUpload) xhr.upload.onprogress = (event) => onUpload(event.loaded / (event.total || 1));
    xhr.onload = () => {
      if (xhr.status < 300) return resolve(xhr);
      const error = refusal(xhr);
      if (error.wantsToken && options.token === undefined) tokenListeners.forEach((tell) => tell());
      reject(error);
    };
    xhr.onerror = () => reject(new ApiError(0, "The service could not be reached."));
    xhr.onabort = cancelled;
    signal?.addEventListener("abort", () => xhr.abort());
    xhr.send(body);
  });
}

/** Rejects with an ApiError. */
export async function request(path: string, options?: Request): Promise<ArrayBuffer> {
  return (await exchange(path, options)).response;
}

/** A download, under the name that the service gives it. */
export async function requestFile(path: string, options?: Request): Promise<File> {
  const xhr = await exchange(path, options);
  const disposition = xhr.getResponseHeader("Content-Disposition") ?? "";
  const encoded = /filename\*=UTF-8''([^;]+)/.exec(disposition)?.[1];
  const plain = /filename="([^"]+)"/.exec(disposition)?.[1] ?? "download";
  return new File([xhr.response], encoded ? decodeURIComponent(encoded) : plain);
}

export async function requestJson<T>(path: string, options?: Request): Promise<T> {
  return JSON.parse(new TextDecoder().decode(await request(path, options))) as T;
}

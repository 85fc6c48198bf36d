// The token of whoever is signed in. Signing in or out holds for every open tab of the service.

export interface TokenChange {
  token: string | null;
  /** Whether it is kept after the tabs are closed. */
  remember: boolean;
  /** Whether it was the service that ended the session. */
  revoked: boolean;
  /** Tells this change from every other. */
  stamp: string;
}

type Listener = (change: TokenChange, before: string | null) => void;

// Services under different prefixes of one host share the browser's storage, but not their tokens.
const keyOf = (what: string) => `memreuse ${what} ${new URL(".", location.href).href.slice(0, -1)}`;

const listeners = new Set<Listener>();
let tabs: { token: string | null; channel: BroadcastChannel } | undefined;

function keptToken(): string | null {
  try {
    // A tab that was unloaded or showed another site has missed the news of a later change.
    const [own, last] = [sessionStorage, localStorage].map((kept) => kept.getItem(keyOf("stamp")));
    if (own !== last) sessionStorage.removeItem(keyOf("token"));
    return sessionStorage.getItem(keyOf("token")) ?? localStorage.getItem(keyOf("token"));
  } catch {
    return null;
  }
}

function keep({ token, remember, stamp }: TokenChange) {
  try {
    for (const storage of [sessionStorage, localStorage]) {
      storage.setItem(keyOf("stamp"), stamp);
      const wanted = token !== null && remember === (storage === localStorage);
      if (wanted) storage.setItem(keyOf("token"), token);
      else storage.removeItem(keyOf("token"));
    }
  } catch {
    // Where the browser forbids storage, the token lasts until the page is left.
  }
}

function apply(change: TokenChange) {
  const before = storedToken();
  shared().token = change.token;
  keep(change);
  listeners.forEach((tell) => tell(change, before));
}

/** Made at first use, since the offline report has no service. */
function shared() {
  if (!tabs) {
    tabs = { token: keptToken(), channel: new BroadcastChannel(keyOf("token")) };
    tabs.channel.onmessage = ({ data }) => apply(data);
  }
  return tabs;
}

export const storedToken = (): string | null => shared().token;

export function storeToken(token: string | null, { remember = false, revoked = false } = {}) {
  const change = { token, remember, revoked, stamp: String(Math.random()) };
  apply(change);
  shared().channel.postMessage(change);
}

/** Tells of each change, made in whichever tab. Returns what ends the subscription. */
export function onTokenChange(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

// Hooks that turn a request into something to render.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { queryString, requestJson, type Query } from "./client";

export interface Loaded<T> {
  value?: T;
  error?: Error;
  /** Asks again, keeping the present value meanwhile. */
  reload: () => void;
}

/** Runs `load` whenever `key` changes, and cancels what is overtaken. A null key loads nothing. */
export function useLoad<T>(key: unknown, load: (signal: AbortSignal) => Promise<T>): Loaded<T> {
  const [state, setState] = useState<{ key: unknown; value?: T; error?: Error }>({ key });
  const [attempt, setAttempt] = useState(0);
  const latest = useRef(load);
  latest.current = load;
  useEffect(() => {
    if (key === null) return;
    const controller = new AbortController();
    latest.current(controller.signal).then(
      (value) => controller.signal.aborted || setState({ key, value }),
      (error: Error) => controller.signal.aborted || setState({ key, error }),
    );
    return () => controller.abort();
  }, [key, attempt]);
  return useMemo(() => {
    const reload = () => {
      setState((old) => ({ ...old, error: undefined }));
      setAttempt((count) => count + 1);
    };
    return state.key === key ? { value: state.value, error: state.error, reload } : { reload };
  }, [state, key]);
}

export function useJson<T>(path: string | null, query: Query = {}): Loaded<T> {
  return useLoad(path && path + queryString(query), (signal) =>
    requestJson<T>(path!, { query, signal }),
  );
}

export interface Pages<T> extends Loaded<T[]> {
  /** Absent after the last page. Its failure leaves the pages that have come. */
  more?: { ask: () => void; busy: boolean; error?: Error };
}

interface Listed<T> {
  items: T[];
  pages: number;
  next: string | null;
}

/** A list that the service gives by cursor, as `{[field]: [...], next}`. */
interface Source {
  path: string;
  field: string;
  query: Query;
}

/** Reads up to `count` pages, from the start or `after` those that have come. */
async function readPages<T>(source: Source, count: number, signal: AbortSignal, after?: Listed<T>) {
  let { items, pages, next }: Listed<T> = after ?? { items: [], pages: 0, next: null };
  do {
    const options = { query: { ...source.query, cursor: next }, signal };
    const page: Record<string, unknown> = await requestJson(source.path, options);
    items = items.concat(page[source.field] as T[]);
    next = page.next as string | null;
    pages++;
  } while (next !== null && --count > 0);
  return { items, pages, next };
}

/** A whole list, for what must not leave anything out. */
export function useAll<T>(path: string, field: string, query: Query): Loaded<T[]> {
  return useLoad(path + queryString(query), async (signal) => {
    const source = { path, field, query: { ...query, limit: 1000 } };
    return (await readPages<T>(source, Infinity, signal)).items;
  });
}

// By list. One that is opened again, as by Back, is loaded afresh and as far as it was.
const pagesShown = new Map<string, number>();

/** A list that grows a page at a time. */
export function usePages<T>(path: string, field: string, query: Query): Pages<T> {
  const list = path + queryString(query);
  const source = { path, field, query };
  const start = useLoad(list, (signal) => readPages<T>(source, pagesShown.get(list) ?? 1, signal));
  // The last request for more, which lapses when the list starts again.
  const [asked, setAsked] = useState<{ start?: Listed<T>; after?: Listed<T> }>({});
  const after = asked.start === start.value ? asked.after : undefined;
  const longer = useLoad(after ? asked : null, async (signal) => {
    const listed = await readPages(source, 1, signal, after);
    pagesShown.set(list, listed.pages);
    return listed;
  });
  const shown = longer.value ?? after ?? start.value;
  const more = {
    ask: () => setAsked({ start: start.value, after: shown }),
    busy: after !== undefined && !longer.value && !longer.error,
    error: longer.error,
  };
  return { ...start, value: shown?.items, more: shown?.next ? more : undefined };
}

const POLL_MS = 2000;

/** Asks for `path` again and again while the page is in sight, and tells of each answer. */
export function usePolling<T>(path: string, onAnswer: (value: T) => void) {
  const latest = useRef(onAnswer);
  latest.current = onAnswer;
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const poll = async () => {
      // Nobody asked for this, so a failure is not shown; the next round may do better.
      if (!document.hidden) await requestJson<T>(path, { signal }).then(latest.current, () => {});
      if (!signal.aborted) timer = setTimeout(poll, POLL_MS);
    };
    let timer = setTimeout(poll, POLL_MS);
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [path]);
}

/** The state of something that the user sets off, such as a download. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const run = (action: () => Promise<unknown>) => {
    setState({ busy: true });
    action().then(
      () => setState({ busy: false }),
      (error: Error) => setState({ busy: false, error }),
    );
  };
  return { ...state, run };
}

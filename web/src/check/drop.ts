// The files and folders that the user last dropped or chose. They are kept outside any component,
// so that Back from another view finds them again.
import { useEffect } from "preact/hooks";
import { onTokenChange } from "../api/token";
import { currentRoute, go, link } from "../shell/route";
import { optionsFor, optionsIn } from "./options";

/** A file or, without `file`, a folder. `path` starts with the name of what was dropped. */
export interface Entry {
  path: string;
  file?: File;
}

export interface Drop {
  /** The address names it, and no later visit of the page uses it again. */
  id: string;
  /** Of the files and folders themselves. */
  names: string[];
  entries: Promise<Entry[]>;
  /** Reads them from the disk again. A browser allows that only of what was dropped. */
  again?: () => void;
}

let latest: Drop | undefined;

// What was dropped while nobody was signed in is waiting for that.
onTokenChange((_, before) => {
  if (before !== null) latest = undefined;
});

/** The one that the address names, unless the page has been loaded again since. */
export const shownDrop = (): Drop | undefined =>
  latest?.id === currentRoute().params.upload ? latest : undefined;

function offer(drop: Omit<Drop, "id">) {
  const { path, params } = currentRoute();
  const [typed, before] = [path[0] === "check" ? optionsIn(params) : {}, shownDrop()];
  const options = before ? optionsFor(drop.names, before.names, typed) : typed;
  // The view shows the failure, but perhaps only after a sign-in.
  drop.entries.catch(() => {});
  latest = { ...drop, id: Math.random().toString(36).slice(2, 10) };
  go(link(["check"], { ...options, upload: latest.id }));
}

/** From a file input, of files or of a folder. */
export function offerFiles(files: File[]) {
  const paths = apart(files.map(({ name }) => name));
  const entries = files.map((file, at) => ({ path: file.webkitRelativePath || paths[at], file }));
  const names = new Set(files.map((file) => file.webkitRelativePath.split("/")[0] || file.name));
  offer({ names: [...names], entries: Promise.resolve(entries) });
}

/** Things of one name can come from several folders, as out of a search, and each must count. */
function apart(names: string[]): string[] {
  const counts = new Map<string, number>();
  return names.map((name) => {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count > 1 ? `(${count}) ${name}` : name;
  });
}

async function entriesOf(entry: FileSystemEntry, path: string): Promise<Entry[]> {
  const read = <T>(ask: (done: (value: T) => void, failed: () => void) => void) =>
    new Promise<T>((done, fail) => ask(done, () => fail(new Error(`${path} cannot be read.`))));
  if (entry.isFile) {
    const file = await read<File>((...then) => (entry as FileSystemFileEntry).file(...then));
    return [{ path, file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Entry[][] = [[{ path }]];
  for (;;) {
    const batch = await read<FileSystemEntry[]>((...then) => reader.readEntries(...then));
    if (batch.length === 0) return found.flat();
    found.push(
      ...(await Promise.all(batch.map((each) => entriesOf(each, `${path}/${each.name}`)))),
    );
  }
}

function offerEntries(dropped: FileSystemEntry[]) {
  const names = dropped.map(({ name }) => name);
  const lists = apart(names).map((path, at) => entriesOf(dropped[at], path));
  const entries = Promise.all(lists).then((all) => all.flat());
  offer({ names, entries, again: () => offerEntries(dropped) });
}

function offerTransfer({ items, files }: DataTransfer) {
  const dropped = [...items]
    .filter(({ kind }) => kind === "file")
    .map((item) => item.webkitGetAsEntry());
  // What comes from another program, and not from the disk, has no entry.
  if (dropped.every((entry) => entry !== null)) offerEntries(dropped);
  else offerFiles([...files]);
}

/** Lets files and folders be dropped anywhere on the page. */
export function useDropTarget() {
  useEffect(() => {
    const over = (event: DragEvent) => {
      if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
    };
    const drop = (event: DragEvent) => {
      over(event);
      if (event.defaultPrevented) offerTransfer(event.dataTransfer!);
    };
    addEventListener("dragover", over);
    addEventListener("drop", drop);
    return () => {
      removeEventListener("dragover", over);
      removeEventListener("drop", drop);
    };
  }, []);
}

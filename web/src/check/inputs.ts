// From what was dropped to the inputs to check. The service decides, by the rule of the command.
import { useCallback, useEffect, useState } from "preact/hooks";
import { ApiError, requestJson } from "../api/client";
import type { Inputs } from "../api/service";
import type { Entry } from "./drop";

export interface Input {
  path: string;
  /** One file, or those of an XLA module. */
  files: File[];
  /** In a folder, a .json or .csv file counts only if it is not plainly something else. */
  may_be_other_data: boolean;
  /** Why it cannot be read, if the names of the files already show that. */
  fault?: string;
}

/** A name as a line of text or a parameter can hold it. */
export const printable = (name: string) => name.replace(/\p{Cc}/gu, encodeURIComponent);

export interface Found {
  inputs: Input[];
  /** Those that were dropped themselves, each of which must hold an input. */
  folders: string[];
  fileCount: number;
}

export async function findInputs(entries: Entry[], signal: AbortSignal): Promise<Found> {
  if (entries.length === 0) throw new ApiError(400, "The folder is empty.");
  const lines = entries.map(({ path, file }) => `${printable(path)}${file ? "" : "/"}\n`);
  const listed = await requestJson<Inputs>("inputs", {
    method: "POST",
    body: new Blob(lines),
    signal,
  });
  const inputs = listed.inputs.map((input) => ({
    ...input,
    path: entries[input.files[0]].path,
    files: input.files.map((line) => entries[line].file!),
  }));
  const folders = entries
    .filter(({ path, file }) => !file || path.includes("/"))
    .map(({ path }) => path.split("/")[0]);
  const fileCount = entries.filter(({ file }) => file).length;
  return { inputs, folders: [...new Set(folders)], fileCount };
}

// A browser refuses to read a file that has changed since it was chosen.
const hasChanged = (file: File) =>
  file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => false,
      () => true,
    );

/**
 * The first of the files that has changed on the disk, as of the last call of `look`. That is called
 * whenever the user comes back to the page, perhaps from a build.
 */
export function useChangedFile(inputs: Input[]) {
  const [changed, setChanged] = useState<File>();
  const look = useCallback(async () => {
    const files = inputs.flatMap((input) => input.files);
    setChanged(files[(await Promise.all(files.map(hasChanged))).indexOf(true)]);
  }, [inputs]);
  useEffect(() => {
    void look();
    addEventListener("focus", look);
    return () => removeEventListener("focus", look);
  }, [look]);
  return { changed, look };
}

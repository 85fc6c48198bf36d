// Where a tensor or a kernel comes from in the user's program.
import type { Labels } from "./columns";

export interface Provenance {
  /** As "model.py:41". Either may be "". */
  location: string;
  scope: string;
}

/** Of a row of a plan's tensors or kernels. */
export function provenanceAt(table: { location: Labels; scope: Labels }, row: number): Provenance {
  return { location: table.location.at(row), scope: table.scope.at(row) };
}

/** Of an entry of a report. */
export function provenanceOf(entry: {
  location?: { file: string; line?: number };
  scope?: string;
}): Provenance {
  const { file = "", line } = entry.location ?? {};
  return { location: line ? `${file}:${line}` : file, scope: entry.scope ?? "" };
}

/** "model.py:41, in encoder/attn", as the reports have it. */
export const provenanceText = ({ location, scope }: Provenance) =>
  [location, scope && `in ${scope}`].filter(Boolean).join(", ");

export const withoutFolders = (location: string) => location.replace(/^.*[/\\](?=.)/, "");

/** The same where room is short. */
export const briefProvenance = ({ location, scope }: Provenance) =>
  provenanceText({ location: withoutFolders(location), scope });

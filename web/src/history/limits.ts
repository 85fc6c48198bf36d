// Budgets, tolerances and the pinned commit: as they are typed, and as a patch to the settings.
import type { Project, ProjectPatch } from "../api/service";
import { grouped } from "../shell/format";
import { parseSize } from "../shell/sizes";

/** The project's, or those that a series has of its own. */
export type Limits = Project["series"][string];
export type LimitsPatch = Pick<ProjectPatch, keyof Limits>;

/** An empty text is a limit that is not set. */
export interface Draft {
  bytes: string;
  percent: string;
  pinned: string;
  budgets: { arena: string; size: string }[];
}

/** Exact, unlike the sizes that are only shown: saving it must not change it. */
export function typedSize(bytes: number): string {
  const units = ["KiB", "MiB", "GiB"].filter(
    (_, at) => bytes > 0 && bytes % 1024 ** (at + 1) === 0,
  );
  return `${grouped(bytes / 1024 ** units.length)} ${units.at(-1) ?? "B"}`;
}

export function draftOf(limits: Limits): Draft {
  const { tolerance_bytes: bytes, tolerance_percent: percent, budgets = {} } = limits;
  return {
    bytes: bytes === undefined ? "" : typedSize(bytes),
    percent: String(percent ?? ""),
    pinned: limits.pinned_commit ?? "",
    budgets: Object.entries(budgets).map(([arena, size]) => ({ arena, size: typedSize(size) })),
  };
}

function parsePercent(text: string): number {
  const digits = /^(\d+\.?\d*|\.\d+) ?%?$/.exec(text)?.[1];
  if (!digits) throw new Error(`"${text}" is not a percentage: write a number such as 0.5`);
  return Number(digits);
}

function read<T>(field: string, text: string, parse: (text: string) => T): T | null {
  try {
    return text.trim() === "" ? null : parse(text.trim());
  } catch (error) {
    throw new Error(`${field}: ${(error as Error).message}.`);
  }
}

function budgetsPatch(rows: Draft["budgets"], saved: Limits["budgets"] = {}) {
  const typed = new Map<string, number | null>();
  for (const row of rows) {
    const arena = row.arena.trim();
    const bytes = read(`The budget for "${arena}"`, row.size, parseSize);
    if (arena === "" && bytes === null) continue;
    if (arena === "") throw new Error("A budget needs an arena, or * for each arena.");
    if (bytes === null) throw new Error(`The budget for "${arena}" needs a size.`);
    if (typed.has(arena)) throw new Error(`There are two budgets for "${arena}".`);
    typed.set(arena, bytes);
  }
  for (const arena of Object.keys(saved)) if (!typed.has(arena)) typed.set(arena, null);
  return Object.fromEntries([...typed].filter(([arena, bytes]) => bytes !== saved[arena]));
}

/**
 * Holds only what was edited, so as not to undo what somebody else has saved meanwhile. Throws an
 * Error that names the field.
 */
export function patchOf(edits: Partial<Draft>, saved: Limits): LimitsPatch {
  const { bytes, percent, pinned, budgets } = edits;
  const patch: LimitsPatch = {};
  if (bytes !== undefined) patch.tolerance_bytes = read("Tolerance in bytes", bytes, parseSize);
  if (percent !== undefined)
    patch.tolerance_percent = read("Tolerance in percent", percent, parsePercent);
  if (pinned !== undefined) patch.pinned_commit = pinned.trim() || null;
  if (budgets !== undefined) patch.budgets = budgetsPatch(budgets, saved.budgets);
  return patch;
}

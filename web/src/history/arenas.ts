// Which arena of one run is which of another. An id such as parameter/3 may be only a position, so
// a stable name counts first. These are the rules of checker/model/arena_identity.h.
import type { RunSummary } from "../api/service";

export interface ArenaKey {
  id: string;
  name?: string | null;
}

/** What an arena is called on the page, and in the addresses of views that span runs. */
export const arenaName = ({ id, name }: ArenaKey) => name || id;

/** For each of `newer`, its partner in `older`. Equal names pair first, and then equal ids. */
export function pairArenas<T extends ArenaKey>(older: T[], newer: ArenaKey[]): (T | undefined)[] {
  const partners: (T | undefined)[] = newer.map(() => undefined);
  for (const key of ["name", "id"] as const) {
    const taken = new Set(partners);
    const free = older.filter((arena) => !taken.has(arena) && (key === "id" || arena.name));
    const byKey = new Map(free.map((arena) => [arena[key], arena]));
    newer.forEach((arena, index) => {
      if (partners[index]) return;
      partners[index] = byKey.get(arena[key]);
      byKey.delete(arena[key]);
    });
  }
  return partners;
}

/** The one that `text` means: by name, else by id. */
export function calledBy<T extends ArenaKey>(arenas: T[], text: string | undefined): T | undefined {
  return arenas.find((arena) => arenaName(arena) === text) ?? arenas.find(({ id }) => id === text);
}

/** One arena through many runs, called as in the newest that has it. */
export interface Track<Arena = RunSummary["arenas"][number]> extends ArenaKey {
  byRun: Map<number, Arena>;
}

/** `runs` are newest first. */
export function trackArenas<Arena extends ArenaKey>(runs: { id: number; arenas: Arena[] }[]) {
  const tracks: Track<Arena>[] = [];
  // Each track as it was last seen, since names and ids change on the way.
  const seen: (ArenaKey & { track: Track<Arena> })[] = [];
  for (const run of runs) {
    const partners = pairArenas(seen, run.arenas);
    // A named arena that this run lacks has no claim to its old position any more.
    for (const key of seen) if (key.name) key.id = "";
    run.arenas.forEach((arena, index) => {
      const { id, name } = arena;
      let key = partners[index];
      if (!key) {
        key = { id, track: { id, name, byRun: new Map() } };
        seen.push(key);
        tracks.push(key.track);
      }
      Object.assign(key, { id, name }).track.byRun.set(run.id, arena);
    });
  }
  return tracks;
}

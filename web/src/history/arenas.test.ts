import { expect, test } from "vitest";
import { arenaName, calledBy, pairArenas, trackArenas } from "./arenas";

const arenas = (...keys: string[]) =>
  keys.map((key) => ({ id: key.split("=")[0], name: key.split("=")[1] ?? null }));

test("a name pairs before an id, and a renamed arena is still itself", () => {
  const partners = pairArenas(
    arenas("p0=w", "p1=b", "temp"),
    arenas("p0=x", "p2=w", "p1=c", "temp"),
  );
  expect(partners.map((arena) => arena?.id)).toEqual([undefined, "p0", "p1", "temp"]);
});

test("a name in an address counts before an id", () => {
  const both = arenas("a=b", "b=a");
  expect(["a", "c", undefined].map((text) => calledBy(both, text)?.id)).toEqual([
    "b",
    undefined,
    undefined,
  ]);
  expect(calledBy(arenas("p0=w"), "p0")?.name).toBe("w");
});

test("an arena is followed through shifted ids, a gap and a new name", () => {
  const tracks = trackArenas([
    { id: 4, arenas: arenas("p0=x", "p1=w", "temp") },
    { id: 3, arenas: arenas("p1=w") },
    { id: 2, arenas: arenas("p0=gone", "p1=old_w", "temp") },
  ]);
  expect(tracks.map((track) => [arenaName(track), [...track.byRun.keys()]])).toEqual([
    ["x", [4]],
    ["w", [4, 3, 2]],
    ["temp", [4, 2]],
    ["gone", [2]],
  ]);
});

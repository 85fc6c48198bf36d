import { describe, expect, test } from "vitest";
import { blocksAt } from "./blocks";
import { Columns, Lists, Texts } from "./columns";
import { liveBytesAt, mostLive, type Boxes } from "./plan";

describe("Texts", () => {
  const texts = Texts.of(["net/Conv1", "", "net/conv10", "größe/𝛼", "\uFEFFmark", "net/a/b"]);

  test("gives back each row exactly", () => {
    expect([1, 3, 4].map((row) => texts.at(row))).toEqual(["", "größe/𝛼", "\uFEFFmark"]);
  });

  test("finds whole rows only", () => {
    const names = ["net/conv10", "net/conv1", "", "größe/𝛼"];
    expect(names.map((name) => texts.indexOf(name))).toEqual([2, -1, 1, 3]);
  });

  test("searches within rows, in any case, and never across two", () => {
    expect([...texts.containing("CONV1")]).toEqual([1, 0, 1, 0, 0, 0]);
    expect([...texts.containing("1net")]).toEqual([0, 0, 0, 0, 0, 0]);
  });

  test("cuts scopes at the last slash", () => {
    const scopes = texts.prefixes("/");
    const rows = [0, 1, 2, 3, 4, 5].map((row) => scopes.at(row));
    expect(rows).toEqual(["net", "", "net", "größe", "", "net/a"]);
  });

  test("orders a prefix before what it begins", () => {
    expect(Texts.of(["ab", "a"]).compare(0, 1)).toBeGreaterThan(0);
  });
});

test("packed columns give back their numbers", () => {
  const columns = new Columns(Int16Array.of(32767, 32767, 2, -3).buffer, 0, {
    "t.rising": { type: "u32", packing: "i16", offset: 0, length: 4 },
    "t.none": { type: "u8", packing: "zeros", offset: 8, length: 2 },
  });
  const table = columns.table("t", { rising: "numbers", none: "numbers" });
  expect([...table.rising, ...table.none]).toEqual([32767, 65534, 65536, 65533, 0, 0]);
  expect(table.rising, "it is unpacked once").toBe(table.rising);
});

test("a kernel that lists a tensor twice reads it once", () => {
  const lists = new Lists(Uint8Array.of(7, 7, 1, 7), Uint8Array.of(2, 2, 4));
  expect(lists.rowsWith(7)).toEqual([0, 2]);
});

test("live bytes hold from each point until the next", () => {
  const curve = { step: Int32Array.of(-1, 4, 6), bytes: Uint8Array.of(10, 30, 0) };
  expect([-2, -1, 3, 4, 6].map((step) => liveBytesAt(curve, step))).toEqual([0, 10, 10, 30, 0]);
  expect([mostLive(curve, 0, 4), mostLive(curve, 0, 7), mostLive(curve, 6, 9)]).toEqual([
    10, 30, 0,
  ]);
});

describe("blocksAt", () => {
  const boxes = (...rows: number[][]): Boxes => {
    const [tensor, first, end, offset, size] = [0, 1, 2, 3, 4].map((column) =>
      Float64Array.from(rows, (row) => row[column]),
    );
    return { tensor, first, end, offset, size };
  };
  const brief = (all: Boxes, step: number) =>
    blocksAt(all, step, 100).map((b) => `${b.tensor ?? "gap"} ${b.offset}+${b.size}`);

  test("fills the gaps, and leaves out what has ended", () => {
    const all = boxes([0, 0, 2, 40, 20], [1, 0, 1, 0, 10], [2, 1, 3, 10, 30]);
    expect(brief(all, 1)).toEqual(["gap 0+10", "2 10+30", "0 40+20", "gap 60+40"]);
  });

  test("joins a storage's windows, and keeps another's bytes apart", () => {
    const all = boxes([0, 0, 2, 0, 60], [0, 0, 3, 20, 10], [1, 1, 2, 50, 50]);
    expect(brief(all, 1)).toEqual(["0 0+60", "1 50+50"]);
    expect(brief(all, 2)).toEqual(["gap 0+20", "0 20+10", "gap 30+70"]);
  });
});

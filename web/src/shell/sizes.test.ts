import { expect, test } from "vitest";
import { parseSize } from "./sizes";

test("sizes are read as people type them", () => {
  const typed = ["4096", " 1,000,000 ", "512KiB", "1.5 mb", "1.3MiB", "1,024 B", ".5kib", "0"];
  expect(typed.map(parseSize)).toEqual([4096, 1e6, 524288, 1.5e6, 1363148, 1024, 512, 0]);
  expect(parseSize("9007199254740991")).toBe(2 ** 53 - 1);
});

test("what could mean two things is refused", () => {
  const typed = ["", "KiB", ".", "-1", "1.5", "1,5MB", "0,500MB", "1,00,000", "1.000.000", "12K"];
  for (const text of [...typed, "1e6", "9007199254740992"])
    expect(() => parseSize(text), text).toThrow("is not a size");
});

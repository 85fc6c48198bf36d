import { expect, test } from "vitest";
import { parseSize } from "../shell/sizes";
import { draftOf, patchOf, typedSize } from "./limits";

test("a saved size is shown so that it reads back the same", () => {
  const sizes = [0, 1023, 1024, 1e6, 3 << 20, 2 ** 42, 2 ** 53 - 1];
  expect(sizes.map(typedSize).map(parseSize)).toEqual(sizes);
  expect([1e6, 512 << 10].map(typedSize)).toEqual(["1,000,000 B", "512 KiB"]);
});

test("a patch holds only what was edited, and null for what was emptied", () => {
  const saved = { tolerance_bytes: 64, budgets: { kept: 1024, changed: 1, removed: 2 } };
  const [kept] = draftOf(saved).budgets;
  const budgets = [kept, { arena: " changed ", size: "0" }, { arena: "", size: "" }];
  expect(patchOf({ bytes: " ", percent: "0.5%", budgets }, saved)).toEqual({
    tolerance_bytes: null,
    tolerance_percent: 0.5,
    budgets: { changed: 0, removed: null },
  });
  expect(patchOf({}, saved)).toEqual({});
});

test("what cannot be read is refused, with its field", () => {
  const row = (arena: string, size: string) => ({ arena, size });
  expect(() => patchOf({ percent: "1,5" }, {})).toThrow('Tolerance in percent: "1,5" is not');
  expect(() => patchOf({ budgets: [row("a", "12K")] }, {})).toThrow('budget for "a": "12K" is not');
  expect(() => patchOf({ budgets: [row("a", "")] }, {})).toThrow("needs a size");
  expect(() => patchOf({ budgets: [row("", "1")] }, {})).toThrow("needs an arena");
  expect(() => patchOf({ budgets: [row("a", "1"), row("a", "2")] }, {})).toThrow("two budgets");
});

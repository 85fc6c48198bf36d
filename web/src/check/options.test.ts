import { expect, test } from "vitest";
import { optionsFor, queryOf } from "./options";

const budgets = (budget: string) => queryOf({ budget }).budget;

test("commas part thousands and budgets alike", () => {
  expect(budgets("1,000,000")).toEqual(["1000000"]);
  expect(budgets("sram = 1,000,000, dram=4MB,512 KiB")).toEqual([
    "sram=1000000",
    "dram=4000000",
    "524288",
  ]);
  expect(budgets("1=2,000,100=3,000;")).toEqual(["1=2000", "100=3000"]);
});

test("a number is never cut into several budgets", () => {
  for (const text of ["1, 000, 000", "1,5MB", "1,00,000", "sram=1,5MB", "sram="])
    expect(() => budgets(text), text).toThrow("size");
});

test("what names a part of one file does not go on to another", () => {
  const options = { budget: "sram=1,024, 2MB", target: "tflm", strict: "true" };
  const after = (name: string) => optionsFor([name], ["a.tflite"], options);
  expect(after("a.tflite")).toEqual(options);
  expect(after("b.tflite")).toEqual({ budget: "2MB", target: "tflm", strict: "true" });
  expect(after("b.json")).toEqual({ budget: "2MB", strict: "true" });
});

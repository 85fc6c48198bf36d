import { expect, test } from "vitest";
import { budgetOf, withBudgets } from "./budgets";

test("an arena's own entry comes before the one for all, whatever its name", () => {
  const budgets = { sram: 0, "*": 64 };
  expect(["sram", "dram", "constructor"].map((id) => budgetOf(budgets, { id }))).toEqual([
    0, 64, 64,
  ]);
  expect(budgetOf({}, { id: "toString" })).toBeUndefined();
  expect(budgetOf(budgets, { id: "parameter/0", name: "sram" })).toBe(0);
});

test("the lower of the upload's budget and the project's counts", () => {
  const arenas = [
    { id: "a", budget: 10 },
    { id: "b", budget: 30 },
    { id: "c" },
    { id: "d", budget: 5 },
  ];
  const budgeted = withBudgets({ arenas }, { a: 20, b: 20, c: 20 });
  expect(budgeted.arenas.map(({ budget }) => budget)).toEqual([10, 20, 20, 5]);
});

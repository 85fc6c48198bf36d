// The budgets in a project's settings. A run's report knows only those given with its upload.
import { useMemo } from "preact/hooks";
import { projectPath } from "../api/client";
import { useJson, type Loaded } from "../api/load";
import type { ArenaReport } from "../api/report";
import type { RunSummary, Series } from "../api/service";
import type { Plan } from "../plan/plan";
import type { ArenaKey } from "./arenas";

/** Bytes by an arena's name or id, where "*" is each arena without an entry. */
export type Budgets = Series["limits"]["budgets"];

const NONE: Budgets = {};

export function budgetOf(budgets: Budgets, { id, name }: ArenaKey): number | undefined {
  return budgets[[name || id, id].find((key) => Object.hasOwn(budgets, key)) ?? "*"];
}

/** Where the upload had a budget too, both bind, so the lower counts. */
export function withBudgets<T extends { arenas: Pick<ArenaReport, "id" | "name" | "budget">[] }>(
  whole: T,
  budgets: Budgets = NONE,
): T {
  const arenas = whole.arenas.map((arena) => {
    const budget = budgetOf(budgets, arena);
    if (budget === undefined) return arena;
    return { ...arena, budget: Math.min(budget, arena.budget ?? budget) };
  });
  return { ...whole, arenas };
}

/** Those of the run's series; undefined until they have come, and none if they cannot be had. */
export function useBudgets(run: RunSummary | undefined): Budgets | undefined {
  const path = run ? `${projectPath(run.project)}/series` : null;
  const { value, error } = useJson<{ series: Series[] }>(path, { series: run?.series });
  return value || error ? (value?.series[0]?.limits.budgets ?? NONE) : undefined;
}

/** The plan is held back until the budgets have come, since they change its map's scale. */
export function useBudgetedPlan(plan: Loaded<Plan>, budgets: Budgets | undefined): Loaded<Plan> {
  return useMemo(
    () => ({ ...plan, value: plan.value && budgets && withBudgets(plan.value, budgets) }),
    [plan, budgets],
  );
}

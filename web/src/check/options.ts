// The options of `check`, as typed into the address and as the service takes them.
import type { Query } from "../api/client";
import type { Route } from "../shell/route";
import { parseSize } from "../shell/sizes";

export type Options = Route["params"];

const NAMES = ["strict", "inclusive_ends", "budget", "total_budget", "in_place", "target"];

export const optionsIn = (params: Route["params"]): Options =>
  Object.fromEntries(NAMES.filter((name) => params[name]).map((name) => [name, params[name]]));

// A comma between digits belongs to the number, unless the name of an arena starts after it.
const BETWEEN_BUDGETS = /;|(?<!\d),|,(?!\d)|,(?=[^,;]*=)/;

const listed = (text = "", separator: RegExp) =>
  text
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);

const isNamed = (budget: string) => budget.includes("=");

/** "sram=1,000,000, 2MB" as the service takes it. Throws an Error that says what is wrong. */
function budgetsIn(text?: string): string[] {
  const budgets = listed(text, BETWEEN_BUDGETS);
  if (budgets.filter((budget) => !isNamed(budget)).length > 1)
    throw new Error(`"${text}" is not one size: name each arena, as in sram=256KiB, dram=4MB`);
  return budgets.map((budget) => {
    const equals = budget.lastIndexOf("=");
    const bytes = parseSize(budget.slice(equals + 1));
    return equals < 0 ? String(bytes) : `${budget.slice(0, equals).trim()}=${bytes}`;
  });
}

/** Throws an Error if one cannot be understood. */
export function queryOf(options: Options): Query {
  return {
    ...options,
    budget: budgetsIn(options.budget),
    total_budget: options.total_budget && parseSize(options.total_budget),
    in_place: listed(options.in_place, /[,;]/),
  };
}

export function withoutNamedBudgets(options: Options): Options {
  const unnamed = listed(options.budget, BETWEEN_BUDGETS).filter((budget) => !isNamed(budget));
  return { ...options, budget: unnamed.join(", ") || undefined };
}

const extension = (name: string) => /\.[^.]*$/.exec(name)?.[0] ?? "";

/**
 * What goes on from the files called `before` to those called `names`. The names of arenas belong
 * to one file, and a target to one kind of file.
 */
export function optionsFor(names: string[], before: string[], options: Options): Options {
  const alike = (part: (name: string) => string) => {
    const known = new Set(before.map(part));
    return names.every((name) => known.has(part(name)));
  };
  if (alike(String)) return options;
  return { ...withoutNamedBudgets(options), target: alike(extension) ? options.target : undefined };
}

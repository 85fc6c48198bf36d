// What is selected in a run, as the address says, and the links that change it.
import { useLayoutEffect, useMemo } from "preact/hooks";
import type { Finding, Report } from "../api/report";
import { formatView, parseView, withStep } from "../map/view";
import { isKernel, type Arena, type Plan } from "../plan/plan";
import { briefProvenance, provenanceText, type Provenance } from "../plan/provenance";
import { grouped } from "../shell/format";
import { amended, currentRoute, go, wholeNumber, type Route } from "../shell/route";

export type Params = Route["params"];

export interface Selection {
  plan: Plan;
  arena: Arena;
  finding?: Finding;
  /** -1 for none. */
  tensor: number;
  step: number | null;
  params: Params;
}

/** Findings are numbered from 1. */
export const chosenFinding = (report: Report, params: Params): Finding | undefined =>
  report.findings[(wholeNumber(params.finding) ?? 0) - 1];

/** The arena named in the address, else the first with an error, else the largest. */
export function chosenArena(report: Report, params: Params): number {
  const faulty = report.findings.find(({ severity, arena }) => severity === "error" && arena);
  const largest = report.arenas.reduce((a, b) => (b.size > a.size ? b : a));
  const ids = [params.arena, chosenFinding(report, params)?.arena, faulty?.arena, largest.id];
  return ids
    .map((id) => report.arenas.findIndex((arena) => arena.id === id))
    .find((at) => at >= 0)!;
}

/**
 * Names in the address the arena to which a selection has led, so that the page stays there when
 * the selection changes. `arena` is undefined while it is not known.
 */
export function useArenaKept(arena: string | undefined, params: Params) {
  const { tensor, finding } = params;
  useLayoutEffect(() => {
    const now = currentRoute().params;
    const selected = tensor !== undefined || finding !== undefined;
    if (!selected || now.tensor !== tensor || now.finding !== finding) return;
    if (arena !== undefined && arena !== now.arena) go(amended({ arena }), true);
  }, [arena, tensor, finding, params.arena]);
}

/** The text of the search; "" for none. */
export const searchText = (params: Params) => params.q?.trim() ?? "";

export function useTensorNamed(plan: Plan | undefined, name: string | undefined): number {
  return useMemo(
    () => (plan && name !== undefined ? plan.tensors.id.indexOf(name) : -1),
    [plan, name],
  );
}

export const NOTHING = { finding: null, tensor: null, step: null, view: null };

export const arenaHref = (arena: string) => amended({ ...NOTHING, arena });
export const tensorHref = (tensor: string) => amended({ tensor, view: null });
export const findingHref = (finding: number) => amended({ ...NOTHING, finding, arena: null });
export const readersHref = (tensor: string) =>
  amended({ tab: "kernels", reads: tensor, sort: null, q: null });

/** The link itself moves the map to the step, so that the address alone says what is in view. */
export function stepHref(step: number) {
  const view = parseView(currentRoute().params.view);
  return amended({ ...NOTHING, step, view: view && formatView(withStep(view, step)) });
}

/** A line under a name: where it comes from in the user's program. */
export function Source({ of }: { of: Provenance }) {
  const text = briefProvenance(of);
  return text ? (
    <small class="source" title={provenanceText(of)}>
      {text}
    </small>
  ) : null;
}

export function TensorLink({ name }: { name: string }) {
  return (
    <a class="name" href={tensorHref(name)}>
      {name === "" ? '""' : name}
    </a>
  );
}

export const stepName = (plan: Plan, step: number) =>
  (isKernel(plan, step) && plan.kernels.id.at(step)) || `step ${grouped(step)}`;

export function StepLink({ plan, step }: { plan: Plan; step: number }) {
  return (
    <a class="name" href={stepHref(step)}>
      {stepName(plan, step)}
    </a>
  );
}

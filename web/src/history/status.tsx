// How a run or a series stands. A safe plan can still fail the gate, so a green "pass" is shown
// only where there is nothing to attend to.
import type { RunSummary, Series } from "../api/service";
import { counted } from "../shell/format";
import { Badge } from "../shell/widgets";
import { openRegressionsHref } from "./run_links";

export function isOverBudget({ comparison: { arenas, regressions } }: RunSummary): boolean {
  return (
    regressions.some(({ kind }) => kind === "over-budget") ||
    arenas.some(({ size, budget }) => budget !== null && size > budget)
  );
}

/** Why a run whose plan is safe may not be shown in green, if there is a reason. */
export function concernOf(run: RunSummary): string | undefined {
  if (run.verdict === "fail") return undefined;
  if (isOverBudget(run)) return "is over its budget";
  return run.comparison.gate === "fail" ? "has regressed" : undefined;
}

function Failed({ rules }: RunSummary) {
  return (
    <>
      <Badge tone="bad">✕ fail</Badge> <span class="bad rules">{rules.join(", ")}</span>
    </>
  );
}

/** How a passing run stands against its baseline and its budgets. */
export function ChangeBadges({ run }: { run: RunSummary }) {
  const { status, gate, regressions } = run.comparison;
  const overBudget = isOverBudget(run);
  const grew = regressions.some(({ kind }) => kind === "grew");
  if (status === "failed") return null;
  if (gate === "fail") {
    return (
      <>
        {overBudget && <Badge tone="bad">over budget</Badge>}{" "}
        {(grew || !overBudget) && <Badge tone="bad">▲ regressed</Badge>}
      </>
    );
  }
  return (
    <>
      {overBudget && <Badge tone="warn">over budget</Badge>}{" "}
      {status === "regressed" || overBudget ? (
        <Badge tone="plain">△ accepted</Badge>
      ) : status === "improved" ? (
        <Badge tone="good">▼ improved</Badge>
      ) : (
        <Badge tone="plain">{status.replace("-", " ")}</Badge>
      )}
    </>
  );
}

export function RunStatus({ run }: { run: RunSummary }) {
  return (
    <span class="status">
      {run.verdict === "fail" ? (
        <Failed {...run} />
      ) : (
        !concernOf(run) && <Badge tone="good">✓ pass</Badge>
      )}{" "}
      <ChangeBadges run={run} /> {run.nondeterministic && <Badge tone="warn">plan varies</Badge>}{" "}
      {run.verdict === "pass" && run.warnings > 0 && (
        <span class="warn rules">{counted(run.warnings, "warning")}</span>
      )}
    </span>
  );
}

export function SeriesStatus({ series }: { series: Series }) {
  const { name, latest, trouble, open_regressions: open } = series;
  if (trouble.length === 0 && open === 0) return <RunStatus run={latest} />;
  const list = { series: name, branch: latest.branch };
  return (
    <span class="status">
      {latest.verdict === "fail" && <Failed {...latest} />}{" "}
      {trouble.includes("over-budget") && <Badge tone="bad">over budget</Badge>}{" "}
      {(open > 0 || trouble.includes("regressed")) && (
        <a class="badge bad" href={openRegressionsHref(latest.project, list)}>
          ▲ {open > 0 ? counted(open, "open regression") : "regressed"}
        </a>
      )}
    </span>
  );
}

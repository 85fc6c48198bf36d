// What became of each series at a commit, worst first.
import type { Commit, Regression, RunSummary } from "../api/service";
import { Badge, Size } from "../shell/widgets";
import { Accept, Acceptances } from "./accept";
import { ArenaChanges, arenaAtIssue, changedArenas } from "./arena_changes";
import { arenaName } from "./arenas";
import { Faults, MainCauses } from "./commit_reasons";
import { RegressionState, WhatHappened } from "./regressions";
import { CommitLink, openRegressionsHref, RunLink, seriesHref, totalSize } from "./run_links";
import { Explanation } from "./standing";
import { isOverBudget, RunStatus } from "./status";

/** Worst first. */
const OUTCOMES = [
  "failed",
  "over budget",
  "regressed",
  "accepted",
  "gone",
  "new",
  "improved",
  "within the tolerance",
  "unchanged",
] as const;

export type Outcome = (typeof OUTCOMES)[number];

export interface Row {
  series: string;
  outcome: Outcome;
  /** Absent if the series is gone. */
  run?: RunSummary;
}

function outcomeOf(run: RunSummary): Outcome {
  const { status, gate } = run.comparison;
  if (status === "failed") return "failed";
  if (gate === "fail") return isOverBudget(run) ? "over budget" : "regressed";
  if (status === "regressed" || isOverBudget(run)) return "accepted";
  if (status === "no-baseline") return "new";
  if (status === "improved") return "improved";
  return changedArenas(run).length > 0 ? "within the tolerance" : "unchanged";
}

export function rowsOf({ series, missing }: Commit): Row[] {
  const rows = [
    ...series.map((run): Row => ({ series: run.series, outcome: outcomeOf(run), run })),
    ...missing.map((name): Row => ({ series: name, outcome: "gone" })),
  ];
  return rows.sort((a, b) => OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome));
}

/** The rules that a plan breaks by its size, so that its growth is the cause. */
const SIZE_RULES = ["over-budget", "over-capacity"];

/** Plain growth and a broken rule are told by the rest of the row. */
const needsTelling = ({ kind, against, failing_between, state }: Regression) =>
  kind === "over-budget" || against === "pinned" || failing_between || state === "mended";

interface Props {
  project: string;
  commit: Commit;
  /** Those that are blamed on the commit. */
  regressions: Regression[];
  onChange: () => void;
}

function RunRow({ project, commit, regressions, onChange, run }: Props & { run: RunSummary }) {
  const { baseline, acceptable, acceptances, gate } = run.comparison;
  const arena = arenaAtIssue(run);
  const blamed = regressions.filter((item) => item.series === run.series);
  const failed = run.verdict === "fail";
  const resized =
    changedArenas(run).length > 0 || run.rules.some((rule) => SIZE_RULES.includes(rule));
  // An earlier commit took it over its budget, and the explanation says which.
  const inherited =
    !failed && gate === "fail" && (!acceptable || run.comparison.regressions.length === 0);
  return (
    <li aria-label={run.series}>
      <div class="buttons">
        <h2>
          <a href={seriesHref(project, run.series, run.branch, arena && arenaName(arena))}>
            {run.series}
          </a>
        </h2>
        <RunStatus run={run} />
        <Size bytes={totalSize(run)} />
        <RunLink id={run.id} arena={arena?.id} />
        {resized && baseline?.commit && baseline.commit !== commit.compared_with && (
          <span class="muted">
            against <CommitLink project={project} commit={baseline.commit} />
          </span>
        )}
        <span class="spring" />
        {acceptable && (
          <Accept project={project} path={`runs/${run.id}/accept`} onChange={onChange} />
        )}
      </div>
      {resized && <ArenaChanges run={run} />}
      {inherited && (
        <p class="prose">
          <Explanation {...run} />{" "}
          <a href={openRegressionsHref(project, { series: run.series, branch: run.branch })}>
            Its open regressions
          </a>
        </p>
      )}
      {blamed.filter(needsTelling).map((item) => (
        <p key={item.message}>
          <WhatHappened project={project} item={item} />{" "}
          <RegressionState project={project} item={item} />
        </p>
      ))}
      {failed && <Faults run={run} />}
      {resized && baseline && <MainCauses base={baseline.id} run={run.id} />}
      <Acceptances project={project} run={run.id} acceptances={acceptances} onChange={onChange} />
    </li>
  );
}

function GoneRow({ project, commit, series }: Props & { series: string }) {
  return (
    <li aria-label={series} class="buttons">
      <h2>
        <a href={seriesHref(project, series)}>{series}</a>
      </h2>
      <Badge tone="warn">gone</Badge>
      <span class="muted">
        It has a run at <CommitLink project={project} commit={commit.compared_with} />, and none
        here.
      </span>
    </li>
  );
}

export function CommitRows({ rows, label, ...props }: Props & { rows: Row[]; label: string }) {
  if (rows.length === 0) return null;
  return (
    <ul class="card commit-rows" aria-label={label}>
      {rows.map(({ series, run }) =>
        run ? (
          <RunRow key={series} {...props} run={run} />
        ) : (
          <GoneRow key={series} {...props} series={series} />
        ),
      )}
    </ul>
  );
}

// A stored run. Its summary is shown as soon as it comes, and the map follows.
import { useMemo } from "preact/hooks";
import { request } from "../api/client";
import { useJson, useLoad, type Loaded } from "../api/load";
import type { Run } from "../api/service";
import { useBudgetedPlan, useBudgets, withBudgets } from "../history/budgets";
import { CommitLink, seriesHref } from "../history/run_links";
import { Standing } from "../history/standing";
import { readPlan, type Plan } from "../plan/plan";
import { commitName, dateTime } from "../shell/format";
import { link, useTitle } from "../shell/route";
import { useMayWrite } from "../shell/session";
import { WriteHint } from "../shell/sign_in";
import { When } from "../shell/states";
import { Badge } from "../shell/widgets";
import { storedOrigin } from "./downloads";
import { JobControl, useJob, workFor } from "./jobs";
import { RunView } from "./run_view";
import type { Params } from "./selection";

export function useStoredPlan(id: number | null): Loaded<Plan> {
  return useLoad(id, (signal) => request(`runs/${id}/reports/page`, { signal }).then(readPlan));
}

function StoredRun(props: { run: Run; plan: Loaded<Plan>; params: Params; reload: () => void }) {
  const { run, params, reload } = props;
  const { id, project, series } = run;
  useTitle(`${series} ${commitName(run.commit, id)}`);
  const origin = useMemo(() => storedOrigin(id), [id]);
  const budgets = useBudgets(run);
  const plan = useBudgetedPlan(props.plan, budgets);
  const tight = useJob(run, "tight");
  const fix = useJob(run, "fix");
  const reorder = useJob(run, "reorder");
  const movable = !run.report.fixed_addresses;
  const { repairable, wasteful } = workFor(run.report);
  const control = { report: run.report, mayStart: useMayWrite(project) };
  const offer = [
    run.comparison.acceptable && "accept the increase",
    repairable && !fix.job && "repair the plan",
    wasteful && !tight.job && "find a smaller plan",
  ].find((action) => action !== false);
  return (
    <>
      <div class="heading">
        <h1>
          <a href={link(["projects", project])}>{project}</a> /{" "}
          <a href={seriesHref(project, series, run.branch)}>{series}</a> /{" "}
          {run.commit ? <CommitLink project={project} commit={run.commit} /> : `run ${id}`}
        </h1>
        <span class="muted">
          {run.branch} · {dateTime(run.time)} · run {id}
        </span>
        {run.nondeterministic && <Badge tone="warn">this commit has another, different plan</Badge>}
      </div>
      <RunView
        report={withBudgets(run.report, budgets)}
        plan={plan}
        params={params}
        origin={origin}
        run={run}
        tight={movable ? tight.job : undefined}
        reorder={
          <>
            <JobControl work={reorder} {...control} />
            {!reorder.job && <WriteHint project={project} to="reorder the kernels" />}
          </>
        }
      >
        <div class="under-arenas">
          <Standing run={run} onChange={reload} />
          <div class="jobs">
            {repairable && <JobControl work={fix} {...control} />}
            {(wasteful || (movable && tight.job)) && <JobControl work={tight} {...control} />}
            {offer && <WriteHint project={project} to={offer} />}
          </div>
        </div>
      </RunView>
    </>
  );
}

export function RunPage({ id, params }: { id: number; params: Params }) {
  const run = useJson<Run>(`runs/${id}`);
  const plan = useStoredPlan(id);
  return (
    <When loaded={run} what="Loading the run">
      {(value) => <StoredRun run={value} plan={plan} params={params} reload={run.reload} />}
    </When>
  );
}

// Any two runs: their maps side by side under one zoom, and the ranked causes of the change.
import { useState } from "preact/hooks";
import { projectPath } from "../api/client";
import { useJson } from "../api/load";
import type { Cause, Diff } from "../api/report";
import type { Project, Run, RunSummary } from "../api/service";
import { useStoredPlan } from "../run/run_page";
import type { Params } from "../run/selection";
import { commitName, dateTime } from "../shell/format";
import { amended, go, link, useTitle, wholeNumber } from "../shell/route";
import { Empty, Failure, When } from "../shell/states";
import { Choice } from "../shell/widgets";
import { useBudgetedPlan, useBudgets } from "./budgets";
import { Causes } from "./causes";
import { RunLink, VerdictBadge } from "./run_links";
import { TwinMaps } from "./twin_maps";

interface PickerProps {
  label: string;
  run?: Run;
  projects: string[];
  /** The project to offer until a run is chosen. */
  usual?: string;
  onChoose: (id: string) => void;
}

function RunPicker({ label, run, projects, usual, onChoose }: PickerProps) {
  const [picked, setPicked] = useState<string>();
  const project: string | undefined = picked ?? run?.project ?? usual ?? projects[0];
  const path = project === undefined ? null : `${projectPath(project)}/runs`;
  const listed = useJson<{ runs: RunSummary[] }>(path, { limit: 200 }).value?.runs ?? [];
  const runs = run && !listed.some(({ id }) => id === run.id) ? [run, ...listed] : listed;
  const options = runs.map(({ id, series, commit, branch, time }): [string, string] => [
    String(id),
    `${commitName(commit, id)} · ${series} · ${branch} · ${dateTime(time)}`,
  ]);
  return (
    <div class="toolbar" role="group" aria-label={`${label} run`}>
      <Choice
        label={label}
        value={String(run?.id ?? "")}
        options={run ? options : [["", "Choose a run"], ...options]}
        onChoose={onChoose}
      />
      {projects.length > 1 && (
        <Choice label="in" value={project} options={projects} onChoose={setPicked} />
      )}
      {run && <VerdictBadge run={run} />}
      {run && <RunLink id={run.id} commit={run.commit} />}
    </div>
  );
}

/** A chosen run: its id at once, and the rest when it has come. */
interface Side {
  id: number;
  run?: Run;
}

const usePlanOf = ({ id, run }: Side) => useBudgetedPlan(useStoredPlan(id), useBudgets(run));

function Comparison({ base, next, params }: { base: Side; next: Side; params: Params }) {
  const diff = useJson<Diff>(`runs/${next.id}/diff`, { base: base.id });
  const [oldPlan, newPlan] = [usePlanOf(base), usePlanOf(next)];
  const reports = [base, next].flatMap(({ run }) => run?.report ?? []);
  const hrefOf = (cause: Cause) =>
    amended({ old: cause.old?.id, new: cause.new?.id, view: null, arena: null });
  return (
    <div class="comparison">
      <When loaded={oldPlan} what="Loading the maps">
        {(older) => (
          <When loaded={newPlan} what="Loading the maps">
            {(newer) => <TwinMaps older={older} newer={newer} params={params} />}
          </When>
        )}
      </When>
      <section class="card padded" aria-label="Causes">
        <When loaded={diff} what="Comparing">
          {(value) =>
            reports.length === 2 && (
              <Causes
                diff={value}
                reports={reports}
                hrefOf={hrefOf}
                current={params.new ?? params.old}
              />
            )
          }
        </When>
      </section>
    </div>
  );
}

export function ComparePage({ params }: { params: Params }) {
  useTitle("Compare");
  const [base, run] = [wholeNumber(params.base), wholeNumber(params.run)];
  const older = useJson<Run>(base === null ? null : `runs/${base}`);
  const newer = useJson<Run>(run === null ? null : `runs/${run}`);
  const listed = useJson<{ projects: Project[] }>("projects");
  const projects = listed.value?.projects.map(({ name }) => name) ?? [];
  const shared = { projects, usual: (newer.value ?? older.value)?.project };
  const choose = (side: string) => (id: string) => go(link(["compare"], { base, run, [side]: id }));
  const failed = [older, newer, listed].find(({ error }) => error);
  return (
    <>
      <div class="heading">
        <h1>Compare two runs</h1>
        {base !== null && run !== null && (
          <a href={link(["compare"], { base: run, run: base })}>Swap them</a>
        )}
      </div>
      <div class="card twins">
        <RunPicker label="Old" run={older.value} {...shared} onChoose={choose("base")} />
        <RunPicker label="New" run={newer.value} {...shared} onChoose={choose("run")} />
      </div>
      {failed ? (
        <Failure error={failed.error!} retry={failed.reload} />
      ) : base === null || run === null ? (
        <Empty>Choose two runs here, or tick two in any list of runs.</Empty>
      ) : (
        <Comparison
          base={{ id: base, run: older.value }}
          next={{ id: run, run: newer.value }}
          params={params}
        />
      )}
    </>
  );
}

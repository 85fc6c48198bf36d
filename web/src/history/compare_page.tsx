// Any two runs: their maps side by side under one zoom, and the ranked causes of the change.
import { useState } from "preact/hooks";
import { useJson } from "../api/load";
import type { Cause, Diff } from "../api/report";
import type { Project, Run } from "../api/service";
import { useStoredPlan } from "../run/run_page";
import type { Params } from "../run/selection";
import { amended, go, link, useTitle, wholeNumber } from "../shell/route";
import { Empty, Failure, When } from "../shell/states";
import { Choice } from "../shell/widgets";
import { useBudgetedPlan, useBudgets } from "./budgets";
import { Causes } from "./causes";
import { runCaption, RunPicker, SeriesPicker } from "./pickers";
import { CommitLink, RunLink } from "./run_links";
import { RunStatus } from "./status";
import { TwinMaps } from "./twin_maps";

interface ChooserProps {
  label: string;
  run?: Run;
  projects: string[];
  /** The other side's run, whose project and series are offered until one is chosen here. */
  other?: Run;
  onChoose: (id: string) => void;
}

function RunChooser({ label, run, projects, other, onChoose }: ChooserProps) {
  const [picked, setPicked] = useState<{ project: string; series?: string }>();
  const { project, series } = picked ?? run ?? other ?? { project: projects[0] };
  return (
    <div class="chooser" role="group" aria-label={`${label} run`}>
      <div class="toolbar">
        <RunPicker
          label={label}
          project={project}
          series={series}
          value={run && runCaption(run)}
          onChoose={onChoose}
        />
      </div>
      <div class="toolbar">
        {projects.length > 1 && (
          <Choice
            label="Project"
            value={project}
            options={projects}
            onChoose={(project) => setPicked({ project })}
          />
        )}
        <SeriesPicker
          label="Series"
          project={project}
          value={series}
          none="any"
          onChoose={(series) => setPicked({ project, series: series || undefined })}
        />
        {run && (
          <span class="buttons">
            <CommitLink project={run.project} commit={run.commit} /> <RunLink id={run.id} />
            <RunStatus run={run} />
          </span>
        )}
      </div>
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
  const choose = (side: string) => (id: string) => go(link(["compare"], { base, run, [side]: id }));
  const failed = [older, newer, listed].find(({ error }) => error);
  return (
    <>
      <div class="heading">
        <h1>Compare two runs</h1>
        {base !== null && run !== null && (
          <a href={link(["compare"], { base: run, run: base, arena: params.arena })}>Swap them</a>
        )}
      </div>
      {projects.length > 0 && (
        <div class="card twins">
          <RunChooser
            label="Old"
            run={older.value}
            other={newer.value}
            projects={projects}
            onChoose={choose("base")}
          />
          <RunChooser
            label="New"
            run={newer.value}
            other={older.value}
            projects={projects}
            onChoose={choose("run")}
          />
        </div>
      )}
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

// One series on one branch: its chart, and the runs in it.
import { projectPath } from "../api/client";
import { useJson, usePages } from "../api/load";
import type { RunSummary, Series } from "../api/service";
import type { Params } from "../run/selection";
import { counted } from "../shell/format";
import { amended, go, link, useTitle } from "../shell/route";
import { Empty, More, When } from "../shell/states";
import { Choice } from "../shell/widgets";
import { budgetOf } from "./budgets";
import { RunsTable } from "./runs_table";
import { SeriesChart } from "./series_chart";

function History({ project, series, params }: { project: string; series: Series; params: Params }) {
  const { name, latest, limits, open_regressions: open } = series;
  const branch = params.branch ?? latest.branch;
  const query = { series: name, branch, limit: 200 };
  const pages = usePages<RunSummary>(`${projectPath(project)}/runs`, "runs", query);
  const arenas = [...latest.arenas].sort((a, b) => b.size - a.size);
  const seen = [...arenas, ...(pages.value ?? []).flatMap((run) => run.arenas)];
  const ids = [...new Set(seen.map(({ id }) => id))];
  const arena = ids.find((id) => id === params.arena) ?? ids[0];
  const choose = (param: string) => (value: string) => go(amended({ [param]: value }));
  const branches = [...new Set([...series.branches, branch])];
  return (
    <When loaded={pages} what="Loading the runs">
      {(runs) => (
        <>
          <section class="card" aria-label="Chart">
            <div class="toolbar">
              <Choice
                label="Branch"
                value={branch}
                options={branches}
                onChoose={choose("branch")}
              />
              <Choice label="Arena" value={arena} options={ids} onChoose={choose("arena")} />
              <span class="spring" />
              <a href={link(["projects", project, "regressions"], { series: name, branch })}>
                {open > 0 && branch === latest.branch
                  ? counted(open, "open regression")
                  : "Regressions"}
              </a>
            </div>
            {runs.length > 0 && (
              <SeriesChart
                runs={[...runs].reverse()}
                arena={arena}
                budget={budgetOf(limits.budgets, arena)}
              />
            )}
          </section>
          <section class="card" aria-label="Runs of the series">
            <RunsTable runs={runs} />
            <More pages={pages} />
          </section>
        </>
      )}
    </When>
  );
}

export function SeriesPage({
  project,
  name,
  params,
}: {
  project: string;
  name: string;
  params: Params;
}) {
  useTitle(name);
  const loaded = useJson<{ series: Series[] }>(`${projectPath(project)}/series`, { series: name });
  return (
    <div class="narrow">
      <div class="heading">
        <h1>
          <a href={link(["projects", project])}>{project}</a> / {name}
        </h1>
      </div>
      <When loaded={loaded} what="Loading the series">
        {({ series: [series] }) =>
          series ? (
            <History project={project} series={series} params={params} />
          ) : (
            <Empty>This project has no such series.</Empty>
          )
        }
      </When>
    </div>
  );
}

// One project: its series, its runs and its regressions.
import type { ComponentChildren } from "preact";
import { projectPath, type Query } from "../api/client";
import { useJson, usePages } from "../api/load";
import type { Project, Regression, RunSummary, Series } from "../api/service";
import type { Params } from "../run/selection";
import { link, useTitle } from "../shell/route";
import { More, When } from "../shell/states";
import { Filter, SearchBox, Tabs } from "../shell/widgets";
import { ProjectBadges } from "./home_page";
import { RegressionsTable } from "./regressions";
import { RunsTable } from "./runs_table";
import { SeriesTable } from "./series_table";

interface ListProps {
  project: string;
  params: Params;
}

/** The filters' dates are whole days of the user's own time zone. */
function filtersIn({ series, branch, since, until }: Params): Query {
  const time = (day: string | undefined, clock: string) =>
    day === undefined ? null : new Date(`${day}T${clock}`).toJSON();
  return {
    series,
    branch,
    since: time(since, "00:00:00"),
    until: time(until, "23:59:59"),
    limit: 100,
  };
}

function Filters({ project, params, children }: ListProps & { children: ComponentChildren }) {
  const loaded = useJson<{ series: Series[] }>(`${projectPath(project)}/series`, { limit: 200 });
  const series = loaded.value?.series ?? [];
  return (
    <div class="toolbar">
      <Filter label="Series" param="series" value={params.series} of={series.map((s) => s.name)} />
      <Filter
        label="Branch"
        param="branch"
        value={params.branch}
        of={series.flatMap((s) => s.branches)}
      />
      {children}
      {(["Since", "Until"] as const).map((label) => (
        <label class="field" key={label}>
          <span>{label}</span>
          <SearchBox type="date" label={label} param={label.toLowerCase()} />
        </label>
      ))}
    </div>
  );
}

function SeriesList({ project }: ListProps) {
  const pages = usePages<Series>(`${projectPath(project)}/series`, "series", { limit: 100 });
  return (
    <>
      <When loaded={pages} what="Loading the series">
        {(series) => <SeriesTable project={project} series={series} />}
      </When>
      <More pages={pages} />
    </>
  );
}

function RunList({ project, params }: ListProps) {
  const query = { ...filtersIn(params), verdict: params.verdict };
  const pages = usePages<RunSummary>(`${projectPath(project)}/runs`, "runs", query);
  return (
    <>
      <Filters project={project} params={params}>
        <Filter label="Verdict" param="verdict" value={params.verdict} of={["pass", "fail"]} />
      </Filters>
      <When loaded={pages} what="Loading the runs">
        {(runs) => <RunsTable runs={runs} />}
      </When>
      <More pages={pages} />
    </>
  );
}

function RegressionList({ project, params, onChange }: ListProps & { onChange: () => void }) {
  const query = { ...filtersIn(params), kind: params.kind, state: params.state };
  const pages = usePages<Regression>(`${projectPath(project)}/regressions`, "regressions", query);
  const changed = () => {
    pages.reload();
    onChange();
  };
  return (
    <>
      <Filters project={project} params={params}>
        <Filter
          label="Kind"
          param="kind"
          value={params.kind}
          of={["grew", "broke", "over-budget"]}
        />
        <Filter
          label="State"
          param="state"
          value={params.state}
          of={["open", "accepted", "mended"]}
        />
      </Filters>
      <When loaded={pages} what="Loading the regressions">
        {(items) => <RegressionsTable project={project} items={items} onChange={changed} />}
      </When>
      <More pages={pages} />
    </>
  );
}

export function ProjectPage({ name, tab, params }: { name: string; tab: string; params: Params }) {
  useTitle(name);
  const loaded = useJson<Project>(projectPath(name));
  const tabOf = (title: string, count: number) => {
    const id = title.toLowerCase();
    return { id, name: title, count, href: link(["projects", name, id]) };
  };
  const list = { project: name, params };
  return (
    <When loaded={loaded} what="Loading the project">
      {(project) => (
        <div class="narrow">
          <div class="heading">
            <h1>{name}</h1>
            <ProjectBadges project={project} />
            <span class="muted">{project.description}</span>
          </div>
          <div class="card">
            <Tabs
              label="Lists"
              current={tab}
              tabs={[
                tabOf("Series", project.series_count),
                tabOf("Runs", project.run_count),
                tabOf("Regressions", project.open_regressions),
              ]}
            />
            {tab === "runs" ? (
              <RunList {...list} />
            ) : tab === "regressions" ? (
              <RegressionList {...list} onChange={loaded.reload} />
            ) : (
              <SeriesList {...list} />
            )}
          </div>
        </div>
      )}
    </When>
  );
}

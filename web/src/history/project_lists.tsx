// A project's series, runs and regressions, each under its filters.
import type { ComponentChildren } from "preact";
import { projectPath, type Query } from "../api/client";
import { usePages, type Pages } from "../api/load";
import type { Project, Regression, RunSummary, Series } from "../api/service";
import type { Params } from "../run/selection";
import { amended, go } from "../shell/route";
import { Empty, More, When } from "../shell/states";
import { Choice, Filter, SearchBox } from "../shell/widgets";
import { BranchPicker, SeriesPicker } from "./pickers";
import { RegressionsTable } from "./regressions";
import { RunsTable } from "./runs_table";
import { SeriesTable } from "./series_table";

const PAGE_SIZE = 100;
/** The service takes a shorter text for a whole id. */
const SHORTEST_COMMIT_PREFIX = 7;

const SORTS = [
  ["trouble", "worst first"],
  ["name", "name"],
  ["size", "largest first"],
  ["time", "newest first"],
] as const;

interface Props {
  project: Project;
  params: Params;
}

const setter = (param: string) => (value: string) => go(amended({ [param]: value || null }));

/** The filters' dates are whole days of the user's own time zone. */
function filtersIn({ series, branch, commit, since, until }: Params): Query {
  const time = (day: string | undefined, clock: string) =>
    day === undefined ? null : new Date(`${day}T${clock}`).toJSON();
  const days = { since: time(since, "00:00:00"), until: time(until, "23:59:59") };
  return { series, branch, commit, ...days, limit: PAGE_SIZE };
}

function Filters({ project, params, children }: Props & { children: ComponentChildren }) {
  const { series, branch } = params;
  const picker = { project: project.name, none: "any" };
  return (
    <div class="toolbar filters">
      <SeriesPicker label="Series" {...picker} value={series} onChoose={setter("series")} />
      <BranchPicker
        label="Branch"
        {...picker}
        series={series}
        value={branch}
        onChoose={setter("branch")}
      />
      <SearchBox label="Commit" param="commit" />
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

interface MatchesProps<T> {
  pages: Pages<T>;
  nouns: [one: string, many: string];
  commit?: string;
  children: (items: T[]) => ComponentChildren;
}

function Matches<T>({ pages, nouns: [one, many], commit, children }: MatchesProps<T>) {
  const nothing = (
    <Empty>
      No {one} matches.
      {commit &&
        commit.length < SHORTEST_COMMIT_PREFIX &&
        ` Give a commit's whole id, or at least its first ${SHORTEST_COMMIT_PREFIX} characters.`}
    </Empty>
  );
  return (
    <>
      <When loaded={pages} what={`Loading the ${many}`}>
        {(items) => (items.length > 0 ? children(items) : nothing)}
      </When>
      <More pages={pages} />
    </>
  );
}

export function SeriesList({ project: { name, default_branch }, params }: Props) {
  const { q, branch } = params;
  const [sort] = SORTS.find(([key]) => key === params.sort) ?? SORTS[0];
  const trouble = params.trouble === "true";
  const query = { q, branch, sort, trouble: trouble ? "true" : null, limit: PAGE_SIZE };
  const pages = usePages<Series>(`${projectPath(name)}/series`, "series", query);
  return (
    <>
      <div class="toolbar filters">
        <SearchBox label="Search the series" param="q" />
        <BranchPicker
          label="Branch"
          project={name}
          value={branch}
          none="the default"
          onChoose={setter("branch")}
        />
        <Choice label="Sort" value={sort} options={SORTS} onChoose={setter("sort")} />
        <label class="field">
          <input
            type="checkbox"
            checked={trouble}
            onChange={() => setter("trouble")(trouble ? "" : "true")}
          />
          Only those in trouble
        </label>
      </div>
      <Matches pages={pages} nouns={["series", "series"]}>
        {(series) => (
          <SeriesTable project={name} series={series} branch={branch ?? default_branch} />
        )}
      </Matches>
    </>
  );
}

export function RunList({ project, params }: Props) {
  const query = { ...filtersIn(params), verdict: params.verdict };
  const pages = usePages<RunSummary>(`${projectPath(project.name)}/runs`, "runs", query);
  return (
    <>
      <Filters project={project} params={params}>
        <Filter label="Verdict" param="verdict" value={params.verdict} of={["pass", "fail"]} />
      </Filters>
      <Matches pages={pages} nouns={["run", "runs"]} commit={params.commit}>
        {(runs) => <RunsTable runs={runs} />}
      </Matches>
    </>
  );
}

export function RegressionList({ project, params, onChange }: Props & { onChange: () => void }) {
  const { kind, state } = params;
  const path = `${projectPath(project.name)}/regressions`;
  const pages = usePages<Regression>(path, "regressions", { ...filtersIn(params), kind, state });
  const changed = () => {
    pages.reload();
    onChange();
  };
  return (
    <>
      <Filters project={project} params={params}>
        <Filter label="Kind" param="kind" value={kind} of={["grew", "broke", "over-budget"]} />
        <Filter label="State" param="state" value={state} of={["open", "accepted", "mended"]} />
      </Filters>
      <Matches pages={pages} nouns={["regression", "regressions"]} commit={params.commit}>
        {(items) => <RegressionsTable project={project.name} items={items} onChange={changed} />}
      </Matches>
    </>
  );
}

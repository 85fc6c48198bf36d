// One series on one branch: its chart, and the runs in it.
import { useMemo } from "preact/hooks";
import { projectPath } from "../api/client";
import { useAll, useJson, usePages } from "../api/load";
import type { Regression, RunSummary, Series } from "../api/service";
import type { Params } from "../run/selection";
import { counted } from "../shell/format";
import { amended, go, link, useTitle } from "../shell/route";
import { Empty, More, When } from "../shell/states";
import { Choice } from "../shell/widgets";
import { arenaName, calledBy, trackArenas, type Track } from "./arenas";
import { budgetOf } from "./budgets";
import { LimitsInWords } from "./limits_fields";
import { BranchPicker } from "./pickers";
import { openRegressionsHref, settingsHref } from "./run_links";
import { RunsTable } from "./runs_table";
import { SeriesChart } from "./series_chart";

/** The arena of the newest open regression, else the largest. */
function usualTrack(tracks: Track[], regressions: Regression[]): Track {
  const troubled = regressions
    .filter(({ state }) => state === "open")
    .map(({ run, arena }) => tracks.find(({ byRun }) => byRun.get(run)?.id === arena));
  const bytes = ({ byRun: [[, newest]] }: Track) => newest.size;
  return troubled.find(Boolean) ?? tracks.reduce((a, b) => (bytes(b) > bytes(a) ? b : a));
}

interface Props {
  project: string;
  series: Series;
  branch: string;
  params: Params;
}

function Toolbar(props: Props & { regressions: Regression[]; tracks: Track[]; track?: Track }) {
  const { project, series, branch, regressions, tracks, track } = props;
  const open = regressions.filter(({ state }) => state === "open").length;
  const filter = { series: series.name, branch };
  return (
    <div class="toolbar">
      <BranchPicker
        label="Branch"
        project={project}
        series={series.name}
        value={branch}
        onChoose={(branch) => go(amended({ branch }))}
      />
      {track && (
        <Choice
          label="Arena"
          value={arenaName(track)}
          options={tracks.map(arenaName)}
          onChoose={(arena) => go(amended({ arena }))}
        />
      )}
      <span class="spring" />
      {open > 0 ? (
        <a class="bad" href={openRegressionsHref(project, filter)}>
          {counted(open, "open regression")}
        </a>
      ) : (
        <a href={link(["projects", project, "regressions"], filter)}>Regressions</a>
      )}
    </div>
  );
}

function History(props: Props) {
  const { project, series, branch, params } = props;
  const filter = { series: series.name, branch };
  const pages = usePages<RunSummary>(`${projectPath(project)}/runs`, "runs", {
    ...filter,
    limit: 200,
  });
  const loaded = useAll<Regression>(`${projectPath(project)}/regressions`, "regressions", filter);
  const tracks = useMemo(() => trackArenas(pages.value ?? []), [pages.value]);
  const view = (runs: RunSummary[], regressions: Regression[]) => {
    const track =
      tracks.length > 0
        ? (calledBy(tracks, params.arena) ?? usualTrack(tracks, regressions))
        : undefined;
    return (
      <>
        <section class="card" aria-label="Chart">
          <Toolbar {...props} regressions={regressions} tracks={tracks} track={track} />
          {track ? (
            <SeriesChart
              runs={[...runs].reverse()}
              track={track}
              regressions={regressions}
              budget={budgetOf(series.limits.budgets, track)}
            />
          ) : (
            <Empty>This series has no run on this branch.</Empty>
          )}
        </section>
        {track && (
          <section class="card" aria-label="Runs of the series">
            <RunsTable runs={runs} arena={tracks.length > 1 ? arenaName(track) : undefined} />
            <More pages={pages} />
          </section>
        )}
      </>
    );
  };
  return (
    <When loaded={pages} what="Loading the runs">
      {(runs) => (
        <When loaded={loaded} what="Loading the runs">
          {(regressions) => view(runs, regressions)}
        </When>
      )}
    </When>
  );
}

export function SeriesPage(props: { project: string; name: string; params: Params }) {
  const { project, name, params } = props;
  useTitle(name);
  const loaded = useJson<{ series: Series[] }>(`${projectPath(project)}/series`, { series: name });
  const limits = loaded.value?.series[0]?.limits;
  return (
    <div class="narrow">
      <div class="heading">
        <h1>
          <a href={link(["projects", project])}>{project}</a> / {name}
        </h1>
        <span class="spring" />
        {limits && (
          <span>
            <LimitsInWords project={project} limits={limits} />{" "}
            <a href={settingsHref(project, name)}>Settings</a>
          </span>
        )}
      </div>
      <When loaded={loaded} what="Loading the series">
        {({ series: [series] }) =>
          series ? (
            <History
              project={project}
              series={series}
              branch={params.branch ?? series.latest.branch}
              params={params}
            />
          ) : (
            <Empty>This project has no such series.</Empty>
          )
        }
      </When>
    </div>
  );
}

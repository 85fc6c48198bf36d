import type { Series } from "../api/service";
import { counted, dateTime, size } from "../shell/format";
import { Table } from "../shell/table";
import { Scroller, Size } from "../shell/widgets";
import { ArenaChanges, arenaAtIssue } from "./arena_changes";
import { CommitLink, RunLink, seriesHref, totalSize } from "./run_links";
import { SeriesStatus } from "./status";

const [WIDTH, HEIGHT, MARGIN] = [140, 28, 4];

/** The sizes of passing runs; a failing one is a cross at the foot. */
function Sparkline({ recent }: { recent: Series["recent"] }) {
  const sizes = recent.filter((run) => run.verdict === "pass").map((run) => run.size);
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)];
  const x = (index: number) =>
    MARGIN + (index / Math.max(recent.length - 1, 1)) * (WIDTH - 2 * MARGIN);
  const y = (bytes: number) =>
    most === least
      ? HEIGHT / 2
      : MARGIN + ((most - bytes) / (most - least)) * (HEIGHT - 2 * MARGIN);
  const points = recent.flatMap((run, at) =>
    run.verdict === "pass" ? [[x(at), y(run.size)]] : [],
  );
  const crosses = recent.map((run, at) =>
    run.verdict === "fail"
      ? `M${x(at) - 3} ${sizes.length > 0 ? HEIGHT - 8 : HEIGHT / 2 - 3}l6 6m0-6l-6 6`
      : "",
  );
  const spread = sizes.length > 0 ? `, from ${size(least)} to ${size(most)}` : "";
  const last = points.at(-1);
  return (
    <svg
      class={recent.length > 1 ? "sparkline" : "sparkline lone"}
      width={WIDTH}
      height={HEIGHT}
      role="img"
      aria-label={counted(recent.length, "run") + spread}
    >
      <polyline class="size" points={points.join(" ")} />
      {last && <circle class="point" cx={last[0]} cy={last[1]} r={2.5} />}
      <path class="failed" d={crosses.join("")} />
    </svg>
  );
}

function SeriesRow({ series, branch }: { series: Series; branch: string }) {
  const { name, latest, recent } = series;
  return (
    <tr>
      <th scope="row">
        <div class="whole">
          <a href={seriesHref(latest.project, name, latest.branch)}>{name}</a>
          {latest.branch !== branch && <div class="muted">on {latest.branch}</div>}
        </div>
      </th>
      <td>
        <SeriesStatus series={series} />
      </td>
      <td class="number">
        <Size bytes={totalSize(latest)} />
      </td>
      <td>
        <ArenaChanges run={latest} />
      </td>
      <td>
        <Sparkline recent={recent} />
      </td>
      <td>
        <div class="whole">
          <CommitLink project={latest.project} commit={latest.commit} />{" "}
          <RunLink id={latest.id} arena={arenaAtIssue(latest)?.id} />
        </div>
        <small>{dateTime(latest.time)}</small>
      </td>
    </tr>
  );
}

/** `branch` is the one that was asked for, else the project's default. */
export function SeriesTable(props: { project: string; series: Series[]; branch: string }) {
  return (
    <Scroller label={`Series of ${props.project}`}>
      <Table class="series">
        <thead>
          <tr>
            <th>Series</th>
            <th>Status</th>
            <th class="number">Size</th>
            <th>Change</th>
            <th>Recent runs</th>
            <th>Latest</th>
          </tr>
        </thead>
        <tbody>
          {props.series.map((series) => (
            <SeriesRow key={series.name} series={series} branch={props.branch} />
          ))}
        </tbody>
      </Table>
    </Scroller>
  );
}

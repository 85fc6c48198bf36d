import type { Series } from "../api/service";
import { counted, dateTime, size } from "../shell/format";
import { Empty } from "../shell/states";
import { Table } from "../shell/table";
import { Delta, Scroller, Size } from "../shell/widgets";
import { RunLink, seriesHref, StatusBadge, totalDelta, totalSize, VerdictBadge } from "./run_links";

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

export function SeriesTable({ project, series }: { project: string; series: Series[] }) {
  if (series.length === 0) return <Empty>This project has no runs.</Empty>;
  return (
    <Scroller label={`Series of ${project}`}>
      <Table class="series">
        <thead>
          <tr>
            <th>Series</th>
            <th>Status</th>
            <th class="number">Size</th>
            <th class="number">Change</th>
            <th>Recent runs</th>
            <th>Latest</th>
          </tr>
        </thead>
        <tbody>
          {series.map(({ name, latest, recent }) => (
            <tr key={name}>
              <th scope="row">
                <div class="whole">
                  <a href={seriesHref(project, name)}>{name}</a>
                </div>
              </th>
              <td>
                <VerdictBadge run={latest} /> <StatusBadge run={latest} />
              </td>
              <td class="number">
                <Size bytes={totalSize(latest)} />
              </td>
              <td class="number">
                {totalDelta(latest) !== null && <Delta bytes={totalDelta(latest)!} />}
              </td>
              <td>
                <Sparkline recent={recent} />
              </td>
              <td>
                <RunLink id={latest.id} commit={latest.commit} />{" "}
                <small>{dateTime(latest.time)}</small>
              </td>
            </tr>
          ))}
        </tbody>
      </Table>
    </Scroller>
  );
}

// A list of runs, of which any two can be ticked and compared.
import { useState } from "preact/hooks";
import type { RunSummary } from "../api/service";
import { dateTime } from "../shell/format";
import { Empty } from "../shell/states";
import { Table } from "../shell/table";
import { Badge, Delta, Scroller, Size } from "../shell/widgets";
import {
  compareHref,
  RunLink,
  seriesHref,
  StatusBadge,
  totalDelta,
  totalSize,
  VerdictBadge,
} from "./run_links";

function RunRow({ run, ticked, onTick }: { run: RunSummary; ticked: boolean; onTick: () => void }) {
  const delta = totalDelta(run);
  const { baseline } = run.comparison;
  return (
    <tr class={ticked ? "current" : ""}>
      <td>
        <input
          type="checkbox"
          aria-label={`Compare run ${run.id}`}
          checked={ticked}
          onChange={onTick}
        />
      </td>
      <td>
        <RunLink id={run.id} commit={run.commit} />
      </td>
      <td>
        <VerdictBadge run={run} /> <StatusBadge run={run} />{" "}
        {run.nondeterministic && <Badge tone="warn">plan varies</Badge>}
      </td>
      <td class="number">
        <Size bytes={totalSize(run)} />
      </td>
      <td class="number">
        {delta !== null && baseline && (
          <a href={compareHref(baseline.id, run.id)} title="Compare with the baseline">
            <Delta bytes={delta} />
          </a>
        )}
      </td>
      <td>
        <div class="whole">
          <a href={seriesHref(run.project, run.series, run.branch)}>{run.series}</a>
        </div>
      </td>
      <td>
        <div class="whole">{run.branch}</div>
      </td>
      <td class="muted">{dateTime(run.time)}</td>
    </tr>
  );
}

/** `runs` are newest first. */
export function RunsTable({ runs }: { runs: RunSummary[] }) {
  const [ticked, setTicked] = useState<number[]>([]);
  if (runs.length === 0) return <Empty>No run matches.</Empty>;
  const tick = (id: number) =>
    setTicked(
      ticked.includes(id) ? ticked.filter((other) => other !== id) : [...ticked.slice(-1), id],
    );
  const [newer, older] = runs.filter(({ id }) => ticked.includes(id));
  return (
    <>
      <Scroller label="Runs">
        <Table class="runs">
          <thead>
            <tr>
              <td />
              <th>Commit</th>
              <th>Status</th>
              <th class="number">Size</th>
              <th class="number">Change</th>
              <th>Series</th>
              <th>Branch</th>
              <th>Time</th>
            </tr>
          </thead>
          <tbody>
            {runs.map((run) => (
              <RunRow
                key={run.id}
                run={run}
                ticked={ticked.includes(run.id)}
                onTick={() => tick(run.id)}
              />
            ))}
          </tbody>
        </Table>
      </Scroller>
      {newer && (
        <p class="floating" role="status">
          {older ? (
            <a class="button primary" href={compareHref(older.id, newer.id)}>
              Compare the two runs
            </a>
          ) : (
            "Tick another run to compare."
          )}
        </p>
      )}
    </>
  );
}

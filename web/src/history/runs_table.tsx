// A list of runs, of which any two can be ticked and compared.
import type { RunSummary } from "../api/service";
import { dateTime } from "../shell/format";
import { amended, currentRoute, go, wholeNumber } from "../shell/route";
import { Table } from "../shell/table";
import { Scroller, Size } from "../shell/widgets";
import { ArenaChanges, arenaAtIssue } from "./arena_changes";
import { arenaName } from "./arenas";
import { CommitLink, compareHref, RunLink, seriesHref, totalSize } from "./run_links";
import { RunStatus } from "./status";

/** The ticks are in the address, so they outlast Back and a change of filter. */
const tickedRuns = () =>
  (currentRoute().params.ticked ?? "").split(",").flatMap((id) => wholeNumber(id) ?? []);

function tick(id: number) {
  const before = tickedRuns();
  const after = before.includes(id)
    ? before.filter((other) => other !== id)
    : [...before.slice(-1), id];
  go(amended({ ticked: after.join() || null }), true);
}

function RunRow({ run, ticked }: { run: RunSummary; ticked: boolean }) {
  const arena = arenaAtIssue(run);
  return (
    <tr class={ticked ? "current" : ""}>
      <td>
        <input
          type="checkbox"
          aria-label={`Compare run ${run.id}`}
          checked={ticked}
          onChange={() => tick(run.id)}
        />
      </td>
      <td>
        <div class="whole">
          <CommitLink project={run.project} commit={run.commit} />{" "}
          <RunLink id={run.id} arena={arena?.id} />
        </div>
      </td>
      <td>
        <RunStatus run={run} />
      </td>
      <td class="number">
        <Size bytes={totalSize(run)} />
      </td>
      <td>
        <ArenaChanges run={run} />
      </td>
      <td>
        <div class="whole">
          <a href={seriesHref(run.project, run.series, run.branch, arena && arenaName(arena))}>
            {run.series}
          </a>
        </div>
      </td>
      <td>
        <div class="whole">{run.branch}</div>
      </td>
      <td class="muted">{dateTime(run.time)}</td>
    </tr>
  );
}

/** `runs` are newest first. A comparison opens `arena`. */
export function RunsTable({ runs, arena }: { runs: RunSummary[]; arena?: string }) {
  const ticked = tickedRuns();
  const listed = runs.map(({ id }) => id).filter((id) => ticked.includes(id));
  // A filter may hide a ticked run, and then the later upload counts as the newer.
  const [newer, older] = listed.length === 2 ? listed : [...ticked].sort((a, b) => b - a);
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
              <th>Change</th>
              <th>Series</th>
              <th>Branch</th>
              <th>Time</th>
            </tr>
          </thead>
          <tbody>
            {runs.map((run) => (
              <RunRow key={run.id} run={run} ticked={ticked.includes(run.id)} />
            ))}
          </tbody>
        </Table>
      </Scroller>
      {newer !== undefined && (
        <p class="floating buttons" role="status">
          {older !== undefined ? (
            <a class="button primary" href={compareHref(older, newer, arena)}>
              Compare the two runs
            </a>
          ) : (
            "Tick another run to compare."
          )}
          <button onClick={() => go(amended({ ticked: null }), true)}>Untick</button>
        </p>
      )}
    </>
  );
}

// A run's change from its baseline, arena by arena: a sum would let one arena's saving hide
// another's regression.
import type { ArenaChange, RunSummary } from "../api/service";
import { counted, signedSize, size } from "../shell/format";
import { Delta } from "../shell/widgets";
import { arenaName, type ArenaKey } from "./arenas";
import { compareHref } from "./run_links";

const MOST_LISTED = 3;

const urgency = ({ status, accepted }: ArenaChange) =>
  status !== "regressed" ? 0 : accepted ? 1 : 2;

/** Those that regressed come first, and then the largest changes. */
export function changedArenas({ comparison }: RunSummary): ArenaChange[] {
  return comparison.arenas
    .filter(({ delta_bytes, status }) => delta_bytes !== 0 || status === "regressed")
    .sort((a, b) => urgency(b) - urgency(a) || Math.abs(b.delta_bytes) - Math.abs(a.delta_bytes));
}

/** The arena that a link to the run should open, where it has several and one stands out. */
export function arenaAtIssue(run: RunSummary): ArenaKey | undefined {
  if (run.arenas.length < 2) return undefined;
  const { regressions, arenas } = run.comparison;
  const overBudget = arenas.find(({ size, budget }) => budget !== null && size > budget);
  const [changed] = changedArenas(run).filter(({ size }) => size > 0);
  if (changed?.status === "regressed") return changed;
  return (
    run.arenas.find(({ id }) => regressions.some(({ arena }) => arena === id)) ??
    overBudget ??
    changed
  );
}

/** What the tolerance has to do with an arena's status, if anything. */
export function toleranceNote(arena: ArenaChange): string | undefined {
  const { delta_bytes, pinned_delta_bytes: crept, tolerance_bytes: tolerance, status } = arena;
  if (tolerance === 0) return undefined;
  const within = Math.abs(delta_bytes) <= tolerance;
  if (within && status === "regressed" && crept !== null && crept > tolerance) {
    return `${signedSize(crept)} since the pinned commit`;
  }
  if (within) return `within the tolerance of ${size(tolerance)}`;
  return delta_bytes > 0 ? `over the tolerance of ${size(tolerance)}` : undefined;
}

export function ArenaChanges({ run }: { run: RunSummary }) {
  const { baseline, arenas } = run.comparison;
  if (!baseline || arenas.length === 0) return null;
  const changed = changedArenas(run);
  const unlisted = changed.length - MOST_LISTED;
  const href = (arena?: ArenaKey) =>
    compareHref(baseline.id, run.id, arena && arenas.length > 1 ? arenaName(arena) : undefined);
  return (
    <div class="changes">
      {changed.length === 0 && (
        <a href={href()} title="Compare with the baseline">
          <Delta bytes={0} />
        </a>
      )}
      {changed.slice(0, MOST_LISTED).map((arena) => (
        <div key={arenaName(arena)}>
          <a href={href(arena)} title="Compare with the baseline">
            {arenas.length > 1 && <span class="name">{arenaName(arena)} </span>}
            <Delta bytes={arena.delta_bytes} tolerated={arena.status === "unchanged"} />
          </a>{" "}
          <small>{toleranceNote(arena)}</small>
        </div>
      ))}
      {unlisted > 0 && <a href={href()}>and {counted(unlisted, "more arena")}</a>}
    </div>
  );
}

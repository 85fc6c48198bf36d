// Under a stored run's arenas: its baseline, what regressed, and what has been accepted.
import type { RunSummary } from "../api/service";
import { signedSize } from "../shell/format";
import { link } from "../shell/route";
import { Accept, Acceptances } from "./accept";
import { arenaAtIssue, changedArenas, toleranceNote } from "./arena_changes";
import { arenaName } from "./arenas";
import { CommitLink, compareHref } from "./run_links";
import { ChangeBadges } from "./status";

const MOST_NOTES = 3;

/** The service's sentence, with a link for each commit that it quotes. */
export function Explanation({ project, comparison: { explanation, baseline } }: RunSummary) {
  const parts = explanation.split(/("[^"]*")/).map((part) => {
    const quoted = /^"(.*)"$/.exec(part)?.[1] ?? "";
    const isCommit = quoted === baseline?.commit || /^[0-9a-f]{12,}$/.test(quoted);
    return isCommit ? <CommitLink project={project} commit={quoted} /> : part;
  });
  return <span class="prose">{parts}</span>;
}

function Tolerances({ run }: { run: RunSummary }) {
  const notes = changedArenas(run).flatMap((arena) => {
    const note = toleranceNote(arena);
    return note ? `${arenaName(arena)} ${signedSize(arena.delta_bytes)}, ${note}` : [];
  });
  return notes.length > 0 && <span class="muted">{notes.slice(0, MOST_NOTES).join("; ")}</span>;
}

export function Standing({ run, onChange }: { run: RunSummary; onChange: () => void }) {
  const { baseline, regressions, acceptable, acceptances, status } = run.comparison;
  const arena = arenaAtIssue(run);
  const shared = { project: run.project, onChange };
  return (
    <div class="baseline">
      {status !== "no-baseline" && <ChangeBadges run={run} />}
      <Explanation {...run} />
      {baseline && <a href={link(["runs", baseline.id])}>Open the baseline</a>}
      <a href={compareHref(baseline?.id, run.id, arena && arenaName(arena))}>
        {baseline ? "Compare" : "Compare with…"}
      </a>
      {regressions.length > 0 && (
        <span class="regression">{regressions.map(({ message }) => message).join("; ")}</span>
      )}
      <Tolerances run={run} />
      <Acceptances {...shared} run={run.id} acceptances={acceptances} />
      {acceptable && <Accept {...shared} path={`runs/${run.id}/accept`} />}
    </div>
  );
}

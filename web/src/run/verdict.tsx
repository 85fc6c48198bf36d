// The verdict on one plan, and what must be read with it.
import type { Report } from "../api/report";
import type { RunSummary } from "../api/service";
import { concernOf } from "../history/status";
import { counted, grouped, sentence } from "../shell/format";
import { amended } from "../shell/route";
import type { Tone } from "../shell/widgets";

const MAX_DOUBTS_SHOWN = 2;

/** Such as "2 overlap, 1000+ race"; empty if there is no finding. */
export function findingCounts({ counts, counts_at_least }: Report): string {
  const open = (rule: string) => (counts_at_least.includes(rule) ? "+" : "");
  return Object.entries(counts)
    .map(([rule, count]) => `${grouped(count)}${open(rule)} ${rule}`)
    .join(", ");
}

/** What could not be checked of the input as a whole, as of an XLA dump without its module text. */
export const doubtsOfWhole = ({ findings }: Report): string[] =>
  findings
    .filter(({ rule, arena }) => rule === "unverified" && !arena)
    .filter(({ tensors, kernels }) => tensors.length + kernels.length === 0)
    .map(({ message }) => message);

/** Errors are listed first. */
export const failsOnWarnings = ({ verdict, findings }: Report) =>
  verdict === "fail" && findings[0]?.severity === "warning";

/** A plan can pass on its tensors alone, and that must not look as if the model fits. */
function exceededLimit({ runtime, arenas: [arena] }: Report) {
  const allocated = runtime ? Math.max(arena.size, runtime.arena_bytes) : 0;
  return (["capacity", "budget"] as const).find((limit) => allocated > (arena[limit] ?? Infinity));
}

/** Green only for a plan of the user's own, all of which was checked. */
export function toneOf(report: Report, planner?: string): Tone {
  if (report.verdict !== "pass") return "bad";
  return planner || report.counts.unverified || exceededLimit(report) ? "warn" : "good";
}

function headline(report: Report): string {
  const { verdict, assumptions } = report;
  const assumed = verdict === "pass" && assumptions.length > 0;
  return (
    (findingCounts(report) || "No findings") +
    (assumed ? `; ${counted(assumptions.length, "assumption")}` : "")
  );
}

function caveat(report: Report, planner?: string): string | undefined {
  if (planner) return `The plan shown is ours, by ${planner}`;
  if (failsOnWarnings(report)) return "No errors, but warnings fail this check";
  if (report.verdict !== "pass") return undefined;
  const exceeded = exceededLimit(report);
  if (exceeded) return `But it does not fit its ${exceeded}`;
  return report.counts.unverified ? "But not all of it could be checked" : undefined;
}

/** `planner` made the plan, since the input has none. A stored `run` also answers to the gate. */
export function Verdict(props: { report: Report; planner?: string; run?: RunSummary }) {
  const { report, planner, run } = props;
  const passed = report.verdict === "pass";
  const but = caveat(report, planner);
  const concern = run && concernOf(run);
  const gated = passed && run?.comparison.gate === "fail";
  const tone = gated ? "bad" : concern ? "warn" : toneOf(report, planner);
  const pass = gated ? "✕ Gate fails" : planner ? "No plan" : "✓ Pass";
  return (
    <div class={`verdict ${tone}`}>
      <strong>{passed ? pass : "✕ Fail"}</strong>
      {concern && <b>The plan passes, but {concern}</b>}
      {but && <b>{but}</b>}
      <a
        class={passed && report.findings.length > 0 ? "warn" : ""}
        href={amended({ tab: "findings" })}
      >
        {headline(report)}
      </a>
      <span class="muted">
        {counted(report.totals.tensors, "tensor")}, {counted(report.totals.kernels, "kernel")}
      </span>
    </div>
  );
}

export function Doubts({ report }: { report: Report }) {
  const doubts = doubtsOfWhole(report);
  if (doubts.length === 0) return null;
  const more = doubts.length - MAX_DOUBTS_SHOWN;
  return (
    <p class="doubts warn">
      {doubts.slice(0, MAX_DOUBTS_SHOWN).map(sentence).join(" ")}{" "}
      {more > 0 && <a href={amended({ tab: "findings" })}>And {grouped(more)} more.</a>}
    </p>
  );
}

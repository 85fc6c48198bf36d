// Asking the service for a smaller plan or a repaired one, and what comes of it.
import { useEffect, useState } from "preact/hooks";
import { requestFile, requestJson, type ApiError } from "../api/client";
import { useAction } from "../api/load";
import type { Report } from "../api/report";
import type { Job, JobKind, JobResult, Run } from "../api/service";
import { percent, signedSize, size } from "../shell/format";
import { Download } from "./downloads";
import { countsTensorsOnly } from "./runtime";
import { failsOnWarnings } from "./verdict";

const POLL_MS = 700;

const WORDS = {
  tight: {
    start: "Find a smaller plan",
    doing: "Searching for a smaller plan",
    plan: "Smaller plan",
  },
  fix: { start: "Repair the plan", doing: "Repairing the plan", plan: "Repaired plan" },
  reorder: {
    start: "Reorder the kernels",
    doing: "Searching for an order",
    plan: "Reordered plan",
  },
};

export interface Work {
  kind: JobKind;
  start: () => void;
  waiting: boolean;
  error?: string | null;
  result?: JobResult | null;
  /** The new plan, in the input's own format where the service can write that. */
  file: () => Promise<File>;
}

/** What is worth offering. A repair mends errors, and leaves warnings as they are. */
export function workFor(report: Report) {
  const movable = !report.fixed_addresses;
  return {
    repairable: movable && report.verdict === "fail" && !failsOnWarnings(report),
    wasteful: movable && report.arenas.some((one) => one.waste > 0 && one.waste_known !== false),
  };
}

/** The background work on a stored run. */
export function useJob(run: Run, kind: JobKind): Work & { job?: Job } {
  const [job, setJob] = useState(run.jobs.find((known) => known.kind === kind));
  const [refusal, setRefusal] = useState<ApiError>();
  const action = useAction();
  const path = `runs/${run.id}/jobs/${kind}`;
  const waiting = !refusal && (job?.state === "queued" || job?.state === "running");
  useEffect(() => {
    if (!waiting) return;
    // A failed request asks again: the job outlives a restart of the service.
    const failed = (error: ApiError) => (error.mayPass ? setJob({ ...job }) : setRefusal(error));
    const poll = () => requestJson<Job>(path).then(setJob, failed);
    const timer = setTimeout(poll, POLL_MS);
    return () => clearTimeout(timer);
  }, [path, job, waiting]);
  const start = () =>
    action.run(async () => {
      setJob(await requestJson<Job>(path, { method: "POST" }));
      setRefusal(undefined);
    });
  const error = (action.error ?? refusal)?.message ?? job?.error;
  const file = () => requestFile(`${path}/document`, { query: { format: "input" } });
  return { kind, job, result: job?.result, file, start, error, waiting: waiting || action.busy };
}

function standing({ verdict, errors }: JobResult): string {
  if (verdict === "pass") return "A safe plan takes";
  return errors === 0 ? "A plan without errors takes" : "The new plan still fails, at";
}

/** A job that an earlier release has done does not describe its file. */
function aboutFile({ file }: JobResult): string {
  if (!file) return "";
  const what = file.own_format
    ? `It is the input with the new plan in it, a ${file.extension} file.`
    : "It is a JSON document of memreuse's, with the graph and its new offsets, not a file for the compiler or the runtime.";
  return [what, ...file.notes].join(" ");
}

function Outcome({ work, result, report }: { work: Work; result: JobResult; report: Report }) {
  const { verdict, errors, optimal, arenas, notes } = result;
  const before = arenas.reduce((sum, arena) => sum + arena.submitted_size, 0);
  const after = result.file?.padded_size ?? arenas.reduce((sum, arena) => sum + arena.size, 0);
  const safeAsItIs = report.verdict === "pass" || failsOnWarnings(report);
  if (work.kind !== "fix" && safeAsItIs && after >= before)
    return <span>{optimal ? "No smaller plan exists." : "No smaller plan was found."}</span>;
  const change =
    after < before
      ? `${percent(before - after, before)} smaller`
      : after > before
        ? signedSize(after - before)
        : "the same size";
  return (
    <div class="outcome">
      <span>
        {standing(result)} {size(after)}
        {countsTensorsOnly(report) && " for its tensors"}, {change}
        {optimal && ", proven optimal"}.
        {verdict === "fail" && errors === 0 && " Its warnings still fail this check."}
      </span>
      <Download file={work.file}>
        {work.kind === "tight" && after >= before ? "New plan" : WORDS[work.kind].plan}
      </Download>
      <small>
        {aboutFile(result)}
        {work.kind === "reorder" &&
          " It is safe only if the kernels run in the order that it lists."}
      </small>
      {work.kind !== "tight" && notes.length > 0 && (
        <details>
          <summary>What changed</summary>
          <ul class="notes">
            {notes.map((note, index) => (
              <li key={index}>{note}</li>
            ))}
          </ul>
        </details>
      )}
    </div>
  );
}

export function JobControl(props: { work: Work; report: Report; mayStart: boolean }) {
  const { work, report, mayStart } = props;
  if (work.waiting) {
    return (
      <span role="status">
        <i class="spinner" /> {WORDS[work.kind].doing}…
      </span>
    );
  }
  if (work.result) return <Outcome work={work} result={work.result} report={report} />;
  return (
    <>
      {work.error && (
        <span class="bad" role="alert">
          {work.error}
        </span>
      )}
      {mayStart && <button onClick={work.start}>{WORDS[work.kind].start}</button>}
    </>
  );
}

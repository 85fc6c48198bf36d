// The service's background work on a stored run: a smaller plan, or a repaired one.
import { useEffect, useState } from "preact/hooks";
import { request, requestJson, type ApiError } from "../api/client";
import { useAction } from "../api/load";
import type { Job, JobKind, Run } from "../api/service";
import { percent, signedSize, size } from "../shell/format";
import { useMayWrite } from "../shell/session";
import { Download } from "./downloads";
import { countsTensorsOnly } from "./runtime";

const POLL_MS = 700;

const WORDS = {
  tight: {
    start: "Find a smaller plan",
    doing: "Searching for a smaller plan",
    plan: "Smaller plan",
  },
  fix: { start: "Repair the plan", doing: "Repairing the plan", plan: "Repaired plan" },
};

export function useJob(run: Run, kind: JobKind) {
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
  return { kind, path, job, start, error, waiting: waiting || action.busy };
}

type Work = ReturnType<typeof useJob>;

function Outcome({ work, run }: { work: Work; run: Run }) {
  const { verdict, optimal, arenas, notes } = work.job!.result!;
  const before = arenas.reduce((sum, arena) => sum + arena.submitted_size, 0);
  const after = arenas.reduce((sum, arena) => sum + arena.size, 0);
  const noBetter = work.kind === "tight" && run.verdict === "pass" && after >= before;
  const file = async () =>
    new File([await request(`${work.path}/document`)], `run-${run.id}-${work.kind}.json`);
  if (noBetter)
    return <span>{optimal ? "No smaller plan exists." : "No smaller plan was found."}</span>;
  const change =
    after < before
      ? `${percent(before - after, before)} smaller`
      : after > before
        ? signedSize(after - before)
        : "the same size";
  return (
    <>
      <span>
        {verdict === "pass" ? "A safe plan takes" : "The new plan still fails, at"} {size(after)}
        {countsTensorsOnly(run.report) && " for its tensors"}, {change}
        {optimal && ", proven optimal"}.
      </span>
      <Download file={file}>
        {work.kind === "tight" && after >= before ? "New plan" : WORDS[work.kind].plan}
      </Download>
      {work.kind === "fix" && notes.length > 0 && (
        <details>
          <summary>What changed</summary>
          <ul class="notes">
            {notes.map((note, index) => (
              <li key={index}>{note}</li>
            ))}
          </ul>
        </details>
      )}
    </>
  );
}

export function JobControl({ work, run }: { work: Work; run: Run }) {
  const mayWrite = useMayWrite(run.project);
  if (work.waiting) {
    return (
      <span role="status">
        <i class="spinner" /> {WORDS[work.kind].doing}…
      </span>
    );
  }
  if (work.job?.result) return <Outcome work={work} run={run} />;
  return (
    <>
      {work.error && (
        <span class="bad" role="alert">
          {work.error}
        </span>
      )}
      {mayWrite && <button onClick={work.start}>{WORDS[work.kind].start}</button>}
    </>
  );
}

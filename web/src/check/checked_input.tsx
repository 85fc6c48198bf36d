// One input of the user's, checked and shown as a run is.
import { useMemo, useState } from "preact/hooks";
import { useAction, useLoad } from "../api/load";
import type { Report } from "../api/report";
import type { JobKind, JobResult } from "../api/service";
import { readPlan } from "../plan/plan";
import { Download, type Origin } from "../run/downloads";
import { JobControl, workFor, type Work } from "../run/jobs";
import { RunView } from "../run/run_view";
import type { Params } from "../run/selection";
import { size } from "../shell/format";
import { Failure, Loading } from "../shell/states";
import type { Input } from "./inputs";
import { bodyOf, check, post, type Terms, type Upload } from "./upload";

const newPlanFile = (upload: Upload, kind: JobKind) =>
  post(upload, "replan/document", { query: { kind, format: "input", planner: null } });

function useWork(upload: Upload, kind: JobKind): Work {
  const [result, setResult] = useState<JobResult>();
  const { busy, error, run } = useAction();
  const ask = async () => {
    const answer = await post(upload, "replan", { query: { kind } });
    setResult(JSON.parse(await answer.text()));
  };
  const file = () => newPlanFile(upload, kind);
  return { kind, result, file, start: () => run(ask), waiting: busy, error: error?.message };
}

function NewPlans({ upload, report }: { upload: Upload; report: Report }) {
  const [fix, tight] = [useWork(upload, "fix"), useWork(upload, "tight")];
  const { repairable, wasteful } = workFor(report);
  if (!repairable && !wasteful) return null;
  return (
    <div class="under-arenas">
      <div class="jobs">
        {repairable && <JobControl work={fix} report={report} mayStart />}
        {wasteful && <JobControl work={tight} report={report} mayStart />}
      </div>
    </div>
  );
}

function OurPlan({ upload }: { upload: Upload }) {
  return (
    <div class="under-arenas">
      <span class="muted">
        A JSON document or a CSV takes the plan in its own format. Any other file becomes a JSON
        document.
      </span>
      <div class="jobs">
        <Download file={() => newPlanFile(upload, "tight")}>The graph with this plan</Download>
      </div>
    </div>
  );
}

const originOf = (upload: Upload): Origin => ({
  report: (format, query, signal) => post(upload, "check", { query: { ...query, format }, signal }),
  input: async () => bodyOf(upload.input),
  planner: upload.planner,
});

function Reorder({ upload, report }: { upload: Upload; report: Report }) {
  return <JobControl work={useWork(upload, "reorder")} report={report} mayStart />;
}

function Progress({ sent, bytes }: { sent: number; bytes: number }) {
  const uploading = `Uploading, ${size(Math.round(sent * bytes))} of ${size(bytes)}`;
  return (
    <div class="upload">
      <Loading what={sent < 1 ? uploading : "Checking"} />
      <progress aria-label="Upload" value={sent} />
    </div>
  );
}

export function CheckedInput(props: { input: Input; terms: Terms; params: Params }) {
  const { input, terms, params } = props;
  const [sent, setSent] = useState(0);
  const asked = useMemo(() => ({ ...terms, input }), [terms, input]);
  const { value, error, reload } = useLoad(asked, async (signal) => {
    setSent(0);
    const request = { query: { format: "page" }, signal, onUpload: setSent };
    const [answer, upload] = await check(asked, request);
    const plan = readPlan(await answer.arrayBuffer());
    return { upload, origin: originOf(upload), plan };
  });
  if (error) return <Failure error={error} retry={reload} />;
  if (!value) return <Progress sent={sent} bytes={bodyOf(input).size} />;
  const { upload, origin, plan } = value;
  const { report } = plan;
  return (
    <RunView
      report={report}
      plan={{ value: plan, reload }}
      params={params}
      origin={origin}
      reorder={<Reorder upload={upload} report={report} />}
    >
      {upload.planner ? <OurPlan upload={upload} /> : <NewPlans upload={upload} report={report} />}
    </RunView>
  );
}

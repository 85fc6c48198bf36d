// Checks a file from the user's disk. Nothing is stored.
import { useEffect, useMemo, useState } from "preact/hooks";
import { ApiError, request, type Query } from "../api/client";
import { useLoad } from "../api/load";
import { readPlan } from "../plan/plan";
import type { Origin } from "../run/downloads";
import { RunView } from "../run/run_view";
import type { Params } from "../run/selection";
import { size } from "../shell/format";
import { amended, currentRoute, go, link, useTitle, wholeNumber } from "../shell/route";
import { isSignedOut, useSession } from "../shell/session";
import { SignIn } from "../shell/sign_in";
import { Failure, Loading } from "../shell/states";
import { Choice } from "../shell/widgets";
import { droppedFiles, groupInputs } from "./inputs";

const OPTIONS = ["strict", "inclusive_ends", "budget", "in_place", "target"];

const TARGETS = [
  ["", "none"],
  ["tflm", "tflm (reference kernels)"],
  ["tflm-cmsis-dsp", "tflm-cmsis-dsp (Cortex-M4, M7, M33)"],
  ["tflm-cmsis-mve", "tflm-cmsis-mve (Cortex-M55, M85)"],
] as const;

// Kept outside any component, so that Back from another view finds them again.
let offered: File[] = [];

function optionsIn(params: Params): Query {
  return Object.fromEntries(OPTIONS.map((name) => [name, params[name]]));
}

let batch = 0;

async function offer(files: File[]) {
  if (files.length === 0) return;
  offered = await groupInputs(files);
  // The number makes the address a new one, even if the same file is offered again.
  go(link(["check"], { ...optionsIn(currentRoute().params), upload: ++batch }));
}

/** Lets files be dropped anywhere on the page, and gives the latest ones. */
export function useDroppedFiles(): File[] {
  useEffect(() => {
    const over = (event: DragEvent) => {
      if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
    };
    const drop = (event: DragEvent) => {
      over(event);
      if (event.defaultPrevented) void droppedFiles(event.dataTransfer!).then(offer);
    };
    addEventListener("dragover", over);
    addEventListener("drop", drop);
    return () => {
      removeEventListener("dragover", over);
      removeEventListener("drop", drop);
    };
  }, []);
  return wholeNumber(currentRoute().params.upload) === batch ? offered : [];
}

function Picker({ label }: { label: string }) {
  return (
    <label class="button primary">
      {label}
      <input type="file" multiple onChange={(event) => offer([...event.currentTarget.files!])} />
    </label>
  );
}

function Options({ params }: { params: Params }) {
  const flag = (name: string, label: string) => (
    <label class="field">
      <input
        type="checkbox"
        checked={params[name] === "true"}
        onChange={(event) => go(amended({ [name]: event.currentTarget.checked ? "true" : null }))}
      />
      {label}
    </label>
  );
  const text = (name: string, label: string, example: string) => (
    <label class="field">
      <span>{label}</span>
      <input
        key={params[name]}
        size={12}
        placeholder={`e.g. ${example}`}
        defaultValue={params[name]}
        onChange={(event) => go(amended({ [name]: event.currentTarget.value.trim() || null }))}
      />
    </label>
  );
  return (
    <div class="buttons">
      <Choice
        label="Target"
        value={params.target ?? ""}
        options={TARGETS}
        onChoose={(target) => go(amended({ target: target || null }))}
      />
      {text("budget", "Budget", "512KiB")}
      {text("in_place", "In-place ops", "ADD,MUL")}
      {flag("strict", "Warnings fail")}
      {flag("inclusive_ends", "CSV ends are inclusive")}
    </div>
  );
}

function Checked({ file, params }: { file: File; params: Params }) {
  const limit = useSession().service.max_body_bytes;
  const [sent, setSent] = useState(0);
  const options = JSON.stringify(optionsIn(params));
  const origin = useMemo((): Origin => {
    const report: Origin["report"] = (format, more, signal) => {
      const lists = Object.entries<string>(JSON.parse(options)).map(([name, text]) => [
        name,
        text.split(/\s*,\s*/),
      ]);
      const query = { ...Object.fromEntries(lists), ...more, format, source: file.name };
      const onUpload = format === "page" ? setSent : undefined;
      return request("check", { method: "POST", body: file, query, signal, onUpload });
    };
    return { report, input: async () => file };
  }, [file, options]);
  const plan = useLoad(origin, async (signal) => {
    if (file.size === 0) {
      const advice = "Check that the step that should have written it has succeeded.";
      throw new ApiError(400, `The file is empty. ${advice}`);
    }
    if (file.size > limit) {
      const advice = "Compress it with gzip or zstd, or use memreuse check --format html.";
      throw new ApiError(413, `The service takes files of up to ${size(limit)}. ${advice}`);
    }
    setSent(0);
    return readPlan(await origin.report("page", {}, signal));
  });
  if (plan.error) return <Failure error={plan.error} retry={plan.reload} />;
  if (plan.value)
    return <RunView report={plan.value.report} plan={plan} params={params} origin={origin} />;
  return (
    <div class="upload">
      <Loading
        what={
          sent < 1
            ? `Uploading, ${size(Math.round(sent * file.size))} of ${size(file.size)}`
            : "Checking"
        }
      />
      <progress aria-label="Upload" value={sent} />
    </div>
  );
}

function Inputs({ inputs, params }: { inputs: File[]; params: Params }) {
  const { input_formats: formats } = useSession().service;
  const file: File | undefined = inputs[wholeNumber(params.file) ?? 0];
  useTitle(file?.name ?? "Check a file");
  if (!file) {
    return (
      <div class="card drop">
        <h1>Drop a memory plan here</h1>
        <p>It is checked and shown, and nothing is stored.</p>
        <Picker label="Choose files" />
        <ul class="notes">
          {formats.map(({ name, summary }) => (
            <li key={name}>{summary}</li>
          ))}
        </ul>
        <p class="muted">For XLA, drop the dump's folder, or all the files of one module.</p>
        <p class="muted">For TFLite Micro, choose a target to count all that its arena holds.</p>
        <Options params={params} />
      </div>
    );
  }
  const choose = (chosen: string) =>
    go(link(["check"], { ...optionsIn(params), upload: params.upload, file: chosen }));
  const names = inputs.map(({ name }, index) => [String(index), name] as const);
  return (
    <>
      <div class="heading">
        <h1>{file.name}</h1>
        {inputs.length > 1 && (
          <Choice label="File" value={params.file ?? "0"} options={names} onChoose={choose} />
        )}
        <span class="spring" />
        <Options params={params} />
        <Picker key={params.upload} label="Check another" />
      </div>
      <Checked file={file} params={params} />
    </>
  );
}

/** Asks for a token first, so that no file is uploaded only to be refused. */
export function CheckPage(props: { inputs: File[]; params: Params }) {
  const signedOut = isSignedOut(useSession().service);
  return signedOut ? (
    <SignIn why="Checking a file needs a token, of any project." />
  ) : (
    <Inputs {...props} />
  );
}

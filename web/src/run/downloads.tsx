// The input and every export. They are fetched, not linked, because a link cannot carry the token.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Query } from "../api/client";
import { useAction } from "../api/load";
import { useSession } from "../shell/session";
import { Choice, Scroller } from "../shell/widgets";

/** Where more about a plan comes from: a stored run, or a file that is posted again. */
export interface Origin {
  report: (name: string, query: Query, signal?: AbortSignal) => Promise<ArrayBuffer>;
  input: () => Promise<File>;
}

function save(file: File) {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function Download(props: { file: () => Promise<File>; children: ComponentChildren }) {
  const action = useAction();
  return (
    <>
      <button disabled={action.busy} onClick={() => action.run(() => props.file().then(save))}>
        {action.busy ? <i class="spinner" /> : <span aria-hidden="true">↓</span>} {props.children}
      </button>
      {action.error && (
        <span class="bad" role="alert">
          {action.error.message}
        </span>
      )}
    </>
  );
}

const PLANS = [
  ["", "the submitted plan"],
  ["best-fit", "MindSpore's best-fit plan"],
] as const;

export function Downloads({ origin, movable }: { origin: Origin; movable: boolean }) {
  const { reports } = useSession().service;
  const [planner, setPlanner] = useState("");
  const [kernels, setKernels] = useState("");
  const buttons = (use: string, query: Query) => (
    <div class="buttons">
      {reports
        .filter((format) => format.use === use)
        .map(({ name, file_name }) => (
          <Download
            key={name}
            file={async () => new File([await origin.report(name, query)], file_name)}
          >
            {name}
          </Download>
        ))}
    </div>
  );
  return (
    <Scroller label="Downloads" class="padded">
      <h2>Input</h2>
      <div class="buttons">
        <Download file={origin.input}>The file, as uploaded</Download>
      </div>
      <h2>Report</h2>
      {buttons("check", {})}
      <h2>Exports</h2>
      <p class="muted">MindSpore's reports, and a trace that Perfetto opens.</p>
      <div class="buttons">
        {movable && <Choice label="Of" value={planner} options={PLANS} onChoose={setPlanner} />}
        <label class="field">
          <span>Kernels</span>
          <input
            size={14}
            placeholder="all, or FIRST:END"
            value={kernels}
            onInput={(event) => setKernels(event.currentTarget.value)}
          />
        </label>
      </div>
      {buttons("export", { planner: planner || null, kernels: kernels.trim() || null })}
    </Scroller>
  );
}

// The input and every export. They are fetched, not linked, because a link cannot carry the token.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { requestFile, type Query } from "../api/client";
import { useAction } from "../api/load";
import { useSession } from "../shell/session";
import { Choice, Scroller } from "../shell/widgets";

/** Where more about a plan comes from: a stored run, or a file that is posted again. */
export interface Origin {
  report: (name: string, query: Query, signal?: AbortSignal) => Promise<File>;
  input: () => Promise<File>;
  /** It made the plan, since the input has none. */
  planner?: string;
}

export const storedOrigin = (run: number): Origin => ({
  report: (name, query, signal) => requestFile(`runs/${run}/reports/${name}`, { query, signal }),
  input: () => requestFile(`runs/${run}/input`),
});

function save(file: File) {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

interface DownloadProps {
  file: () => Promise<File>;
  /** Said in place of saving a file that holds nothing. */
  ifEmpty?: string;
  children: ComponentChildren;
}

export function Download({ file, ifEmpty, children }: DownloadProps) {
  const action = useAction();
  const [empty, setEmpty] = useState(false);
  const download = async () => {
    setEmpty(false);
    const fetched = await file();
    if (ifEmpty && fetched.size === 0) setEmpty(true);
    else save(fetched);
  };
  return (
    <>
      <button disabled={action.busy} onClick={() => action.run(download)}>
        {action.busy ? <i class="spinner" /> : <span aria-hidden="true">↓</span>} {children}
      </button>
      {action.error && (
        <span class="bad" role="alert">
          {action.error.message}
        </span>
      )}
      {empty && (
        <span class="empty-export warn" role="status">
          Nothing was saved, since {children} is empty. {ifEmpty}
        </span>
      )}
    </>
  );
}

function whyEmpty(name: string, hasKernels: boolean): string {
  if (!hasKernels) return "It goes kernel by kernel, and this input has no kernels.";
  if (name !== "new-membuf") return "It has nothing to say of these kernels.";
  return "It lists the kernels whose outputs grow the arena, and in this plan none of these does.";
}

interface Props {
  origin: Origin;
  movable: boolean;
  hasKernels: boolean;
}

export function Downloads({ origin, movable, hasKernels }: Props) {
  const { reports } = useSession().service;
  const [planner, setPlanner] = useState("");
  const [kernels, setKernels] = useState("");
  const plans = [
    ["", origin.planner ? `a plan by ${origin.planner}` : "the submitted plan"],
    ["best-fit", "MindSpore's best-fit plan"],
  ] as const;
  // With other choices, what a button last said no longer holds.
  const buttons = (use: string, query: Query) => (
    <div class="buttons" key={JSON.stringify(query)}>
      {reports
        .filter((format) => format.use === use)
        .map(({ name }) => (
          <Download
            key={name}
            file={() => origin.report(name, query)}
            ifEmpty={whyEmpty(name, hasKernels)}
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
        {movable && <Choice label="Of" value={planner} options={plans} onChoose={setPlanner} />}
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
      {buttons("export", { ...(planner && { planner }), kernels: kernels.trim() || null })}
    </Scroller>
  );
}

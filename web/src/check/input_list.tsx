// Several inputs: the verdict on them all, as the command counts it, and a row for each.
import { useState } from "preact/hooks";
import type { ApiError } from "../api/client";
import { useLoad } from "../api/load";
import type { Report } from "../api/report";
import type { Params } from "../run/selection";
import { doubtsOfWhole, findingCounts, toneOf } from "../run/verdict";
import { counted, grouped, sentence } from "../shell/format";
import { link, wholeNumber } from "../shell/route";
import { Failure } from "../shell/states";
import { Badge, Scroller, Size, useReveal, type Tone } from "../shell/widgets";
import { CheckedInput } from "./checked_input";
import type { Found, Input } from "./inputs";
import { optionsIn } from "./options";
import { check, type Terms } from "./upload";

const REQUESTS_AT_ONCE = 3;

const NO_INPUT = "the folder holds no plan, model or XLA dump";

/** The worst first. */
const STATES = ["failed", "unreadable", "no plan", "passed"] as const;

interface Outcome {
  /** Its place among the inputs; past their end for a folder that has none. */
  index: number;
  path: string;
  state: (typeof STATES)[number];
  tone: Tone;
  remark: string;
  bytes?: number;
}

function judged(report: Report, planner?: string): Omit<Outcome, "index" | "path"> {
  const remarks = [
    planner && `Planned here by ${planner}`,
    findingCounts(report),
    ...doubtsOfWhole(report).slice(0, 1),
  ];
  return {
    state: planner ? "no plan" : report.verdict === "fail" ? "failed" : "passed",
    tone: toneOf(report, planner),
    remark: remarks.filter(Boolean).join(": "),
    bytes: report.arenas.reduce((sum, arena) => sum + arena.size, 0),
  };
}

const unreadable = (why: string) =>
  ({ state: "unreadable", tone: "bad", remark: sentence(why) }) as const;

/** Nothing for a file that is other data. Rejects only if the trouble is not the input's. */
async function outcomeOf(input: Input, terms: Terms, signal: AbortSignal) {
  const query = { skip_other_data: input.may_be_other_data ? "true" : null };
  try {
    const [answer, { planner }] = await check({ ...terms, input }, { query, signal });
    return judged(JSON.parse(await answer.text()), planner);
  } catch (error) {
    const { status, code, message } = error as ApiError;
    if (status !== 400 && status !== 413) throw error;
    return code === "other-data" ? undefined : unreadable(message);
  }
}

const TONES: Tone[] = ["bad", "warn", "good"];

const rank = ({ state, tone }: Outcome) =>
  STATES.indexOf(state) * TONES.length + TONES.indexOf(tone);

const worstFirst = (a: Outcome, b: Outcome) =>
  rank(a) - rank(b) || (b.bytes ?? 0) - (a.bytes ?? 0) || a.index - b.index;

function useOutcomes({ inputs, folders }: Found, terms: Terms) {
  const [done, setDone] = useState(0);
  const loaded = useLoad(terms, async (signal) => {
    const outcomes: Outcome[] = [];
    const waiting = inputs.entries();
    const work = async () => {
      for (const [index, input] of waiting) {
        const outcome = await outcomeOf(input, terms, signal);
        if (outcome) outcomes.push({ ...outcome, index, path: input.path });
        setDone((count) => count + 1);
      }
    };
    setDone(0);
    await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, work));
    const barren = folders
      .filter((folder) => !outcomes.some(({ path }) => path.startsWith(`${folder}/`)))
      .map((path, at) => ({ ...unreadable(NO_INPUT), index: inputs.length + at, path }));
    return [...outcomes, ...barren].sort(worstFirst);
  });
  return { ...loaded, done };
}

const HEADLINES = {
  failed: "✕ Fail",
  unreadable: "✕ Not all read",
  "no plan": "Not all planned",
  passed: "✓ Pass",
};

// A browser lists a folder without its links, and gives no sign of them. The command reads them.
const LINKS = "Symbolic links in a folder are not seen";

function Tally({ outcomes, found }: { outcomes: Outcome[]; found: Found }) {
  const count = (state: Outcome["state"]) => outcomes.filter((one) => one.state === state).length;
  const [worst] = outcomes;
  const tallies = [
    ...(["passed", "failed", "unreadable"] as const).map((is) => `${grouped(count(is))} ${is}`),
    ...(count("no plan") > 0 ? [`${grouped(count("no plan"))} without a plan`] : []),
  ];
  const used = outcomes.flatMap(({ index }) => found.inputs[index]?.files ?? []);
  const unused = found.fileCount - used.length;
  return (
    <div class={`verdict ${worst.tone}`}>
      <strong>{HEADLINES[worst.state]}</strong>
      <span class="tallies">
        {counted(outcomes.length, "input")}:
        {tallies.map((tally, at) => [at > 0 ? ", " : " ", <span key={tally}>{tally}</span>])}
      </span>
      {unused > 0 && <span class="muted">{counted(unused, "other file")} left out</span>}
      {found.folders.length > 0 && <span class="muted">{LINKS}</span>}
    </div>
  );
}

function Row({ outcome, current, params }: { outcome: Outcome; current: boolean; params: Params }) {
  const { index, path, state, tone, remark, bytes } = outcome;
  const ref = useReveal<HTMLLIElement>(current);
  const href = link(["check"], { ...optionsIn(params), upload: params.upload, file: index });
  return (
    <li ref={current ? ref : null} class={current ? "current" : ""}>
      <span>
        <Badge tone={tone}>{state}</Badge>
      </span>
      <a class="name" href={href} aria-current={current}>
        {path}
      </a>
      <span class="remark" title={remark}>
        {remark}
      </span>
      <span>{bytes !== undefined && <Size bytes={bytes} />}</span>
    </li>
  );
}

/** Nothing is shown of any input until all are checked, so that no pass is seen before a failure. */
export function InputList(props: { found: Found; terms: Terms; params: Params }) {
  const { found, terms, params } = props;
  const { inputs } = found;
  const { value: outcomes, error, reload, done } = useOutcomes(found, terms);
  if (error) return <Failure error={error} retry={reload} />;
  if (!outcomes) {
    return (
      <div class="upload">
        <p class="state" role="status">
          <i class="spinner" /> Checked {grouped(done)} of {counted(inputs.length, "input")}…
        </p>
        <progress aria-label="Inputs checked" value={done} max={inputs.length} />
      </div>
    );
  }
  const chosen = outcomes.find(({ index }) => index === wholeNumber(params.file)) ?? outcomes[0];
  return (
    <>
      <section class="card summary" aria-label="All inputs">
        <Tally outcomes={outcomes} found={found} />
        <div class="standing">
          <Scroller label="Inputs" class="inputs">
            <ul>
              {outcomes.map((one) => (
                <Row key={one.index} outcome={one} current={one === chosen} params={params} />
              ))}
            </ul>
          </Scroller>
        </div>
      </section>
      <h2 class="name chosen-input">{chosen.path}</h2>
      {chosen.state === "unreadable" ? (
        <Failure error={new Error(chosen.remark)} />
      ) : (
        <CheckedInput input={inputs[chosen.index]} terms={terms} params={params} />
      )}
    </>
  );
}

// An arena's size and lower bound by commit. Regressions and failures differ in shape, not only in
// colour, and the table below the chart has the same runs for the keyboard.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Regression, RunSummary } from "../api/service";
import { byteTicks, commitName, counted, dateTime, exactSize, size } from "../shell/format";
import { go, link } from "../shell/route";
import { arenaName, type Track } from "./arenas";
import { commitHref } from "./run_links";
import { concernOf } from "./status";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [300, 70, 16, 14, 30];
const CROSS = "M-4-4l8 8m0-8l-8 8";
const TRIANGLE = "M0-7l6.5 11h-13z";
const DIAMOND = "M0-5l5 5-5 5-5-5z";

/** By a regression's state, the most urgent first. */
const MARKS = [
  { state: "open", kind: "regressed", shape: TRIANGLE, name: "open regression" },
  { state: "accepted", kind: "accepted", shape: TRIANGLE, name: "accepted" },
  { state: "mended", kind: "mended", shape: DIAMOND, name: "mended" },
];

interface Props {
  /** Oldest first. */
  runs: RunSummary[];
  track: Track;
  /** Those that are blamed on `runs`. */
  regressions: Regression[];
  budget?: number;
}

function useWidth() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(800);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry.contentRect.width));
    observer.observe(ref.current!);
    return () => observer.disconnect();
  }, []);
  return { ref, width };
}

function Mark({ run, blamed }: { run: RunSummary; blamed: Regression[] }) {
  if (run.verdict === "fail") return <path class="failed" d={CROSS} />;
  const mark = MARKS.find(({ state }) => blamed.some((item) => item.state === state));
  return mark ? <path class={mark.kind} d={mark.shape} /> : <circle class="point" r={2.5} />;
}

/** A commit under the axis, which leads to its page. */
function Label({ run: { project, commit, id }, x }: { run: RunSummary; x: number }) {
  const open = (event: Event) => {
    event.stopPropagation();
    go(commit ? commitHref(project, commit) : link(["runs", id]));
  };
  return (
    <text class="commit" x={x} y={HEIGHT - 10} text-anchor="middle" onClick={open}>
      {commitName(commit, id).slice(0, 11)}
    </text>
  );
}

function Key({ limits }: { limits: { name: string; bytes: number }[] }) {
  const line = "M-9 0h18";
  const entries = [
    ["size", line, "arena size"],
    ["bound", line, "lower bound"],
    ...limits.map(({ name, bytes }) => [name, line, `${name} ${size(bytes)}`]),
    ...MARKS.map(({ kind, shape, name }) => [kind, shape, name]),
    ["failed", CROSS, "failed"],
  ];
  return (
    <div class="legend">
      {entries.map(([kind, shape, name]) => (
        <span key={kind}>
          <svg viewBox="-9 -8 18 14" width={18} height={14} aria-hidden="true">
            <path class={kind} d={shape} />
          </svg>{" "}
          {name}
        </span>
      ))}
    </div>
  );
}

interface ReadoutProps extends Pick<Props, "track"> {
  run: RunSummary;
  blamed: Regression[];
  x: number;
  width: number;
}

function Readout({ run, track, blamed, x, width }: ReadoutProps) {
  const own = track.byRun.get(run.id);
  const side = x < width / 2 ? { left: `${x + 12}px` } : { right: `${width - x + 12}px` };
  const verdict = run.verdict === "fail" ? `fails: ${run.rules.join(", ")}` : concernOf(run);
  return (
    <div class="tooltip" role="tooltip" style={{ top: "12px", ...side }}>
      <strong class="name">{commitName(run.commit, run.id)}</strong>{" "}
      {verdict ? <span class="bad">{verdict}</span> : "pass"}
      <div class="muted">{dateTime(run.time)}</div>
      {own && <div>size {exactSize(own.size)}</div>}
      {own && <div>lower bound {exactSize(own.lower_bound)}</div>}
      {blamed.map(({ message, state }) => (
        <div key={message}>
          <strong>{state}</strong>: {message}
        </div>
      ))}
    </div>
  );
}

/** What is drawn, and the bytes that the chart spans. */
function chartData({ runs, track, budget }: Props) {
  const points = runs.flatMap((run, index) => {
    const own = track.byRun.get(run.id);
    return own ? [{ ...own, run, index }] : [];
  });
  const values = points.flatMap((point) => [point.size, point.lower_bound]);
  const limits = Object.entries({ budget, capacity: points.at(-1)?.capacity ?? undefined }).flatMap(
    ([name, bytes]) => (bytes === undefined ? [] : [{ name, bytes }]),
  );
  // A limit far above would flatten the lines; the key still gives it.
  const near = limits.filter(({ bytes }) => bytes <= 1.5 * Math.max(...values));
  const shown = [...values, ...near.map(({ bytes }) => bytes)];
  const [least, most] = shown.length > 0 ? [Math.min(...shown), Math.max(...shown)] : [0, 0];
  const margin = Math.max((most - least) * 0.1, most * 0.005, 1);
  return { points, limits, near, low: Math.max(0, least - margin), high: most + margin };
}

export function SeriesChart(props: Props) {
  const { runs, track, regressions } = props;
  const { ref, width } = useWidth();
  const [hovered, setHovered] = useState(-1);
  const { points, limits, near, low, high } = chartData(props);
  const pitch = (width - LEFT - RIGHT) / runs.length;
  const x = (index: number) => LEFT + (index + 0.5) * pitch;
  const y = (bytes: number) => TOP + ((high - bytes) / (high - low)) * (HEIGHT - TOP - BOTTOM);
  const passing = points.filter(({ run }) => run.verdict === "pass");
  const line = (field: "size" | "lower_bound") =>
    passing.map((p) => `${x(p.index)},${y(p[field])}`).join(" ");
  const across = (bytes: number) => `M${LEFT} ${y(bytes)}H${width - RIGHT}`;
  const indexAt = (event: MouseEvent) =>
    Math.floor((event.clientX - ref.current!.getBoundingClientRect().left - LEFT) / pitch);
  const blamed = (run: RunSummary) => regressions.filter((item) => item.run === run.id);
  const blamedHere = (run: RunSummary) =>
    blamed(run).filter(({ arena }) => arena === track.byRun.get(run.id)?.id);
  const open = (event: MouseEvent) => {
    const run = runs[indexAt(event)];
    if (run)
      go(
        link(["runs", run.id], {
          arena: run.arenas.length > 1 ? track.byRun.get(run.id)?.id : null,
        }),
      );
  };
  const labelEvery = Math.ceil(80 / pitch);
  return (
    <div class="chart" ref={ref}>
      <svg
        class="plot"
        height={HEIGHT}
        role="img"
        aria-label={`Size of arena ${arenaName(track)} over ${counted(runs.length, "run")}`}
        onPointerMove={(event) => setHovered(indexAt(event))}
        onPointerLeave={() => setHovered(-1)}
        onClick={open}
      >
        {byteTicks(low, high, 8).map(({ value, label }) => (
          <g key={value}>
            <path class="grid" d={across(value)} />
            <text x={LEFT - 6} y={y(value) + 4} text-anchor="end">
              {label}
            </text>
          </g>
        ))}
        {runs.map(
          (run, index) =>
            index % labelEvery === 0 &&
            x(index) < width - 30 && <Label key={run.id} run={run} x={x(index)} />,
        )}
        {runs[hovered] && <path class="cursor" d={`M${x(hovered)} ${TOP}V${HEIGHT - BOTTOM}`} />}
        {near.map(({ name, bytes }) => (
          <path key={name} class={name} d={across(bytes)} />
        ))}
        <polyline class="bound" points={line("lower_bound")} />
        <polyline class="size" points={line("size")} />
        {points.map(({ run, index, size: bytes }) => (
          <g key={run.id} transform={`translate(${x(index)} ${y(bytes)})`}>
            <Mark run={run} blamed={blamedHere(run)} />
          </g>
        ))}
      </svg>
      {runs[hovered] && (
        <Readout
          run={runs[hovered]}
          track={track}
          blamed={blamed(runs[hovered])}
          x={x(hovered)}
          width={width}
        />
      )}
      <Key limits={limits} />
    </div>
  );
}

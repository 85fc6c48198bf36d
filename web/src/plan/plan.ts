// A checked plan, from the `page` report (checker/reports/page). Tensors and kernels are row
// numbers, and a kernel's number is its step. Every range is half-open.
import type { ArenaReport, Diff, Report } from "../api/report";
import { Columns, startOf, type ColumnIndex, type Numbers } from "./columns";

/** The rectangles of one arena's map: a storage needs `size` bytes at `offset` in those steps. */
export interface Boxes {
  tensor: Numbers;
  first: Numbers;
  end: Numbers;
  offset: Numbers;
  size: Numbers;
}

/** From each step until the next, so many bytes are live. */
export interface Curve {
  step: Numbers;
  bytes: Numbers;
}

export interface Arena extends ArenaReport {
  index: number;
  /** What the runtime allocates, if that is more than `size`. */
  runtimeBytes?: number;
  boxes: Boxes;
  curve: Curve;
}

interface Header {
  version: string;
  report: Report;
  diff?: Diff;
  /** What `diff` is from. */
  baseline?: string;
  columns: ColumnIndex;
}

/** Gives each arena's rows of a table, in which the arenas follow one another. */
function byArena<Name extends string>(columns: Columns, table: string, names: Name[]) {
  const ends = columns.numbers(`${table}.ends`);
  const whole = names.map((name) => [name, columns.numbers(`${table}.${name}`)] as const);
  return (index: number) =>
    Object.fromEntries(
      whole.map(([name, rows]) => [name, rows.subarray(startOf(ends, index), ends[index])]),
    ) as Record<Name, Numbers>;
}

function readArenas(columns: Columns, report: Report): Arena[] {
  const boxesOf = byArena(columns, "box", ["tensor", "first", "end", "offset", "size"]);
  const curveOf = byArena(columns, "curve", ["step", "bytes"]);
  return report.arenas.map((arena, index) => {
    const allocated = index === 0 ? (report.runtime?.arena_bytes ?? 0) : 0;
    const runtimeBytes = allocated > arena.size ? allocated : undefined;
    return { ...arena, index, runtimeBytes, boxes: boxesOf(index), curve: curveOf(index) };
  });
}

export function readPlan(buffer: ArrayBuffer) {
  const headerLength = Number(new DataView(buffer).getBigUint64(0, true));
  const headerText = new TextDecoder().decode(new Uint8Array(buffer, 8, headerLength));
  const { columns: index, ...header }: Header = JSON.parse(headerText);
  const columns = new Columns(buffer, 8 + headerLength, index);
  return {
    ...header,
    arenas: readArenas(columns, header.report),
    tensors: columns.table("tensor", {
      id: "texts",
      attrs: "texts",
      shape: "labels",
      kind: "labels",
      layout: "labels",
      location: "labels",
      scope: "labels",
      size: "numbers",
      // The bytes between the rows of a strided alias.
      gaps: "numbers",
      offset: "numbers",
      first: "numbers",
      end: "numbers",
      // What an alias directly takes its bytes or its address from.
      bases: "lists",
      // These three hold a row number plus one, and 0 for none. `root` is an alias's storage.
      arena: "numbers",
      root: "numbers",
      producer: "numbers",
    }),
    kernels: columns.table("kernel", {
      id: "texts",
      attrs: "texts",
      op: "labels",
      stream: "labels",
      location: "labels",
      scope: "labels",
      inputs: "lists",
      outputs: "lists",
      workspaces: "lists",
      // The first and the last kernel of its fused group, if it has one.
      fused: "lists",
    }),
    /** Syncs and, in a plan with a race, the data edges that order two streams. */
    waits: columns.table("wait", { from: "numbers", to: "numbers", synced: "numbers" }),
  };
}

export type Plan = ReturnType<typeof readPlan>;

export const isKernel = (plan: Plan, step: number) => step >= 0 && step < plan.kernels.id.length;

/** The tensor whose boxes hold this one's bytes. */
export function storageOf(plan: Plan, tensor: number): number {
  return plan.tensors.root[tensor] > 0 ? plan.tensors.root[tensor] - 1 : tensor;
}

/** The index of the last point at or before `step`, or -1. */
export function pointAt(curve: Curve, step: number): number {
  let low = 0;
  let high = curve.step.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (curve.step[middle] <= step) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export const liveBytesAt = (curve: Curve, step: number) => curve.bytes[pointAt(curve, step)] ?? 0;

/** The most that is live in the steps [first, end). */
export function mostLive(curve: Curve, first: number, end: number): number {
  const { step, bytes } = curve;
  let most = liveBytesAt(curve, first);
  for (let point = pointAt(curve, first) + 1; point < step.length && step[point] < end; point++) {
    if (bytes[point] > most) most = bytes[point];
  }
  return most;
}

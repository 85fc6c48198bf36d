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
  source: string;
  report: Report;
  diff?: Diff;
  columns: ColumnIndex;
}

function readArena(columns: Columns, report: Report, index: number): Arena {
  const part = (table: string, name: string) => {
    const ends = columns.numbers(`${table}.ends`);
    return columns.numbers(`${table}.${name}`).subarray(startOf(ends, index), ends[index]);
  };
  const boxes = {
    tensor: part("box", "tensor"),
    first: part("box", "first"),
    end: part("box", "end"),
    offset: part("box", "offset"),
    size: part("box", "size"),
  };
  const curve = { step: part("curve", "step"), bytes: part("curve", "bytes") };
  const arena = report.arenas[index];
  const allocated = index === 0 ? (report.runtime?.arena_bytes ?? 0) : 0;
  const runtimeBytes = allocated > arena.size ? allocated : undefined;
  return { ...arena, index, runtimeBytes, boxes, curve };
}

export function readPlan(buffer: ArrayBuffer) {
  const headerLength = Number(new DataView(buffer).getBigUint64(0, true));
  const headerText = new TextDecoder().decode(new Uint8Array(buffer, 8, headerLength));
  const { columns: index, ...header }: Header = JSON.parse(headerText);
  const columns = new Columns(buffer, 8 + headerLength, index);
  return {
    ...header,
    arenas: header.report.arenas.map((_, at) => readArena(columns, header.report, at)),
    tensors: {
      id: columns.texts("tensor.id"),
      attrs: columns.texts("tensor.attrs"),
      shape: columns.labels("tensor.shape"),
      kind: columns.labels("tensor.kind"),
      size: columns.numbers("tensor.size"),
      offset: columns.numbers("tensor.offset"),
      first: columns.numbers("tensor.first"),
      end: columns.numbers("tensor.end"),
      // These three hold a row number plus one, and 0 for none. `root` is an alias's storage.
      arena: columns.numbers("tensor.arena"),
      root: columns.numbers("tensor.root"),
      producer: columns.numbers("tensor.producer"),
    },
    kernels: {
      id: columns.texts("kernel.id"),
      attrs: columns.texts("kernel.attrs"),
      op: columns.labels("kernel.op"),
      stream: columns.labels("kernel.stream"),
      inputs: columns.lists("kernel.inputs"),
      outputs: columns.lists("kernel.outputs"),
      workspaces: columns.lists("kernel.workspaces"),
    },
    /** Syncs and, in a plan with a race, the data edges that order two streams. */
    waits: { from: columns.numbers("wait.from"), to: columns.numbers("wait.to") },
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

/** 1 for each tensor whose id, or whose producer's id or op, contains `text`. */
export function searchTensors(plan: Plan, text: string): Uint8Array {
  const found = plan.tensors.id.containing(text);
  const kernels = searchKernels(plan, text);
  const { producer } = plan.tensors;
  for (let tensor = 0; tensor < found.length; tensor++) {
    if (producer[tensor] > 0 && kernels[producer[tensor] - 1]) found[tensor] = 1;
  }
  return found;
}

/** 1 for each kernel whose id or op contains `text`. */
export function searchKernels(plan: Plan, text: string): Uint8Array {
  const found = plan.kernels.id.containing(text);
  const ops = plan.kernels.op.names.containing(text);
  for (let kernel = 0; kernel < found.length; kernel++) {
    found[kernel] |= ops[plan.kernels.op.codes[kernel]];
  }
  return found;
}

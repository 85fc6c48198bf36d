// Where on the map a tensor or a finding is.
import type { Finding } from "../api/report";
import { storageOf, type Arena, type Boxes, type Plan } from "../plan/plan";
import { shortened } from "../shell/format";
import type { Marks, Outline } from "./scene";
import { around, framed, span, type View } from "./view";

const MOST_OUTLINES = 200;

export const boxArea = (
  { first, end, offset, size }: Boxes,
  box: number,
): View => ({
  x: [first[box], end[box]],
  y: [offset[box], offset[box] + size[box]],
});

/** A storage's boxes, or an alias's window on them. None if it is elsewhere or never live. */
export function areasOf(plan: Plan, arena: Arena, tensor: number): View[] {
  const { tensors } = plan;
  if (tensor < 0 || tensors.arena[tensor] !== arena.index + 1) return [];
  const storage = storageOf(plan, tensor);
  if (storage !== tensor) {
    const timed =
      tensors.first[tensor] < tensors.end[tensor] ? tensor : storage;
    const low = tensors.offset[tensor];
    return [
      {
        x: [tensors.first[timed], tensors.end[timed]],
        y: [low, low + tensors.size[tensor] + tensors.gaps[tensor]],
      },
    ];
  }
  const areas: View[] = [];
  const owners = arena.boxes.tensor;
  for (let box = owners.indexOf(tensor); owners[box] === tensor; box++) {
    if (areas.push(boxArea(arena.boxes, box)) === MOST_OUTLINES) break;
  }
  return areas;
}

export const isClash = (finding: Finding) =>
  finding.rule === "overlap" || finding.rule === "race";

function faultArea({ steps, bytes }: Finding): View | null {
  if (!steps || !bytes) return null;
  // In a loop, the use that is harmed may be listed before the write.
  const first = Math.min(steps[0], steps[1] - 1);
  return { x: [first, Math.max(steps[0] + 1, steps[1])], y: bytes };
}

export function faultsIn(plan: Plan, arena: Arena): View[] {
  return plan.report.findings
    .filter(
      (finding) => finding.severity === "error" && finding.arena === arena.id,
    )
    .flatMap((finding) => faultArea(finding) ?? []);
}

export interface Highlight extends Omit<Marks, "faults"> {
  /** What to zoom to, if anything. */
  focus: View | null;
}

export function highlightFinding(
  plan: Plan,
  arena: Arena,
  finding: Finding,
): Highlight {
  const clash = isClash(finding);
  const outlines = finding.tensors.slice(0, 8).flatMap((storage, index) => {
    // Where an alias is what needs the harmed storage, only its window matters.
    const name = (index === 1 && clash && finding.via) || storage;
    const [areas, own] = [name, storage].map((id) =>
      areasOf(plan, arena, plan.tensors.id.indexOf(id)),
    );
    const style = !clash ? "selected" : index === 0 ? "writer" : "harmed";
    const label =
      (!clash ? "" : index === 0 ? "written: " : "harmed: ") +
      shortened(name, 40);
    return (areas.length > 0 ? areas : own).map((area, at): Outline => ({
      area,
      style,
      label: at === 0 ? label : undefined,
    }));
  });
  const steps = finding.kernels
    .slice(0, 2)
    .map((name) => ({
      step: plan.kernels.id.indexOf(name),
      label: shortened(name, 28),
    }))
    .filter(
      ({ step }, index, all) =>
        step >= 0 && (index === 0 || step !== all[0].step),
    );

  const fault = finding.arena === arena.id ? faultArea(finding) : null;
  if (outlines.length === 0)
    return { outlines, steps, focus: fault && framed(fault) };
  const all = outlines.map(({ area }) => area).reduce(around);
  if (!fault) return { outlines, steps, focus: framed(all) };
  // Both tensors whole, unless the clash would then be too small to see.
  const near = (axis: "x" | "y"): View["x"] => {
    const reach = 8 * span(fault[axis]);
    const [low, high] = around(all, fault)[axis];
    return [
      Math.max(low, fault[axis][0] - reach),
      Math.min(high, fault[axis][1] + reach),
    ];
  };
  return { outlines, steps, focus: framed({ x: near("x"), y: near("y") }) };
}

/** Zooms only along an axis on which the tensor would be hard to find within `bounds`. */
export function highlightTensor(
  plan: Plan,
  arena: Arena,
  tensor: number,
  bounds: View,
): Highlight {
  const areas = areasOf(plan, arena, tensor);
  const outlines = areas.map((area): Outline => ({ area, style: "selected" }));
  if (areas.length === 0) return { outlines, steps: [], focus: null };
  const all = areas.reduce(around);
  const near = (axis: "x" | "y"): View["x"] => {
    const length = span(all[axis]);
    if (length * 60 > span(bounds[axis])) return bounds[axis];
    return [all[axis][0] - 6 * length, all[axis][1] + 6 * length];
  };
  return { outlines, steps: [], focus: { x: near("x"), y: near("y") } };
}

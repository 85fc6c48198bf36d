// The part of a map that is on screen: steps along x, addresses along y.
import type { Range } from "../api/report";
import type { Arena } from "../plan/plan";

export interface View {
  x: Range;
  y: Range;
}

export const span = ([low, high]: Range) => high - low;
export const hull = (a: Range, b: Range): Range => [Math.min(a[0], b[0]), Math.max(a[1], b[1])];
export const around = (a: View, b: View): View => ({ x: hull(a.x, b.x), y: hull(a.y, b.y) });
export const sameView = (a: View, b: View) => formatView(a) === formatView(b);

// Two steps or bytes, or as close as floating point still tells pixels apart at that distance.
const leastSpan = (bounds: Range) => Math.max(2, Math.max(-bounds[0], bounds[1]) * 2 ** -42);

/** `range` moved, and if need be resized, to lie inside `bounds`. */
export function confined(range: Range, bounds: Range): Range {
  const length = Math.max(span(range), leastSpan(bounds));
  if (length >= span(bounds) * (1 - 1e-9)) return bounds;
  const low = range[0] - (length - span(range)) / 2;
  const start = Math.max(bounds[0], Math.min(low, bounds[1] - length));
  return [start, start + length];
}

/** Magnified by `factor`; the point at the share `anchor` of its length stays where it is. */
export function zoomed(range: Range, factor: number, anchor: number, bounds: Range): Range {
  const length = Math.max(span(range) / factor, leastSpan(bounds));
  const low = range[0] + anchor * (span(range) - length);
  return confined([low, low + length], bounds);
}

export function panned(range: Range, share: number, bounds: Range): Range {
  const distance = share * span(range);
  return confined([range[0] + distance, range[1] + distance], bounds);
}

/** `target` with room around it. */
export function framed(target: View): View {
  const widened = (range: Range, least: number): Range => {
    const margin = Math.max(span(range) * 0.35, least);
    return [range[0] - margin, range[1] + margin];
  };
  return { x: widened(target.x, 2), y: widened(target.y, 4) };
}

/** Everything in an arena, and its limits if they are near enough not to dwarf it. */
export function boundsOf(arena: Arena): View {
  const { first, end, offset, size } = arena.boxes;
  let [left, right, top] = [first[0] ?? 0, end[0] ?? 1, Math.max(arena.size, 1)];
  for (let box = 0; box < first.length; box++) {
    if (first[box] < left) left = first[box];
    if (end[box] > right) right = end[box];
    if (offset[box] + size[box] > top) top = offset[box] + size[box];
  }
  const limits = [
    arena.capacity ?? 0,
    arena.budget ?? 0,
    arena.lower_bound,
    arena.runtimeBytes ?? 0,
  ];
  top = Math.max(top, ...limits.filter((limit) => limit <= top * 1.3));
  return { x: [left, right], y: [0, top * 1.09] };
}

export const formatView = (view: View) =>
  [...view.x, ...view.y].map((edge) => Math.round(edge * 1000) / 1000).join(",");

export function parseView(text: string | undefined): View | null {
  const edges = text?.split(",").map(Number) ?? [];
  if (edges.length !== 4 || !edges.every(Number.isFinite)) return null;
  const [left, right, low, high] = edges;
  return left < right && low < high ? { x: [left, right], y: [low, high] } : null;
}

/** `view`, or if `step` lies outside it, as much of the map with that step in the middle. */
export function withStep({ x, y }: View, step: number): View {
  if (x[0] < step + 1 && step < x[1]) return { x, y };
  return { x: [step + 0.5 - span(x) / 2, step + 0.5 + span(x) / 2], y };
}

/** A view that maps share. It changes at the rate of the pointer, so it is no component's state. */
export class Viewport {
  view: View;
  private readonly listeners = new Set<(byUser: boolean) => void>();

  constructor(readonly bounds: View) {
    this.view = bounds;
  }

  get whole(): boolean {
    return sameView(this.view, this.bounds);
  }

  show(view: View, byUser = true) {
    this.view = { x: confined(view.x, this.bounds.x), y: confined(view.y, this.bounds.y) };
    for (const listener of this.listeners) listener(byUser);
  }

  /** Anchors and distances are shares of the view, from its left and its bottom. */
  zoom(xFactor: number, yFactor: number, xAnchor = 0.5, yAnchor = 0.5) {
    const x = zoomed(this.view.x, xFactor, xAnchor, this.bounds.x);
    this.show({ x, y: zoomed(this.view.y, yFactor, yAnchor, this.bounds.y) });
  }

  pan(right: number, up: number) {
    const x = panned(this.view.x, right, this.bounds.x);
    this.show({ x, y: panned(this.view.y, up, this.bounds.y) });
  }

  /** Returns what ends the subscription. */
  subscribe(listener: (byUser: boolean) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

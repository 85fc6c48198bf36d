// Draws boxes into a pixel buffer. For a million of them this is some forty times faster than the
// canvas's fillRect, and it can stop at any box to let input through.
import type { Boxes } from "../plan/plan";
import { MATCH, PALETTE } from "./colouring";
import { span, type View } from "./view";

export interface RasterJob {
  boxes: Boxes;
  colours: Uint8Array;
  /** If set, the storages that are 0 here are drawn faintly. */
  matches: Uint8Array | null;
  view: View;
  width: number;
  height: number;
  /** Device pixels to a CSS pixel. */
  ratio: number;
}

/** A box with room for its name, cut to the picture. */
export interface Roomy {
  box: number;
  left: number;
  top: number;
  right: number;
  bottom: number;
}

const WORK_PER_SLICE = 600_000; // In pixels filled: about a millisecond.
const WORK_PER_BOX = 12;
const WORK_PER_ROW = 16;
const MOST_LABELS = 600;
/** In CSS pixels: the least width and height of a box that the search has found. */
export const MATCH_SIDE = 7;

function packed(colour: string, shade: number, alpha: number): number {
  const channel = (at: number) => parseInt(colour.slice(at, at + 2), 16) * shade;
  const bytes = Uint8ClampedArray.of(channel(1), channel(3), channel(5), alpha);
  return new Uint32Array(bytes.buffer)[0];
}

// Boxes too small for an edge are told from their neighbours by a slightly different shade.
const FILLS = [1, 0.93, 0.86, 0.97].map((shade) => PALETTE.map((hue) => packed(hue, shade, 255)));
const EDGES = PALETTE.map((hue) => packed(hue, 0.6, 255));
const MATCH_FILL = packed(MATCH, 1, 255);
const FAINT_FILL = packed("#8c929c", 1, 45);
const FAINT_EDGE = packed("#8c929c", 1, 90);

export class Raster {
  readonly pixels: Uint32Array<ArrayBuffer>;
  readonly roomy: Roomy[] = [];
  private next = 0;
  /** While there is a search, a first pass draws all that it has not found, so as to hide no match. */
  private faint: boolean;

  constructor(readonly job: RasterJob) {
    this.pixels = new Uint32Array(job.width * job.height);
    this.faint = job.matches !== null;
  }

  /** Draws some more boxes, and says whether all are drawn. */
  advance(): boolean {
    const { boxes, matches, view, width, height } = this.job;
    const { tensor, first, end, offset, size } = boxes;
    const [[x0, x1], [y0, y1]] = [view.x, view.y];
    const [xScale, yScale] = [width / span(view.x), height / span(view.y)];
    let box = this.next;
    for (let work = 0; box < first.length && work < WORK_PER_SLICE; box++, work += WORK_PER_BOX) {
      if (matches !== null && (matches[tensor[box]] === 0) !== this.faint) continue;
      const low = offset[box];
      const high = low + size[box];
      if (end[box] <= x0 || first[box] >= x1 || high <= y0 || low >= y1) continue;
      // However small a box is, it gets a pixel.
      const left = Math.min(Math.round(Math.max(0, first[box] - x0) * xScale), width - 1);
      const top = Math.min(Math.round(Math.max(0, y1 - high) * yScale), height - 1);
      const right = Math.max(Math.round((Math.min(end[box], x1) - x0) * xScale), left + 1);
      const bottom = Math.max(Math.round((y1 - Math.max(low, y0)) * yScale), top + 1);
      this.draw(box, left, top, right, bottom);
      work += (right - left + WORK_PER_ROW) * (bottom - top);
    }
    this.next = box;
    if (box < first.length || !this.faint) return box === first.length;
    this.faint = false;
    this.next = 0;
    return false;
  }

  private draw(box: number, left: number, top: number, right: number, bottom: number) {
    const { boxes, colours, matches, ratio } = this.job;
    const { faint } = this;
    const side = Math.min(right - left, bottom - top);
    if (matches !== null && !faint && side < MATCH_SIDE * ratio) {
      return this.drawSmallMatch(left, top, right, bottom);
    }
    if (side < 4 * ratio) {
      const shade = faint ? FAINT_FILL : FILLS[boxes.tensor[box] & 3][colours[box]];
      return this.fill(shade, left, top, right, bottom);
    }
    this.fill(faint ? FAINT_EDGE : EDGES[colours[box]], left, top, right, bottom);
    // A small box has edges on two sides only, or they would hide its colour.
    const rim = side < 12 * ratio ? 0 : 1;
    this.fill(
      faint ? FAINT_FILL : FILLS[0][colours[box]],
      left + 1,
      top + 1,
      right - rim,
      bottom - rim,
    );
    const hasRoom = right - left >= 30 * ratio && bottom - top >= 13 * ratio;
    if (hasRoom && !faint && this.roomy.length < MOST_LABELS) {
      this.roomy.push({ box, left, top, right, bottom });
    }
  }

  private drawSmallMatch(left: number, top: number, right: number, bottom: number) {
    const { width, height, ratio } = this.job;
    const dot = right - left === 1 && bottom - top === 1;
    // Where matches crowd, most of them are marked already.
    if (dot && this.pixels[top * width + left] === MATCH_FILL) return;
    const grown = (from: number, to: number, limit: number) => {
      const length = Math.min(limit, Math.max(to - from, Math.round(MATCH_SIDE * ratio)));
      const start = Math.max(0, Math.min((from + to - length) >> 1, limit - length));
      return [start, start + length];
    };
    const [[x0, x1], [y0, y1]] = [grown(left, right, width), grown(top, bottom, height)];
    this.fill(MATCH_FILL, x0, y0, x1, y1);
  }

  private fill(colour: number, left: number, top: number, right: number, bottom: number) {
    const { pixels } = this;
    const { width } = this.job;
    for (let row = top * width; row < bottom * width; row += width) {
      if (right - left > 24) pixels.fill(colour, row + left, row + right);
      else for (let at = row + left; at < row + right; at++) pixels[at] = colour;
    }
  }
}

/**
 * The topmost box at a point, else one within the slack of it, else -1. A scan of a million boxes
 * takes a few milliseconds, and spares the seconds that an index would take to build. With `among`,
 * only the storages that are 1 there count.
 */
export function boxAt(
  boxes: Boxes,
  step: number,
  address: number,
  slack: [number, number],
  among?: Uint8Array,
) {
  const { tensor, first, end, offset, size } = boxes;
  const [before, after] = [step - slack[0], step + slack[0]];
  let near = -1;
  for (let box = first.length - 1; box >= 0; box--) {
    if (first[box] > after || end[box] <= before || among?.[tensor[box]] === 0) continue;
    const height = address - offset[box];
    if (height < -slack[1] || height >= size[box] + slack[1]) continue;
    if (first[box] <= step && step < end[box] && height >= 0 && height < size[box]) return box;
    if (near < 0) near = box;
  }
  return near;
}

// All of a map but its boxes: axes, limits, the live-bytes curve and the marks.
import { mostLive, type Arena } from "../plan/plan";
import { byteTicks, shortened, size, stepTicks } from "../shell/format";
import { meet, type Frame, type Marks, type Outline, type Rect } from "./scene";

export const FONT = "11px system-ui, sans-serif";
const INKS = ["text", "muted", "line", "surface", "sunken", "accent", "bad", "warn"] as const;
export type Inks = Record<(typeof INKS)[number], string>;

/** The theme's colours, as the style sheet has them now. */
export function readInks(element: Element): Inks {
  const style = getComputedStyle(element);
  return Object.fromEntries(INKS.map((ink) => [ink, style.getPropertyValue(`--${ink}`)])) as Inks;
}

const edges = (rect: Rect) => [rect.left, rect.top, rect.width, rect.height] as const;

export class Overlay {
  private readonly tags: Rect[] = [];

  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly frame: Frame,
    private readonly inks: Inks,
  ) {
    context.font = FONT;
    context.textBaseline = "middle";
  }

  inside(rect: Rect, draw: () => void) {
    this.context.save();
    this.context.beginPath();
    this.context.rect(...edges(rect));
    this.context.clip();
    draw();
    this.context.restore();
  }

  drawAxes() {
    const { context, frame, inks } = this;
    const { map, curve, view } = frame;
    context.fillStyle = inks.sunken;
    context.fillRect(...edges(map));
    context.fillRect(...edges(curve));
    context.fillStyle = inks.muted;
    context.textAlign = "right";
    for (const { value, label } of byteTicks(...view.y, map.height / 36)) {
      context.fillText(label, map.left - 6, frame.y(value), map.left - 8);
      this.line(map.left - 3, frame.y(value), map.left + map.width, frame.y(value), inks.line);
    }
    const bottom = curve.top + curve.height;
    context.fillText("live", map.left - 6, curve.top + curve.height / 2 - 7);
    context.fillText("bytes", map.left - 6, curve.top + curve.height / 2 + 7);
    const titleEnd = map.left - 22;
    context.fillText("step", titleEnd, bottom + 13);
    context.textAlign = "center";
    const room = 36 + 8 * String(Math.round(view.x[1])).length;
    for (const { value, label } of stepTicks(view.x[0] - 0.5, view.x[1] - 0.5, map.width / room)) {
      const x = frame.x(value + 0.5);
      this.line(x, bottom, x, bottom + 4, inks.muted);
      const half = context.measureText(label).width / 2;
      if (x - half > titleEnd + 4 && x + half < frame.width)
        context.fillText(label, x, bottom + 13);
    }
    context.textAlign = "left";
  }

  /** Each pixel column shows the most that is live within it, so no spike is lost. */
  drawCurve(arena: Arena) {
    const { context, frame, inks } = this;
    const { left, top, width, height } = frame.curve;
    const y = (live: number) => top + height - (live / (arena.peak_live || 1)) * (height - 18);
    const path = new Path2D();
    path.moveTo(left - 1, top + height + 1);
    for (let x = left; x < left + width; x++) {
      const most = mostLive(arena.curve, frame.stepAt(x), frame.stepAt(x + 1));
      path.lineTo(x, y(most));
      path.lineTo(x + 1, y(most));
    }
    path.lineTo(left + width + 1, top + height + 1);
    this.inside(frame.curve, () => {
      context.strokeStyle = context.fillStyle = inks.accent;
      context.stroke(path);
      context.globalAlpha = 0.22;
      context.fill(path);
    });
    if (arena.peak.step === null) return;
    const x = frame.x(arena.peak.step + 0.5);
    if (x < left || x > left + width) return;
    this.line(x, frame.map.top, x, top + height, inks.text, [2, 3]);
    this.tag(`peak ${size(arena.peak_live)}`, x + 4, top + 1, inks.text, frame.curve);
  }

  drawLimits(arena: Arena) {
    const { frame, inks } = this;
    const tight = arena.size === arena.lower_bound;
    const total = arena.runtimeBytes === undefined ? "arena" : "tensors";
    const limits: [string, number | undefined, string, number[]][] = [
      [tight ? `${total} = lower bound` : total, arena.size, inks.text, []],
      ["arena to allocate", arena.runtimeBytes, inks.text, []],
      ["lower bound", tight ? undefined : arena.lower_bound, inks.accent, [6, 4]],
      ["capacity", arena.capacity, inks.bad, [10, 3]],
      ["budget", arena.budget, inks.warn, [10, 3]],
    ];
    // The arena to allocate may be off the map, and the room under a limit then looks free.
    const shortfall = (name: string, bytes: number) => {
      const missing = (arena.runtimeBytes ?? 0) - bytes;
      return ["capacity", "budget"].includes(name) && missing > 0
        ? `, ${size(missing)} too small`
        : "";
    };
    const right = frame.map.left + frame.map.width;
    const shown = limits.flatMap(([name, bytes, ink, dash]) =>
      bytes === undefined || bytes < frame.view.y[0] || bytes > frame.view.y[1]
        ? []
        : [
            {
              label: `${name} ${size(bytes)}${shortfall(name, bytes)}`,
              y: frame.y(bytes),
              ink,
              dash,
            },
          ],
    );
    // All lines come first, or a near one would strike out its neighbour's caption.
    for (const { y, ink, dash } of shown) this.line(frame.map.left, y, right, y, ink, dash);
    for (const { label, y, ink } of shown) this.tag(label, right, y - 17, ink, frame.map);
  }

  drawMarks({ outlines, faults, steps }: Marks) {
    const { context, frame, inks } = this;
    const { map, curve } = frame;
    const both = { ...map, height: curve.top + curve.height - map.top };
    const bands = steps.map(({ step }) => frame.rectOf({ x: [step, step + 1], y: [0, 0] }, 2));
    this.inside(both, () => {
      context.fillStyle = inks.text;
      context.globalAlpha = 0.12;
      for (const band of bands) context.fillRect(band.left, both.top, band.width, both.height);
    });
    this.inside(map, () => {
      this.hatch(faults.map((area) => frame.rectOf(area, 5)).filter((rect) => meet(rect, map)));
      for (const style of ["harmed", "writer", "selected"]) {
        for (const outline of outlines) if (outline.style === style) this.outline(outline);
      }
    });
    for (const { area, label, style } of outlines) {
      const rect = frame.rectOf(area, 6);
      if (!label || !meet(rect, map)) continue;
      const top = style === "harmed" ? rect.top + rect.height + 3 : rect.top - 19;
      this.tag(label, rect.left, top, this.inkOf(style), map);
    }
    bands.forEach((band, index) => {
      if (band.left + band.width < map.left || band.left > map.left + map.width) return;
      const top = curve.top + curve.height - 17 * (index + 1);
      this.tag(steps[index].label, band.left, top, inks.text, curve);
    });
  }

  outline({ area, style }: Outline) {
    const { context } = this;
    const rect = edges(this.frame.rectOf(area, 6));
    context.strokeStyle = this.inks.surface;
    context.lineWidth = 4.5;
    context.strokeRect(...rect);
    context.strokeStyle = this.inkOf(style);
    context.lineWidth = 2.5;
    context.setLineDash(style === "harmed" ? [7, 4] : []);
    context.strokeRect(...rect);
    context.setLineDash([]);
    context.lineWidth = 1;
  }

  private inkOf(style: Outline["style"]): string {
    return style === "writer" ? this.inks.bad : this.inks.text;
  }

  private hatch(rects: Rect[]) {
    if (rects.length === 0) return;
    const tile = new OffscreenCanvas(8, 8).getContext("2d")!;
    tile.strokeStyle = "#c4161c";
    tile.lineWidth = 1.5;
    tile.stroke(new Path2D("M-2 2 2-2M0 8 8 0M6 10l4-4"));
    const { context } = this;
    context.fillStyle = context.createPattern(tile.canvas, "repeat")!;
    context.strokeStyle = this.inks.bad;
    // A plan with everything at one offset would otherwise hatch the whole map a thousand times.
    let room = 8 * this.frame.map.width * this.frame.map.height;
    for (const rect of rects) {
      if ((room -= rect.width * rect.height) > 0) context.fillRect(...edges(rect));
      context.strokeRect(...edges(rect));
    }
  }

  private line(x0: number, y0: number, x1: number, y1: number, ink: string, dash: number[] = []) {
    const { context } = this;
    context.strokeStyle = ink;
    context.setLineDash(dash);
    context.beginPath();
    context.moveTo(Math.floor(x0) + 0.5, Math.floor(y0) + 0.5);
    context.lineTo(Math.floor(x1) + 0.5, Math.floor(y1) + 0.5);
    context.stroke();
    context.setLineDash([]);
  }

  /** A caption on a plate, kept within `limits` and clear of earlier ones. */
  private tag(text: string, left: number, top: number, ink: string, limits: Rect) {
    const { context } = this;
    const label = shortened(text, 64);
    const width = Math.min(context.measureText(label).width + 8, limits.width);
    const rect = {
      left: Math.max(limits.left, Math.min(left, limits.left + limits.width - width)),
      top: Math.max(limits.top, Math.min(top, limits.top + limits.height - 16)),
      width,
      height: 16,
    };
    for (let other; (other = this.tags.find((tag) => meet(tag, rect)));) {
      rect.left = other.left - width - 4;
    }
    if (rect.left < limits.left) return;
    this.tags.push(rect);
    context.fillStyle = this.inks.surface;
    context.globalAlpha = 0.92;
    context.fillRect(...edges(rect));
    context.globalAlpha = 1;
    context.fillStyle = ink;
    context.fillText(label, rect.left + 4, rect.top + 8.5, width - 8);
  }
}

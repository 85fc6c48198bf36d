import { expect, test } from "vitest";
import type { Arena } from "../plan/plan";
import { Overlay, type Inks } from "./overlay";
import { Frame } from "./scene";

/** An overlay of a map from step `first` on, and the lines and texts that it draws, in order. */
function recorded(first = 0) {
  const drawn: string[] = [];
  const calls: Record<string | symbol, unknown> = {
    measureText: (text: string) => ({ width: 6 * text.length }),
    stroke: () => drawn.push("line"),
    fillText: (text: string) => drawn.push(text),
  };
  const context = new Proxy({}, { get: (_, name) => calls[name] ?? (() => {}) });
  const frame = new Frame(800, 400, { x: [first, first + 3000], y: [0, 110] });
  const overlay = new Overlay(context as CanvasRenderingContext2D, frame, {} as Inks);
  return { overlay, drawn };
}

test("a step's number gives way to the axis's title", () => {
  const [short, long] = [recorded(0), recorded(500_000)];
  for (const { overlay } of [short, long]) overlay.drawAxes();
  const firstNumber = (drawn: string[]) =>
    drawn.slice(drawn.indexOf("step")).find((text) => /^\d/.test(text));
  expect([short.drawn, long.drawn].map(firstNumber)).toEqual(["0", "500,500"]);
});

test("no limit's line is drawn over another's caption", () => {
  const { overlay, drawn } = recorded();
  overlay.drawLimits({ size: 98, lower_bound: 98, budget: 100, capacity: 500 } as Arena);
  expect(drawn).toEqual(["line", "line", "arena = lower bound 98 B", "budget 100 B"]);
});

test("a size that leaves out the runtime's needs is not called the arena", () => {
  const { overlay, drawn } = recorded();
  overlay.drawLimits({ size: 40, lower_bound: 40, runtimeBytes: 100 } as Arena);
  expect(drawn.slice(2)).toEqual(["tensors = lower bound 40 B", "arena to allocate 100 B"]);
});

test("a budget above the tensors says when the runtime does not fit it", () => {
  const { overlay, drawn } = recorded();
  overlay.drawLimits({ size: 40, lower_bound: 40, budget: 64, runtimeBytes: 200 } as Arena);
  expect(drawn.at(-1)).toBe("budget 64 B, 136 B too small");
});

// One arena's map: address against step.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Range } from "../api/report";
import { isKernel, liveBytesAt } from "../plan/plan";
import { briefProvenance, provenanceAt } from "../plan/provenance";
import {
  arenaLabel,
  counted,
  exactSize,
  grouped,
  range,
  shortened,
  size,
} from "../shell/format";
import { onThemeChange } from "../shell/theme";
import { applyKey, attachGestures } from "./gestures";
import { boxArea } from "./marks";
import { Painter } from "./painter";
import { boxAt, MATCH_SIDE } from "./raster";
import { contains, type Frame, type Scene } from "./scene";
import { span, type Viewport } from "./view";

/** What is under the pointer. */
export interface Spot {
  x: number;
  y: number;
  step: number;
  box: number;
  onCurve: boolean;
}

function spotAt(scene: Scene, frame: Frame, x: number, y: number): Spot | null {
  const onCurve = contains(frame.curve, x, y);
  if (!onCurve && !contains(frame.map, x, y)) return null;
  const { map, view } = frame;
  const within = (pixels: number, among?: Uint8Array) => {
    const slack: Range = [
      (pixels * span(view.x)) / map.width,
      (pixels * span(view.y)) / map.height,
    ];
    return boxAt(
      scene.arena.boxes,
      frame.stepAt(x),
      frame.addressAt(y),
      slack,
      among,
    );
  };
  // A match is drawn larger than it is, and over its neighbours.
  const match =
    scene.matches && !onCurve ? within(MATCH_SIDE / 2, scene.matches) : -1;
  const box = onCurve || match >= 0 ? match : within(1);
  return { x, y, step: Math.floor(frame.stepAt(x)), box, onCurve };
}

function BoxFacts({
  scene: { plan, arena },
  box,
}: {
  scene: Scene;
  box: number;
}) {
  const { tensors, kernels } = plan;
  const tensor = arena.boxes.tensor[box];
  const producer = tensors.producer[tensor] - 1;
  const { x, y } = boxArea(arena.boxes, box);
  return (
    <>
      <strong class="name">{shortened(tensors.id.at(tensor), 160)}</strong>
      <div>
        {exactSize(tensors.size[tensor])} {tensors.shape.at(tensor)}{" "}
        {tensors.kind.at(tensor)}
      </div>
      {span(y) < tensors.size[tensor] && (
        <div>{size(span(y))} of it is kept here</div>
      )}
      {tensors.layout.at(tensor) && <div>{tensors.layout.at(tensor)}</div>}
      <div>
        bytes {range(...y)}, steps {range(...x)}
      </div>
      {producer >= 0 && (
        <div>
          from {shortened(kernels.id.at(producer), 60)}{" "}
          {kernels.op.at(producer)}
        </div>
      )}
      <div>
        {shortened(briefProvenance(provenanceAt(tensors, tensor)), 160)}
      </div>
    </>
  );
}

function Tooltip({
  scene,
  spot,
  frame,
}: {
  scene: Scene;
  spot: Spot;
  frame: Frame;
}) {
  const { plan, arena } = scene;
  const { x, y, step, box } = spot;
  const style = {
    ...(x < frame.width / 2
      ? { left: x + 14 }
      : { right: frame.width - x + 14 }),
    ...(y < frame.height / 2
      ? { top: y + 14 }
      : { bottom: frame.height - y + 14 }),
  };
  const pixels = Object.entries(style).map(([side, length]) => [
    side,
    `${length}px`,
  ]);
  return (
    <div class="tooltip" role="tooltip" style={Object.fromEntries(pixels)}>
      {box >= 0 && <BoxFacts scene={scene} box={box} />}
      <div class="muted">
        step {grouped(step)}
        {isKernel(plan, step) &&
          ` (${shortened(plan.kernels.id.at(step), 40)})`}
        : {size(liveBytesAt(arena.curve, step))} live
      </div>
      {box < 0 && isKernel(plan, step) && (
        <div class="muted">
          {shortened(briefProvenance(provenanceAt(plan.kernels, step)), 160)}
        </div>
      )}
    </div>
  );
}

interface Props {
  scene: Scene;
  viewport: Viewport;
  onPick: (spot: Spot) => void;
}

export function MemoryMap({ scene, viewport, onPick }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [painter, setPainter] = useState<Painter | null>(null);
  const [hover, setHover] = useState<{
    spot: Spot;
    arena: Scene["arena"];
  } | null>(null);
  const { arena } = scene;
  const spot = hover?.arena === arena ? hover.spot : null;

  useLayoutEffect(() => {
    const made = new Painter(canvas.current!, viewport);
    const resizing = new ResizeObserver(made.repaint);
    resizing.observe(canvas.current!);
    const endings = [
      () => resizing.disconnect(),
      () => made.stop(),
      onThemeChange(made.repaint),
      attachGestures(canvas.current!, viewport, () => made.frame),
      viewport.subscribe(() => {
        setHover(null);
        made.repaint();
      }),
    ];
    setPainter(made);
    return () => endings.forEach((end) => end());
  }, [viewport]);
  useLayoutEffect(() => painter?.show(scene), [painter, scene]);
  const box = spot?.box ?? -1;
  useLayoutEffect(
    () => painter?.hover(box < 0 ? null : boxArea(arena.boxes, box)),
    [painter, arena, box],
  );

  const spotOf = (event: MouseEvent) =>
    painter && spotAt(scene, painter.frame, event.offsetX, event.offsetY);
  return (
    <div class="map">
      <canvas
        ref={canvas}
        tabIndex={0}
        role="application"
        aria-busy="true"
        aria-label={
          `Memory map of arena ${arenaLabel(arena)}, ${counted(arena.boxes.tensor.length, "block")}. ` +
          "Arrow keys pan, plus and minus zoom, and 0 shows everything."
        }
        onKeyDown={(event) => applyKey(event, viewport)}
        onPointerMove={(event) => {
          const found = event.buttons === 0 && spotOf(event);
          setHover(found ? { spot: found, arena } : null);
        }}
        onPointerLeave={() => setHover(null)}
        onClick={(event) => {
          const found = spotOf(event);
          if (found) onPick(found);
        }}
      />
      {arena.boxes.tensor.length === 0 && (
        <p class="vacant">Nothing is ever live in this arena.</p>
      )}
      {spot && painter && (
        <Tooltip scene={scene} spot={spot} frame={painter.frame} />
      )}
    </div>
  );
}

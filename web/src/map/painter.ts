// Keeps a canvas showing a scene. Boxes are drawn a few milliseconds at a time, and until they are
// done the last picture stands in for them, stretched, so that input is never kept waiting.
import { FONT, Overlay, readInks } from "./overlay";
import { Raster, type RasterJob } from "./raster";
import { Frame, meet, type Rect, type Scene } from "./scene";
import { sameView, type View, type Viewport } from "./view";

const SLICE_MS = 14;
// With no picture yet there is nothing to point at, and each frame in between only delays it.
const FIRST_SLICE_MS = 100;

interface Picture {
  job: RasterJob;
  canvas: OffscreenCanvas;
}

const sameJob = (a: RasterJob, b: RasterJob) =>
  a.colours === b.colours &&
  a.matches === b.matches &&
  a.width === b.width &&
  a.height === b.height &&
  sameView(a.view, b.view);

/** As much of the end of `text` as fits: names tend to differ there. */
function fitted(context: OffscreenCanvasRenderingContext2D, text: string, room: number): string {
  const width = context.measureText(text).width;
  if (width <= room) return text;
  const length = Math.floor((text.length * room) / width) - 2;
  return length < 5 ? "" : `…${text.slice(-length)}`;
}

function finish({ job, pixels, roomy }: Raster, scene: Scene): Picture {
  const context = new OffscreenCanvas(job.width, job.height).getContext("2d")!;
  context.putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), job.width), 0, 0);
  context.scale(job.ratio, job.ratio);
  context.font = FONT;
  context.fillStyle = "#14181f";
  context.textBaseline = "middle";
  // From the top down, so that a name is left out where another box lies over it.
  const above: Rect[] = [];
  for (const { box, left, top, right, bottom } of roomy.reverse()) {
    const [x, y, width, height] = [left, top, right - left, bottom - top].map((n) => n / job.ratio);
    const name = fitted(context, scene.plan.tensors.id.at(job.boxes.tensor[box]), width - 7);
    const place = { left: x + 4, top: y + 2, width: context.measureText(name).width, height: 10 };
    if (!above.some((rect) => meet(rect, place))) {
      context.fillText(name, place.left, y + Math.min(height / 2 + 1, 10));
    }
    above.push({ left: x, top: y, width, height });
  }
  return { job, canvas: context.canvas };
}

export class Painter {
  private scene: Scene | null = null;
  private hovered: View | null = null;
  private picture: Picture | null = null;
  private raster: Raster | null = null;
  private request = 0;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly viewport: Viewport,
  ) {}

  get frame(): Frame {
    return new Frame(this.canvas.clientWidth, this.canvas.clientHeight, this.viewport.view);
  }

  show(scene: Scene) {
    if (scene.arena !== this.scene?.arena) this.picture = null;
    if (scene.colours !== this.scene?.colours) this.raster = null;
    this.scene = scene;
    this.repaint();
  }

  hover(area: View | null) {
    if (area === this.hovered) return;
    this.hovered = area;
    this.repaint();
  }

  readonly repaint = () => {
    this.canvas.ariaBusy = "true";
    this.request ||= requestAnimationFrame(() => {
      this.request = 0;
      if (this.scene && this.canvas.clientWidth > 0) this.paint(this.scene);
    });
  };

  stop() {
    cancelAnimationFrame(this.request);
  }

  private paint(scene: Scene) {
    const { canvas, frame } = this;
    const ratio = Math.min(devicePixelRatio, 2);
    const [width, height] = [frame.width, frame.height].map((side) => Math.round(side * ratio));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const upToDate = this.advance(scene, frame, ratio);

    const context = canvas.getContext("2d")!;
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, frame.width, frame.height);
    const overlay = new Overlay(context, frame, readInks(canvas));
    overlay.drawAxes();
    overlay.inside(frame.map, () => {
      if (this.picture) {
        const { x, y } = this.picture.job.view;
        const [left, top] = [frame.x(x[0]), frame.y(y[1])];
        context.imageSmoothingEnabled = false;
        context.drawImage(
          this.picture.canvas,
          left,
          top,
          frame.x(x[1]) - left,
          frame.y(y[0]) - top,
        );
      }
      if (this.hovered) overlay.outline({ area: this.hovered, style: "selected" });
    });
    overlay.drawCurve(scene.arena);
    overlay.drawLimits(scene.arena);
    overlay.drawMarks(scene.marks);
    if (upToDate) canvas.ariaBusy = "false";
    else this.repaint();
  }

  /** Works on the boxes for one slice, and says whether the picture is now the one wanted. */
  private advance(scene: Scene, frame: Frame, ratio: number): boolean {
    const job: RasterJob = {
      boxes: scene.arena.boxes,
      colours: scene.colours,
      matches: scene.matches,
      view: frame.view,
      width: Math.max(1, Math.round(frame.map.width * ratio)),
      height: Math.max(1, Math.round(frame.map.height * ratio)),
      ratio,
    };
    if (this.picture && sameJob(this.picture.job, job)) {
      this.raster = null;
      return true;
    }
    // A picture under way is finished even if the view has moved on, or a long drag would get none.
    const raster = (this.raster ??= new Raster(job));
    const deadline = performance.now() + (this.picture ? SLICE_MS : FIRST_SLICE_MS);
    while (!raster.advance()) if (performance.now() > deadline) return false;
    this.picture = finish(raster, scene);
    this.raster = null;
    return sameJob(raster.job, job);
  }
}

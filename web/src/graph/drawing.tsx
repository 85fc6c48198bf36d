// A small graph as SVG. Each box that leads somewhere is a link, so the keyboard reaches it.
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { shortened } from "../shell/format";
import { Scroller } from "../shell/widgets";
import { place } from "./layout";

export interface Box {
  key: string;
  class: string;
  /** A name, and smaller lines under it. */
  lines: string[];
  /** All of it in words, for a tooltip and a screen reader. */
  title: string;
  href?: string;
}

export interface Arrow {
  from: string;
  to: string;
  class: string;
  caption?: string;
  title: string;
}

// Text is stretched to these widths, so that the layout holds in any font.
const [NAME_LETTER, SMALL_LETTER, LINE] = [6.9, 6.1, 13];
const MOST_LETTERS = 20;
const LEAST_SCALE = 0.8;

const widthOf = (text: string, line: number) => text.length * (line ? SMALL_LETTER : NAME_LETTER);

function arrange(boxes: Box[], arrows: Arrow[]) {
  const sized = boxes.map((box) => {
    const lines = box.lines.map((text) => shortened(text, MOST_LETTERS));
    const width = Math.max(24, ...lines.map(widthOf)) + 16;
    return { ...box, lines, width, height: lines.length * LINE + 8 };
  });
  const links = arrows.map(({ from, to, caption }) => ({
    from,
    to,
    caption: caption ? { width: widthOf(caption, 1) + 6, height: LINE } : undefined,
  }));
  return { sized, ...place(sized, links) };
}

/** Scrolls the drawing, and not the page, to the middle of what is marked. */
function centre(svg: SVGSVGElement) {
  const scroller = svg.closest(".scroller")!;
  const marked = [...svg.querySelectorAll(".selected, .faulty")];
  if (marked.length === 0) return;
  const rects = marked.map((box) => box.getBoundingClientRect());
  const view = scroller.getBoundingClientRect();
  const offset = (low: "left" | "top", high: "right" | "bottom") => {
    const [from, to] = [rects.map((rect) => rect[low]), rects.map((rect) => rect[high])];
    return (Math.min(...from) + Math.max(...to) - view[low] - view[high]) / 2;
  };
  scroller.scrollBy(offset("left", "right"), offset("top", "bottom"));
}

export function Drawing(props: { label: string; boxes: Box[]; arrows: Arrow[] }) {
  const { label, boxes, arrows } = props;
  const ref = useRef<SVGSVGElement>(null);
  // Links change with every zoom of the map; the layout only with what is drawn.
  const shape = JSON.stringify([boxes.map((box) => [box.key, box.class, box.lines]), arrows]);
  // eslint-disable-next-line react-hooks/exhaustive-deps -- `shape` stands for both
  const { sized, centres, routes, width, height } = useMemo(() => arrange(boxes, arrows), [shape]);
  useLayoutEffect(() => centre(ref.current!), [shape]);
  return (
    <Scroller label={label} class="drawing">
      <svg
        ref={ref}
        viewBox={`0 0 ${width} ${height}`}
        style={{
          minWidth: `${width * LEAST_SCALE}px`,
          minHeight: `${height * LEAST_SCALE}px`,
          maxWidth: `${width}px`,
          maxHeight: `${height}px`,
        }}
      >
        {["plain", "fault"].map((id) => (
          <marker
            key={id}
            id={`${id}-head`}
            refX={7}
            refY={3.5}
            markerWidth={8}
            markerHeight={7}
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0 0l8 3.5L0 7z" />
          </marker>
        ))}
        {arrows.map((arrow, at) => (
          <g key={`${arrow.from} ${arrow.to}`} class={`arrow ${arrow.class}`} role="img">
            <title>{arrow.title}</title>
            <path d={routes[at].path} />
            {arrow.caption && (
              <text x={routes[at].caption.x} y={routes[at].caption.y}>
                {arrow.caption}
              </text>
            )}
          </g>
        ))}
        {sized.map(({ key, lines, width, height }, at) => {
          const { href, title } = boxes[at];
          const [left, top] = [centres[at].x - width / 2, centres[at].y - height / 2];
          const Tag = href === undefined ? "g" : "a";
          return (
            <Tag
              key={key}
              href={href}
              class={`box ${boxes[at].class}`}
              role={href ? undefined : "img"}
            >
              <title>{title}</title>
              <rect x={left} y={top} width={width} height={height} />
              {lines.map((text, line) => (
                <text
                  key={line}
                  x={centres[at].x}
                  y={top + 4 + (line + 0.5) * LINE}
                  textLength={widthOf(text, line)}
                  lengthAdjust="spacingAndGlyphs"
                >
                  {text}
                </text>
              ))}
            </Tag>
          );
        })}
      </svg>
    </Scroller>
  );
}

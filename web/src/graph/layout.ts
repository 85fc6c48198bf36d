// Places boxes and the edges between them, from the top down.
import { Graph, layout, type Point } from "@dagrejs/dagre";

export interface Extent {
  width: number;
  height: number;
}

interface Link {
  from: string;
  to: string;
  /** The room that its caption needs. */
  caption?: Extent;
}

export interface Placement extends Extent {
  /** The centre of each box. */
  centres: Point[];
  /** For each link: its path, and the centre of its caption. */
  routes: { path: string; caption: Point }[];
}

/** A smooth line through the ends, bent towards the points in between. */
function curve(points: Point[]): string {
  const at = ({ x, y }: Point) => `${x.toFixed(1)} ${y.toFixed(1)}`;
  const bends = points.slice(1, -1).map((point, index, inner) => {
    const next = points[index + 2];
    const last = index === inner.length - 1;
    const end = last ? next : { x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 };
    return `Q${at(point)} ${at(end)}`;
  });
  return `M${at(points[0])}${bends.join("") || `L${at(points[1])}`}`;
}

export function place(boxes: ({ key: string } & Extent)[], links: Link[]): Placement {
  const graph = new Graph();
  graph.setGraph({ nodesep: 10, edgesep: 12, ranksep: 22, marginx: 8, marginy: 8 });
  for (const { key, width, height } of boxes) graph.setNode(key, { width, height });
  for (const { from, to, caption } of links) graph.setEdge(from, to, { ...caption, labelpos: "c" });
  layout(graph);
  const { width, height } = graph.graph();
  return {
    width,
    height,
    centres: boxes.map(({ key }) => graph.node(key)),
    routes: links.map(({ from, to }) => {
      const edge = graph.edge(from, to);
      return { path: curve(edge.points), caption: edge };
    }),
  };
}

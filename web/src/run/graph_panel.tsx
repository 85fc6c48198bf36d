// The graph around the selected tensor, or else the selected finding or kernel.
import { useMemo } from "preact/hooks";
import { Drawing, type Arrow, type Box } from "../graph/drawing";
import { neighbourhoodOf } from "../graph/neighbourhood";
import type { GraphEdge, GraphNode, Relation } from "../graph/neighbourhood";
import { isKernel, type Plan } from "../plan/plan";
import { provenanceAt, provenanceText, withoutFolders } from "../plan/provenance";
import { counted, size } from "../shell/format";
import { Empty } from "../shell/states";
import { readersHref, stepHref, stepName, tensorHref, type Selection } from "./selection";

const ONE_OF: Record<Relation, string> = {
  inputs: "input",
  outputs: "output",
  producers: "producer",
  readers: "reader",
  bases: "base",
  aliases: "alias",
};

const EDGES: Record<GraphEdge["kind"], { caption?: string; words: string }> = {
  reads: { words: "is read by" },
  writes: { words: "makes" },
  alias: { caption: "alias", words: "has the alias" },
  sync: { caption: "sync", words: "has a sync to" },
  missing: { caption: "missing sync", words: "lacks a sync to" },
  clash: { caption: "overwrites", words: "overwrites" },
  more: { words: "leads to" },
};

function boxOf(plan: Plan, node: GraphNode): Box {
  const { tensors, kernels } = plan;
  const { key, type, row } = node;
  if (node.type === "more") {
    const { count, relation } = node;
    const text = counted(count, `more ${ONE_OF[relation]}`, `more ${relation}`);
    const href = relation === "readers" ? readersHref(tensors.id.at(row)) : undefined;
    // Two lines, so that a long count is not cut short.
    return { key, class: type, lines: text.split(/ (?=\S+$)/), title: text, href };
  }
  const isTensor = type === "tensor";
  const name = isTensor ? tensors.id.at(row) || '""' : stepName(plan, row);
  const notes = isTensor
    ? [size(tensors.size[row]), tensors.kind.at(row).replace("intermediate", "")]
    : [kernels.op.at(row), kernels.stream.names.length > 1 && `stream ${kernels.stream.at(row)}`];
  const note = notes.filter(Boolean).join(", ");
  const source = provenanceAt(isTensor ? tensors : kernels, row);
  // A tensor's location is mostly its producer's, which stands right above it.
  const location = isTensor ? "" : withoutFolders(source.location);
  return {
    key,
    class: `${type} ${node.mark ?? ""}`,
    lines: [name, note, location].filter(Boolean),
    title: [`${type} ${name}`, note, provenanceText(source)].filter(Boolean).join(", "),
    href: isTensor ? tensorHref(tensors.id.at(row)) : stepHref(row),
  };
}

export function GraphPanel({ plan, tensor, finding, step }: Selection) {
  const graph = useMemo(() => {
    if (tensor >= 0) return neighbourhoodOf(plan, { tensor });
    if (finding) return neighbourhoodOf(plan, { finding });
    return step !== null && isKernel(plan, step) ? neighbourhoodOf(plan, { kernel: step }) : null;
  }, [plan, tensor, finding, step]);
  if (!graph)
    return <Empty>Select a tensor, a kernel or a finding to see the graph around it.</Empty>;
  if (graph.nodes.length === 0) return <Empty>This finding names no tensor or kernel.</Empty>;

  const boxes = graph.nodes.map((node) => boxOf(plan, node));
  const names = new Map(
    boxes.map(({ key, lines, title }, at) => [
      key,
      graph.nodes[at].type === "more" ? title : lines[0],
    ]),
  );
  const arrows = graph.edges.map(({ from, to, kind }): Arrow => {
    const { caption, words } = EDGES[kind];
    return {
      from,
      to,
      class: kind,
      caption,
      title: `${names.get(from)} ${words} ${names.get(to)}`,
    };
  });
  return (
    <>
      {tensor < 0 && finding && <p class="graph-subject">{finding.message}</p>}
      <Drawing label="Graph" boxes={boxes} arrows={arrows} />
    </>
  );
}

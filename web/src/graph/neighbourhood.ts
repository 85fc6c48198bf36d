// The few tensors and kernels around a selection, and the edges among them. However large the plan,
// this takes a few scans of its columns and gives a few dozen nodes.
import type { Finding } from "../api/report";
import { isClash } from "../map/marks";
import type { Lists } from "../plan/columns";
import { storageOf, type Plan } from "../plan/plan";

export type Relation = "inputs" | "outputs" | "producers" | "readers" | "bases" | "aliases";

export type GraphNode = { key: string } & (
  | { type: "tensor" | "kernel"; row: number; mark?: "selected" | "faulty" }
  /** Stands for `count` of the `relation` of `row` that are left out. */
  | { type: "more"; row: number; relation: Relation; count: number }
);

export interface GraphEdge {
  from: string;
  to: string;
  kind: "reads" | "writes" | "alias" | "sync" | "missing" | "clash" | "more";
}

export interface Neighbourhood {
  nodes: GraphNode[];
  edges: GraphEdge[];
}

/** What the graph is drawn around. */
export type Subject = { tensor: number } | { kernel: number } | { finding: Finding };

const MOST_PARTIES = 3;
const MOST_FAULTS = 2;
const UPSTREAM: Relation[] = ["inputs", "producers", "bases"];

const tensorKey = (row: number) => `t${row}`;
const kernelKey = (row: number) => `k${row}`;
const ofKernel = (relation: Relation) => relation === "inputs" || relation === "outputs";
const givesKernels = (relation: Relation) => relation === "producers" || relation === "readers";

function related({ tensors, kernels }: Plan, row: number, relation: Relation): number[] {
  switch (relation) {
    case "inputs":
      return [...new Set(kernels.inputs.view(row))];
    case "outputs":
      return [...kernels.outputs.view(row), ...kernels.workspaces.view(row)];
    case "producers":
      return [...kernels.outputs.rowsWith(row), ...kernels.workspaces.rowsWith(row)];
    case "readers":
      return kernels.inputs.rowsWith(row);
    case "bases":
      return tensors.bases.at(row);
    case "aliases":
      return tensors.bases.rowsWith(row);
  }
}

class Builder {
  private readonly tensors = new Set<number>();
  private readonly kernels = new Set<number>();
  private readonly marks = new Map<string, "selected" | "faulty">();
  private readonly followed = new Map<string, { row: number; relation: Relation; all: number[] }>();
  private readonly faults: GraphEdge[] = [];

  constructor(private readonly plan: Plan) {}

  /**
   * Adds at most `most` of a row's relations, and gives them: the first ones and the last, since
   * the last reader is what keeps a tensor live. The rest become one node, which also takes a place.
   */
  private follow(row: number, relation: Relation, most: number): number[] {
    const all = related(this.plan, row, relation);
    this.followed.set(`${relation}${row}`, { row, relation, all });
    const shown = all.length <= most ? all : [...all.slice(0, most - 2), all.at(-1)!];
    for (const other of shown) (givesKernels(relation) ? this.kernels : this.tensors).add(other);
    return shown;
  }

  /** `most` is for each of its relations. Returns the kernels that make it. */
  private addTensor(tensor: number, most: number): number[] {
    this.tensors.add(tensor);
    const producers = this.follow(tensor, "producers", most);
    this.follow(tensor, "readers", most);
    const storage = storageOf(this.plan, tensor);
    if (this.follow(tensor, "bases", most).length > 0) {
      this.tensors.add(storage);
      this.follow(storage, "producers", 2);
      if (storage !== tensor) this.follow(storage, "aliases", 2);
    }
    for (const alias of this.follow(tensor, "aliases", most)) this.follow(alias, "readers", 2);
    return producers;
  }

  private addMissingSync({ witness }: Finding) {
    if (!witness) return;
    const steps = [witness.running, witness.starting].map((id) => this.plan.kernels.id.indexOf(id));
    if (steps.includes(-1)) return;
    for (const step of steps) this.kernels.add(step);
    this.faults.push({ from: kernelKey(steps[0]), to: kernelKey(steps[1]), kind: "missing" });
  }

  private addMissingSyncs(about: (finding: Finding) => boolean) {
    const found = this.plan.report.findings.filter((finding) => finding.witness && about(finding));
    for (const finding of found.slice(0, MOST_FAULTS)) this.addMissingSync(finding);
  }

  aroundTensor(tensor: number) {
    const name = this.plan.tensors.id.at(tensor);
    this.marks.set(tensorKey(tensor), "selected");
    const [producer] = this.addTensor(tensor, 4);
    if (producer !== undefined) this.follow(producer, "inputs", 3);
    this.addMissingSyncs(({ tensors, via }) => tensors.includes(name) || via === name);
  }

  aroundKernel(kernel: number) {
    const name = this.plan.kernels.id.at(kernel);
    this.kernels.add(kernel);
    this.marks.set(kernelKey(kernel), "selected");
    this.follow(kernel, "inputs", 4);
    this.follow(kernel, "outputs", 4);
    const { from, to, synced } = this.plan.waits;
    for (let at = 0, room = 4; at < from.length && room > 0; at++) {
      if (!synced[at] || (from[at] !== kernel && to[at] !== kernel)) continue;
      this.kernels.add(from[at]).add(to[at]);
      room--;
    }
    this.addMissingSyncs(({ kernels }) => kernels.includes(name));
  }

  aroundFinding(finding: Finding) {
    const rowsOf = (table: "tensors" | "kernels", names: string[]) =>
      names.map((name) => this.plan[table].id.indexOf(name)).filter((row) => row >= 0);
    const via = finding.via === undefined ? [] : [finding.via];
    const tensors = rowsOf("tensors", [...finding.tensors.slice(0, MOST_PARTIES), ...via]);
    for (const kernel of rowsOf("kernels", finding.kernels.slice(0, MOST_PARTIES))) {
      this.kernels.add(kernel);
      this.marks.set(kernelKey(kernel), "faulty");
    }
    for (const tensor of tensors) {
      this.addTensor(tensor, tensors.length > 1 ? 2 : 4);
      this.marks.set(tensorKey(tensor), "faulty");
    }
    if (isClash(finding) && tensors.length > 1) {
      this.faults.push({ from: tensorKey(tensors[0]), to: tensorKey(tensors[1]), kind: "clash" });
    }
    this.addMissingSync(finding);
  }

  private edgesWithin(): GraphEdge[] {
    const { tensors, kernels, waits } = this.plan;
    const edges: GraphEdge[] = [];
    for (const tensor of this.tensors) {
      const key = tensorKey(tensor);
      for (const kernel of this.kernels) {
        const lists = (column: Lists) => column.view(kernel).includes(tensor);
        if (lists(kernels.inputs)) edges.push({ from: key, to: kernelKey(kernel), kind: "reads" });
        if (lists(kernels.outputs) || lists(kernels.workspaces)) {
          edges.push({ from: kernelKey(kernel), to: key, kind: "writes" });
        }
      }
      // Where the aliases in between are left out, the edge comes from the storage.
      const bases = [...this.tensors].filter((base) => tensors.bases.view(tensor).includes(base));
      const storage = storageOf(this.plan, tensor);
      if (bases.length === 0 && storage !== tensor && this.tensors.has(storage))
        bases.push(storage);
      for (const base of bases) edges.push({ from: tensorKey(base), to: key, kind: "alias" });
    }
    waits.synced.forEach((synced, at) => {
      const [from, to] = [waits.from[at], waits.to[at]];
      if (synced && this.kernels.has(from) && this.kernels.has(to)) {
        edges.push({ from: kernelKey(from), to: kernelKey(to), kind: "sync" });
      }
    });
    return edges;
  }

  /** In the order of the steps, which is then also the keyboard's. */
  private nodes(): GraphNode[] {
    const node = (type: "tensor" | "kernel", row: number, key: string, time: number) => ({
      node: { type, row, key, mark: this.marks.get(key) },
      time,
    });
    const { producer } = this.plan.tensors;
    const madeAt = (row: number) => (producer[row] || producer[storageOf(this.plan, row)]) - 0.5;
    return [
      ...[...this.tensors].map((row) => node("tensor", row, tensorKey(row), madeAt(row))),
      ...[...this.kernels].map((row) => node("kernel", row, kernelKey(row), row)),
    ]
      .sort((a, b) => a.time - b.time || a.node.row - b.node.row)
      .map(({ node }) => node);
  }

  finish(): Neighbourhood {
    const nodes = this.nodes();
    const edges = [...this.edgesWithin(), ...this.faults];
    for (const [key, { row, relation, all }] of this.followed) {
      const shown = givesKernels(relation) ? this.kernels : this.tensors;
      const count = all.reduce((sum, other) => sum + Number(!shown.has(other)), 0);
      if (count === 0) continue;
      nodes.push({ type: "more", key, row, relation, count });
      const owner = ofKernel(relation) ? kernelKey(row) : tensorKey(row);
      const [from, to] = UPSTREAM.includes(relation) ? [key, owner] : [owner, key];
      edges.push({ from, to, kind: "more" });
    }
    // One edge for a pair: a fault, which comes later, takes the place of what else joins the two.
    const pairs = new Map(edges.map((edge) => [`${edge.from} ${edge.to}`, edge]));
    return { nodes, edges: [...pairs.values()].filter(({ from, to }) => from !== to) };
  }
}

export function neighbourhoodOf(plan: Plan, subject: Subject): Neighbourhood {
  const builder = new Builder(plan);
  if ("tensor" in subject) builder.aroundTensor(subject.tensor);
  else if ("kernel" in subject) builder.aroundKernel(subject.kernel);
  else builder.aroundFinding(subject.finding);
  return builder.finish();
}

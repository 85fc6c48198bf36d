// A project's history as a team's CI would upload it.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";

/** The id of the commit that a test calls `name`, and how the page shows it. */
export const sha = (name) => createHash("sha1").update(name).digest("hex");
export const short = (name) => sha(name).slice(0, 8);

/**
 * A plan with an arena for each entry of `sizes`, which tensor `NAME_buffer` fills. With `named`,
 * an arena's id is only its position, as for XLA's parameters.
 */
export function model(sizes, { named = false } = {}) {
  const names = Object.keys(sizes);
  const arenas = names.map((name, i) => (named ? { id: `parameter/${i}`, name } : { id: name }));
  const tensors = names.map((name) => ({
    id: `${name}_buffer`,
    size: sizes[name],
    location: { file: "model.py", line: 41 },
    scope: `encoder/${name}`,
  }));
  const outputs = tensors.map(({ id }) => id);
  return {
    version: 1,
    graph: { tensors, kernels: [{ id: "fill", op: "Fill", outputs }], outputs },
    plan: {
      arenas,
      placements: outputs.map((tensor, i) => ({ tensor, arena: arenas[i].id, offset: 0 })),
    },
  };
}

/** Adds a tensor over the first one, which breaks the rule `overlap`. */
export function broken(document) {
  const { graph, plan } = structuredClone(document);
  graph.tensors.push({ ...graph.tensors[0], id: "intruder", size: 16 });
  graph.outputs = graph.kernels[0].outputs = graph.tensors.map(({ id }) => id);
  plan.placements.push({ ...plan.placements[0], tensor: "intruder" });
  return { version: 1, graph, plan };
}

/** One line of commits. */
export class Branch {
  /** Nearest first. */
  ancestors = [];

  constructor(service, project, name = "main") {
    Object.assign(this, { service, project, name });
  }

  fork(name) {
    return Object.assign(new Branch(this.service, this.project, name), {
      ancestors: this.ancestors,
    });
  }

  /** Uploads `documents` by series, and gives their runs' ids by series. */
  async commit(name, documents, options = {}) {
    const ids = {};
    for (const [series, document] of Object.entries(documents)) {
      const place = { series, branch: this.name, commit: sha(name), ancestors: this.ancestors };
      const query = new URLSearchParams({ ...place, ...options }).toString().replaceAll("+", "%20");
      const url = `${this.service.url}/api/v1/projects/${this.project}/runs?${query}`;
      const answer = await fetch(url, { method: "POST", body: JSON.stringify(document) });
      const run = await answer.json();
      assert.equal(answer.status, 201, run.detail);
      ids[series] = run.id;
    }
    this.ancestors = [sha(name), ...this.ancestors];
    return ids;
  }
}

/** Types into a picker, and takes the first choice without waiting for the list. */
export async function pick(scope, label, text) {
  const box = scope.getByRole("combobox", { name: label, exact: true });
  await box.fill(text);
  await box.press("Enter");
}

/** The row of a table that has `text`. */
export const row = (page, text) => page.locator("tbody tr", { hasText: text });

/** An element's text on one line. */
export const words = async (locator) => (await locator.innerText()).replace(/\s+/g, " ").trim();

/** Waits until a table's body has exactly `count` rows. */
export const rowCount = (page, count) =>
  page.waitForFunction((n) => document.querySelectorAll("tbody tr").length === n, count);

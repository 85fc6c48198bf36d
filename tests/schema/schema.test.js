// Holds the JSON Schemas against the real reader and real reports.
import Ajv from "ajv/dist/2020.js";
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import test from "node:test";

const source = (name) => path.join(process.env.MEMREUSE_SOURCE_DIR, name);
const load = (file) => JSON.parse(fs.readFileSync(file, "utf8"));
const compile = (schema) =>
  new Ajv({ strict: true, strictRequired: false, allowUnionTypes: true }).compile(schema);

const documentSchema = load(source("schema/document.schema.json"));
const reportSchema = load(source("schema/report.schema.json"));
const isDocument = compile(documentSchema);
const safe = load(source("tests/data/document_v1.json"));

// With the keys that only importers write. Its one fault is the one that it states.
const everyKey = structuredClone(safe);
everyKey.graph.tensors.push({ id: "inner", size: 0, unchecked: true, uncounted: true });
everyKey.graph.fixed_addresses = "compile it again";
everyKey.graph.faults = [{ rule: "overlap", reason: "a reason", fix: "a fix", tensors: ["inner"] }];
for (const item of [everyKey.graph.tensors[0], everyKey.graph.kernels[0]]) {
  Object.assign(item, { location: { file: "model.py", line: 4, column: 2, attrs: {} }, scope: "a/b" });
}
everyKey.graph.tensors.push(
  { id: "padded", size: 64, external: true, over_read: 16, zeroed: [[48, 64]] },
  { id: "column", size: 16, view: { of: "padded", offset: 0, rows: 2, stride: 16 } },
  { id: "trailing", size: 8, external: true, may_overwrite: [{ of: "padded", lead: 4, attrs: {} }] },
);
everyKey.graph.kernels.push({ id: "fill", outputs: ["padded"] }, { id: "drain", inputs: ["column"], outputs: ["trailing"] });
everyKey.graph.regions.push({ loop: { first: "fill", last: "drain" }, optional: true, barrier: false });
everyKey.graph.syncs.push({ from: "drain", to: "fill", next_trip: true });
everyKey.plan.fused = [["fill", "drain"]];
everyKey.plan.arenas[0].name = "weights";
everyKey.plan.arenas[0].waste_excludes_padding = true;
everyKey.plan.runtime = {
  target: "tflm",
  version: "1",
  head_bytes: 16,
  tail_bytes: 16,
  arena_bytes: 32,
  complete: true,
};

const memreuse = (args, input) =>
  spawnSync(process.env.MEMREUSE_PROGRAM, args, { input, encoding: "utf8", maxBuffer: 1 << 28 });

/** Each value in `value`, itself included, with the keys that lead to it. */
function* walk(value, keys = []) {
  yield [keys, value];
  if (value === null || typeof value !== "object" || keys.at(-1) === "attrs") return;
  for (const [key, member] of Object.entries(value)) yield* walk(member, [...keys, key]);
}

const isObject = (value) => value?.constructor === Object;

/** `everyKey` with `value` at `keys`, or with nothing there if it is undefined. */
function changed(keys, value) {
  const document = structuredClone(everyKey);
  keys.slice(0, -1).reduce((parent, key) => parent[key], document)[keys.at(-1)] = value;
  const label = `/${keys.join("/")} = ${JSON.stringify(value)}`;
  return { label, document: JSON.parse(JSON.stringify(document)) };
}

/** Each variant, with whether the schema allows it and whether `memreuse check` reads it. */
function judge(variants) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "memreuse-"));
  const files = variants.map((_, index) => path.join(folder, `variant-${index}.json`));
  files.forEach((file, index) => fs.writeFileSync(file, JSON.stringify(variants[index].document)));
  const { stderr, status } = memreuse(["check", "--format", "json", ...files]);
  fs.rmSync(folder, { recursive: true });
  assert.ok([0, 1, 2].includes(status), stderr);
  return variants.map(({ label, document }, index) => ({
    label,
    allowed: isDocument(document),
    read: !stderr.includes(`error: ${files[index]}`),
  }));
}

const labels = (variants, test) => judge(variants).filter(test).map(({ label }) => label);

function jsonFiles(folder) {
  const names = fs.readdirSync(folder).filter((name) => /(?<!expected)\.json$/.test(name));
  return names.map((name) => path.join(folder, name));
}

const documents = [
  source("tests/data/document_v1.json"),
  ...jsonFiles(source("examples")),
  ...jsonFiles(source("tests/data/cases")),
];

test("the fixture has every key of the document schema, and each is read and written", () => {
  const used = new Set([...walk(everyKey)].map(([keys]) => keys.at(-1)));
  for (const [keys] of walk(documentSchema)) {
    if (keys.at(-2) === "properties") assert.ok(used.has(keys.at(-1)), keys.at(-1));
  }
  const { status, stdout, stderr } = memreuse(["check", "-"], JSON.stringify(safe));
  assert.equal(status, 0, stdout + stderr);
  assert.ok(isDocument(everyKey), JSON.stringify(isDocument.errors));
  const written = memreuse(["convert", "-"], JSON.stringify(everyKey)).stdout;
  const report = JSON.parse(memreuse(["check", "-", "--format", "json"], written).stdout);
  assert.equal(report.counts.overlap, 1);
  assert.deepEqual(report.runtime, everyKey.plan.runtime);
  assert.equal(report.fixed_addresses, everyKey.graph.fixed_addresses);
});

test("documents fit the schema, also as the program writes them", () => {
  for (const file of documents) {
    assert.ok(isDocument(load(file)), `${file}: ${JSON.stringify(isDocument.errors)}`);
  }
  const written = JSON.parse(memreuse(["convert", documents[0], "-o", "-"]).stdout);
  assert.ok(isDocument(written), JSON.stringify(isDocument.errors));
});

test("both refuse an unknown key, a wrong type and a bad number, wherever it is", () => {
  const variants = [];
  for (const [keys, value] of walk(everyKey)) {
    if (isObject(value) && keys.at(-1) !== "attrs") variants.push(changed([...keys, "colour"], 1));
    if (keys.length === 0) continue;
    const wrong = [null, true, 7, "text", [], {}].filter((v) => v?.constructor !== value.constructor);
    if (typeof value === "number") wrong.push(1.5, 2 ** 53, keys.includes("live") ? -(2 ** 53) : -1);
    if (["kind", "dtype", "rule"].includes(keys.at(-1)) || keys.at(-2) === "ordered_by") wrong.push("other");
    if (["alignment", "version"].includes(keys.at(-1))) wrong.push(0);
    // An entry of this list may be an id or an object, and only the reader knows the ids.
    if (keys.at(-2) === "may_overwrite" && isObject(value)) wrong.splice(wrong.indexOf("text"), 1);
    variants.push(...wrong.map((other) => changed(keys, other)));
  }
  assert.ok(variants.length > 1000);
  assert.deepEqual(labels(variants, ({ allowed, read }) => allowed || read), []);
});

test("both take attrs on every object, and every listed type", () => {
  const variants = [...walk(everyKey)]
    .filter(([keys, value]) => isObject(value) && keys.at(-1) !== "attrs")
    .map(([keys]) => changed([...keys, "attrs"], { any: [null, { thing: 1.5 }] }));
  for (const dtype of documentSchema.$defs.tensor.properties.dtype.enum) {
    variants.push(changed(["graph", "tensors", 0], { id: "x", kind: "input", shape: [], dtype }));
  }
  assert.deepEqual(labels(variants, ({ allowed, read }) => !allowed || !read), []);
});

test("the schema allows whatever the reader takes with a key left out or emptied", () => {
  const variants = [];
  for (const [keys, value] of walk(everyKey)) {
    if (keys.length > 0 && Number.isNaN(Number(keys.at(-1)))) variants.push(changed(keys));
    if (typeof value === "string") variants.push(changed(keys, ""));
    if (Array.isArray(value)) variants.push(changed(keys, []));
  }
  assert.deepEqual(labels(variants, ({ allowed, read }) => read && !allowed), []);
});

test("reports fit the schema, and have no key that it leaves out", () => {
  const closed = structuredClone(reportSchema);
  for (const [, node] of [...walk(closed)]) {
    if ([node.type].flat().includes("object")) node.additionalProperties ??= false;
  }
  const isReport = compile(closed);
  const planned = documents.filter((file) => load(file).plan?.placements);
  const { stdout } = memreuse(["check", "--format", "json", "--budget", "4KiB", ...planned]);
  const reports = stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.equal(reports.length, planned.length);
  for (const [index, report] of reports.entries()) {
    const pair = [planned.at(index - 1), planned[index]];
    report.diff = JSON.parse(memreuse(["diff", "--format", "json", ...pair]).stdout);
    assert.ok(isReport(report), JSON.stringify(isReport.errors));
  }
});

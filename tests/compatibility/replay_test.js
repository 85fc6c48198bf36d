// Repeats the steps recorded from each release, and holds the answers against that release's.
import assert from "node:assert/strict";
import { test } from "node:test";
import { differences } from "./answers.js";
import { CORRECTIONS } from "./corrections.js";
import { here, linesOf, runSession } from "./session.js";

const RELEASES = ["50d2852"];

async function replay(recording, options) {
  const recorded = linesOf(here(recording)).map((line) => JSON.parse(line));
  assert.notEqual(recorded.length, 0);
  const steps = recorded.map(({ step }) => step);
  const answers = await runSession(steps, options);
  const faults = recorded.flatMap(({ step, ...answer }, i) =>
    differences(answer, answers[i]).map((difference) => `${step}\n    ${difference}`),
  );
  const corrected = (CORRECTIONS[recording] ?? []).map(([step, change]) => `${step}\n    ${change}`);
  assert.deepEqual(faults, corrected);
}

for (const release of RELEASES) {
  test(`the command answers as ${release} did`, () => replay(`${release}/command.jsonl`));
  test(`the API answers as ${release} did`, () => replay(`${release}/api.jsonl`));
  test(`the database of ${release} opens whole`, () =>
    replay(`${release}/database.jsonl`, { from: here(`${release}/database`) }));
}

test("only additions are allowed", () => {
  const recorded = { size: 1, next: null, findings: [{ rule: "race" }], offers: ["-o"] };
  const agrees = (change) => differences(recorded, { ...recorded, ...change }).length === 0;
  assert.ok(agrees({ added: 1, findings: [{ rule: "race", added: 1 }], offers: ["-a", "-o"] }));
  for (const change of [
    { size: undefined },
    { size: 2 },
    { size: "1" },
    { next: undefined },
    { findings: [] },
    { findings: [{ rule: "race" }, { rule: "overlap" }] },
    { findings: [{}] },
    { offers: ["-a"] },
  ]) {
    assert.ok(!agrees(change), JSON.stringify(change));
  }
});

// As much of GitHub's runner as action.yml needs. It throws on what it does not know.
import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { parse } from "yaml";
import { bash, newFolder, read } from "./project.js";

// The expressions that it uses are JavaScript, but for the dashes in their names.
function expand(text, context) {
  return `${text}`.replace(/\$\{\{(.*?)\}\}/g, (_, expression) => {
    const code = expression.replace(
      /\b[a-z]+(\.[\w-]+)+/g,
      (path) => `(${path.replace(/\.([\w-]+)/g, '?.["$1"]')} ?? "")`,
    );
    return runInNewContext(code, { ...context, cancelled: () => false });
  });
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object ?? {}).map(([key, value]) => [key, change(value)]));

function useCache(step, { path, key }, caches) {
  if (step.uses.startsWith("actions/cache/save@")) {
    caches.set(key, newFolder());
    cpSync(path, caches.get(key), { recursive: true });
    return {};
  }
  assert.match(step.uses, /^actions\/cache\/restore@/);
  if (caches.has(key)) cpSync(caches.get(key), path, { recursive: true });
  return caches.has(key) ? { "cache-hit": "true" } : {};
}

/** Runs the action in `folder` on a fresh runner. `caches` is a Map that outlives the job. */
export async function runAction(folder, settings) {
  const { workspace, inputs, variables, event, token, caches, index = 0 } = settings;
  const action = parse(read(folder, "action.yml"));
  const temp = newFolder();
  const files = {};
  for (const name of ["OUTPUT", "PATH", "STEP_SUMMARY", "EVENT_PATH"]) {
    files[`GITHUB_${name}`] = join(temp, name);
    writeFileSync(join(temp, name), name === "EVENT_PATH" ? JSON.stringify(event) : "");
  }
  const context = {
    github: { token },
    runner: { temp },
    strategy: { "job-index": index },
    steps: {},
  };
  const expanded = (text) => expand(text ?? "", context);
  context.inputs = { ...mapValues(action.inputs, (input) => expanded(input.default)), ...inputs };
  const job = { status: 0, log: "" };

  async function runScript(step) {
    assert.doesNotMatch(step.run, /\$\{\{/, "an expression in a script could inject commands");
    writeFileSync(files.GITHUB_OUTPUT, "");
    const { status, log } = await bash(
      step.run,
      join(workspace, expanded(step["working-directory"])),
      {
        ...variables,
        ...files,
        ...mapValues(step.env, expanded),
        GITHUB_ACTION_PATH: folder,
        RUNNER_TEMP: temp,
        PATH: read(files.GITHUB_PATH).replaceAll("\n", ":") + process.env.PATH,
      },
    );
    job.status ||= status;
    job.log += log;
    const lines = [...read(files.GITHUB_OUTPUT).matchAll(/^(\w+)=(.*)$/gm)];
    return Object.fromEntries(lines.map((line) => line.slice(1)));
  }

  for (const step of action.runs.steps) {
    if (job.status !== 0 && !step.if?.includes("cancelled()")) continue;
    if (step.if && expanded(step.if) !== "true") continue;
    const outputs = step.uses
      ? useCache(step, mapValues(step.with, expanded), caches)
      : await runScript(step);
    context.steps[step.id] = { outputs };
  }
  const outputs = mapValues(action.outputs, ({ value }) => expanded(value));
  return { ...job, outputs, summary: read(files.GITHUB_STEP_SUMMARY) };
}

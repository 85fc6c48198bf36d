// Runs the commands of docs/tutorial.md in order, and compares their output with the page's.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

// The service takes any free port, and its address is put in place of this one.
const ADDRESS_IN_TEXT = "http://127.0.0.1:8080";

// Each "$ COMMAND" of the console blocks, with the lines below it.
function stepsOf(page) {
  const blocks = [...page.matchAll(/^```console\n(.*?)^```/gms)].map(([, block]) => block);
  return blocks
    .flatMap((block) => block.replaceAll("\\\n", "").split(/^\$ /m).slice(1))
    .map((step) => /^(?<command>[^\n]*)\n(?<output>.*)$/s.exec(step).groups);
}

// "..." matches the rest of a line, or any number of lines if it stands alone.
function patternOf(output) {
  const literal = output.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const lines = literal.replace(/^(\\\.){3}\n/gm, "(?:.*\n)*");
  return new RegExp(`^${lines.replaceAll("\\.\\.\\.", ".*")}$`);
}

const cwd = fileURLToPath(new URL("../../..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "memreuse-tutorial-"));
// Carries the folder and the exported variables from one command to the next.
const state = join(scratch, "state");
const env = {
  PATH: `${scratch}:${process.env.PATH}`,
  HOME: scratch,
  TMPDIR: scratch,
  MEMREUSE_PORT: "0",
};
writeFileSync(state, "");
writeFileSync(join(scratch, ".gitconfig"), "[user]\nname = test\nemail = test@example.com\n");
symlinkSync(resolve(process.env.MEMREUSE_PROGRAM), join(scratch, "memreuse"));

const bash = (script) => ["bash", ["--norc", "-c", `source "$0"\n${script}`, state]];

function run(command, previousStatus) {
  const script = `exec 2>&1; (exit ${previousStatus}); ${command}
    status=$?; { export -p; printf 'cd %q\\n' "$PWD"; } >"$0"; exit $status`;
  return spawnSync(...bash(script), { cwd, env, encoding: "utf8" });
}

const addressOf = (service) =>
  new Promise((found, failed) => {
    service.stdout.on("data", (text) => found(/http:\/\/[\d.:]+/.exec(text)[0]));
    service.on("exit", () => failed(new Error("the service ended")));
  });

const steps = stepsOf(readFileSync(join(cwd, "docs/tutorial.md"), "utf8"));
assert.notEqual(steps.length, 0);
let service;
try {
  let address = ADDRESS_IN_TEXT;
  let status = 0;
  for (const [i, { command, output }] of steps.entries()) {
    console.log(`$ ${command}`);
    if (command.endsWith(" &")) {
      const stdio = ["ignore", "pipe", "inherit"];
      service = spawn(...bash(`exec ${command.slice(0, -2)}`), { cwd, env, stdio });
      address = await addressOf(service);
      continue;
    }
    const result = run(command.replaceAll(ADDRESS_IN_TEXT, address), status);
    status = result.status;
    assert.match(result.stdout.replaceAll(address, ADDRESS_IN_TEXT), patternOf(output));
    // A command may fail only where the page goes on to show its status.
    if (steps[i + 1]?.command !== "echo $?") assert.equal(status, 0, result.stdout);
  }
} finally {
  if (service?.kill()) await once(service, "exit");
  rmSync(scratch, { recursive: true, force: true });
}

// Runs a script of shell steps against the program that MEMREUSE_PROGRAM names.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parsers } from "./answers.js";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));

export const linesOf = (file) =>
  readFileSync(file, "utf8")
    .split("\n")
    .filter((line) => line && !line.startsWith("#"));

// The functions that a step may call.
const PRELUDE = `
set -o pipefail
as() { MEMREUSE_TOKEN=$(cat "$1.token") "\${@:2}"; }
api() {
  curl --silent --dump-header headers --request "$1" "$MEMREUSE_SERVER/api/v1/$2" "\${@:3}" \\
    \${MEMREUSE_TOKEN:+--header "Authorization: Bearer $MEMREUSE_TOKEN"}
}
upload() { api POST "$1" --data-binary "@$2" "\${@:3}"; }
finish() { while api GET "$1" | grep -E '"state": ?"(queued|running)"' >/dev/null; do :; done; }
cursor() { sed -nE 's/.*"next": ?"([^"]*)".*/\\1/p'; }
`;

// The status and the headers that matter of the step's last request, if it made one.
function takeResponse(file) {
  if (!existsSync(file)) return undefined;
  const text = readFileSync(file, "utf8").trim().split("\r\n\r\n").at(-1);
  rmSync(file);
  const response = { status: Number(text.split(" ")[1]) };
  for (const [, name, value] of text.matchAll(/^(content-type|location): ([^;\r]*)/gim)) {
    response[name.toLowerCase()] = value.replace(/^http:\/\/[^/]*/, "");
  }
  return response;
}

// A step is "KIND: SHELL LINE", where KIND says how to read what the line prints.
function runStep(step, cwd, env) {
  const [, kind, line] = /^(\w+): +(.*)$/.exec(step);
  const options = { cwd, env, encoding: "utf8", timeout: 120_000 };
  const { status, stdout, stderr } = spawnSync("bash", ["--norc", "-c", PRELUDE + line], options);
  const answer = { exit: status, response: takeResponse(join(cwd, "headers")) };
  if (status >= 2) answer.explained = stderr !== "";
  try {
    answer.output = parsers[kind](stdout.replaceAll(env.MEMREUSE_SERVER, "http://service"));
  } catch (error) {
    answer.unreadable = `${error.message}: ${stdout}${stderr}`;
  }
  return answer;
}

function addressOf(service) {
  return new Promise((found, failed) => {
    let said = "";
    service.stdout.on("data", (text) => {
      const address = /^memreuse is serving at (http:\/\/127\.0\.0\.1:\d+)\D/.exec((said += text));
      if (address) found(address[1]);
    });
    service.on("error", failed);
    service.on("exit", () => failed(new Error(`the service ended: ${said}`)));
  });
}

/**
 * Returns the answer to each step. They run in a new folder that holds the inputs and the files of
 * the folder `from`, beside a service on its memreuse.db. `afterwards` is given that folder once
 * the service has stopped.
 */
export async function runSession(steps, { from, afterwards } = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "memreuse-compatibility-"));
  try {
    for (const folder of [here("inputs"), from]) {
      if (folder) cpSync(folder, cwd, { recursive: true });
    }
    mkdirSync(join(cwd, "bin"));
    symlinkSync(resolve(process.env.MEMREUSE_PROGRAM), join(cwd, "bin/memreuse"));
    // Nothing else is passed on: `submit` reads the variables of CI systems.
    const env = { PATH: `${join(cwd, "bin")}:${process.env.PATH}` };

    const stdio = ["ignore", "pipe", "inherit"];
    const service = spawn("memreuse", ["serve", "--port", "0", "--quiet"], { cwd, env, stdio });
    let answers;
    try {
      env.MEMREUSE_SERVER = await addressOf(service);
      answers = steps.map((step) => runStep(step, cwd, env));
    } finally {
      if (service.kill("SIGTERM")) await once(service, "exit");
    }
    if (service.exitCode !== 0) throw new Error("the service did not stop cleanly");
    afterwards?.(cwd);
    return answers;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

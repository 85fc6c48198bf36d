// The real `memreuse`, as a command and as a service on a scratch database.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const sourcePath = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const example = (name) => sourcePath(`examples/${name}.json`);

const PROGRAM = process.env.MEMREUSE_PROGRAM ?? sourcePath("build/bin/memreuse");
const scratch = mkdtempSync(join(tmpdir(), "memreuse-page-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** A path in a folder that is removed at exit, with `content` written there if it is given. */
export function scratchFile(name, content) {
  const path = join(scratch, name);
  if (content !== undefined) {
    const raw = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(path, raw ? content : JSON.stringify(content));
  }
  return path;
}

export const memreuse = (...words) => spawnSync(PROGRAM, words, { encoding: "utf8" });

let databases = 0;

export class Service {
  database = scratchFile(`service-${++databases}.db`);
  tokens = 0;

  /** Takes the port that it had before, else any. */
  async start(...options) {
    const port = this.url ? new URL(this.url).port : "0";
    const child = spawn(PROGRAM, ["serve", "--db", this.database, "--port", port, ...options]);
    this.child = child;
    const end = () => child.kill("SIGKILL");
    process.on("exit", end);
    child.on("exit", () => process.off("exit", end));
    this.url = await new Promise((resolve, reject) => {
      let said = "";
      const listen = (text) => {
        if (said.length < 1e4) said += text;
        const address = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec(said);
        if (address) resolve(address[1]);
      };
      child.stdout.on("data", listen);
      child.stderr.on("data", listen);
      child.on("error", reject);
      child.on("exit", () => reject(new Error(`the service ended: ${said}`)));
    });
    return this;
  }

  async kill() {
    if (this.child.kill("SIGKILL")) await once(this.child, "exit");
  }

  curl(path, ...words) {
    const all = [
      "-sS",
      "--fail-with-body",
      "--noproxy",
      "*",
      `${this.url}/api/v1/${path}`,
      ...words,
    ];
    return JSON.parse(execFileSync("curl", all, { maxBuffer: 1 << 28 }));
  }

  post(project, file, query = {}) {
    const path = `projects/${project}/runs?${new URLSearchParams(query).toString().replaceAll("+", "%20")}`;
    return this.curl(path, "--data-binary", `@${file}`);
  }

  configure(project, settings) {
    return this.curl(`projects/${project}`, "-X", "PATCH", "-d", JSON.stringify(settings));
  }

  revokeNewestToken() {
    assert.equal(memreuse("token", "revoke", "--db", this.database, `${this.tokens}`).status, 0);
  }

  token(project, scope, name) {
    this.tokens++;
    const words = [
      "token",
      "create",
      "--db",
      this.database,
      "--project",
      project,
      "--scope",
      scope,
      ...(name ? ["--name", name] : []),
    ];
    return memreuse(...words).stdout.trim();
  }
}

export async function withService(use) {
  const service = await new Service().start();
  try {
    await use(service);
  } finally {
    await service.kill();
  }
}

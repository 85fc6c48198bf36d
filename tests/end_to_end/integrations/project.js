// A team's repository and service, and a copy of memreuse's sources for their jobs to install.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";

const { MEMREUSE_PROGRAM: PROGRAM, MEMREUSE_SOURCE_DIR: SOURCE, PATH } = process.env;
const scratch = fs.mkdtempSync(join(tmpdir(), "memreuse-ci-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));

export const newFolder = () => fs.mkdtempSync(join(scratch, "a folder "));
export const read = (...path) => fs.readFileSync(join(...path), "utf8");

/** The first YAML block under a heading of docs/ci.md. */
export function recipe(heading) {
  const section = read(SOURCE, "docs/ci.md").split(`## ${heading}\n`)[1];
  return parse(/```yaml\n([^]*?)```/.exec(section)[1]);
}

export function git(folder, ...words) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  const env = { PATH, GIT_CONFIG_NOSYSTEM: "1" };
  return `${execFileSync("git", [...identity, ...words], { cwd: folder, env })}`.trim();
}

function commitAll(folder) {
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--allow-empty", "-m", "Change");
  return git(folder, "rev-parse", "HEAD");
}

/** Runs a script as both systems' runners do, with only these variables. */
export function bash(script, cwd, variables) {
  const words = ["--noprofile", "--norc", "-eo", "pipefail", "-c", script];
  return new Promise((resolve) => {
    execFile("bash", words, { cwd, env: { PATH, ...variables } }, (error, out, err) =>
      resolve({ status: error ? error.code : 0, log: out + err }),
    );
  });
}

// In place of compiling, which takes minutes: a package whose program is the one under test.
const BUILD = `#!/bin/bash -e
echo built >>"$BUILD_LOG"
mkdir -p "$1/root/DEBIAN" "$1/root/usr/bin"
chmod 755 "$1/root/DEBIAN"
ln -s '${PROGRAM}' "$1/root/usr/bin/memreuse"
printf '%s\\n' 'Package: memreuse' 'Version: 1' 'Architecture: all' 'Maintainer: test' \\
  'Description: test' >"$1/root/DEBIAN/control"
dpkg-deb --build "$1/root" "$1/memreuse_1_all.deb"
`;

/** A repository with the real integrations, and a stand-in for the build. */
export class Sources {
  folder = newFolder();
  #log = join(newFolder(), "builds");

  constructor() {
    for (const path of ["action.yml", "CMakeLists.txt", "integrations", "scripts/common.sh"]) {
      fs.cpSync(join(SOURCE, path), join(this.folder, path), { recursive: true });
    }
    for (const name of ["checker", "cli", "cmake", "packaging", "schema", "server", "web"]) {
      this.#write(`${name}/source`, "");
    }
    this.#write("scripts/install-packages", "#!/bin/sh\n");
    this.#write("docker/build", BUILD.replace("$BUILD_LOG", this.#log));
    fs.writeFileSync(this.#log, "");
    git(this.folder, "init", "--quiet", "--initial-branch=main");
    commitAll(this.folder);
  }

  #write(path, text) {
    fs.mkdirSync(join(this.folder, path, ".."), { recursive: true });
    fs.writeFileSync(join(this.folder, path), text, { mode: 0o755 });
  }

  upgrade() {
    this.#write("checker/source", "changed");
    commitAll(this.folder);
  }

  get builds() {
    return read(this.#log).split("\n").length - 1;
  }
}

function plan(size, broken) {
  const tensors = [100, size - 100].map((bytes, i) => ({ id: "ab"[i], size: bytes }));
  const placements = [0, broken ? 50 : 100].map((offset, i) => ({ tensor: "ab"[i], offset }));
  const kernels = [
    { id: "conv", outputs: ["a"] },
    { id: "relu", inputs: ["a"], outputs: ["b"] },
  ];
  return { graph: { name: "net", tensors, kernels, outputs: ["b"] }, plan: { placements } };
}

export class Project {
  folder = newFolder();
  #database = join(newFolder(), "memreuse.db");
  #service;

  async start() {
    const words = ["--db", this.#database, "--project", "zoo", "--scope", "write"];
    this.token =
      `${execFileSync(PROGRAM, ["token", "create", ...words], { stdio: "pipe" })}`.trim();
    this.#service = spawn(PROGRAM, ["serve", "--db", this.#database, "--port", "0"]);
    this.url = await new Promise((resolve, reject) => {
      const listen = (text) => {
        const address = /http:\/\/127\.0\.0\.1:\d+/.exec(text);
        if (address) resolve(address[0]);
      };
      this.#service.stdout.on("data", listen);
      this.#service.stderr.on("data", listen);
      this.#service.on("exit", () => reject(new Error("the service ended")));
    });
    git(this.folder, "init", "--quiet", "--initial-branch=master");
    const settings = `server = "${this.url}"\nproject = "zoo"\n[[input]]\npath = "*.json"\n`;
    fs.writeFileSync(join(this.folder, "memreuse.toml"), settings);
    return this;
  }

  async stop() {
    if (this.#service.kill()) await once(this.#service, "exit");
  }

  /** Commits a plan of this size, and returns the commit's id. */
  commit(size, broken = false) {
    fs.writeFileSync(join(this.folder, "net.json"), JSON.stringify(plan(size, broken)));
    return commitAll(this.folder);
  }

  /** What a job gets: a shallow clone, detached at the newest commit. */
  checkOut() {
    const folder = newFolder();
    git(folder, "init", "--quiet");
    git(folder, "fetch", "--quiet", "--depth=100", `file://${this.folder}`, "HEAD");
    git(folder, "checkout", "--quiet", "FETCH_HEAD");
    return folder;
  }

  async branches() {
    const headers = { Authorization: `Bearer ${this.token}` };
    const answer = await fetch(`${this.url}/api/v1/projects/zoo/branches`, { headers });
    return (await answer.json()).branches;
  }
}

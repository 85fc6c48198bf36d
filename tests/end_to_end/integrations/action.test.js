// action.yml, with the real program and service, and a mock of GitHub's API.
import assert from "node:assert/strict";
import { test } from "node:test";
import { BOT, MockGitHub, PERSON } from "./mock_github.js";
import { git, Project, recipe, Sources } from "./project.js";
import { runAction } from "./runner.js";

const uses = (step) => step.uses?.startsWith("OWNER/memreuse@");
const RECIPE = recipe("GitHub Actions").jobs.memory.steps.find(uses).with;

class Team {
  sources = new Sources();
  caches = new Map();

  /** With one commit of 1,000 bytes on master, which has been submitted. */
  static async start(t) {
    const team = new Team();
    team.project = await new Project().start();
    team.github = await new MockGitHub().start();
    t.after(() => Promise.all([team.project.stop(), team.github.stop()]));
    team.master = team.project.commit(1000);
    const { status, log } = await team.job("push", {});
    assert.equal(status, 0, log);
    return team;
  }

  job(name, event, options = {}) {
    const { variables, inputs, index, token = "workflow", secret = this.project.token } = options;
    const given = JSON.stringify(RECIPE).replace("${{ secrets.MEMREUSE_TOKEN }}", secret);
    return runAction(this.sources.folder, {
      workspace: this.project.checkOut(),
      inputs: { ...JSON.parse(given), ...inputs },
      event: { repository: { default_branch: "master" }, ...event },
      token,
      index,
      caches: this.caches,
      variables: {
        GITHUB_ACTIONS: "true",
        GITHUB_API_URL: this.github.url,
        GITHUB_REPOSITORY: "us/zoo",
        GITHUB_WORKFLOW: "CI",
        GITHUB_JOB: "memory",
        GITHUB_EVENT_NAME: name,
        GITHUB_SHA: this.master,
        GITHUB_REF_NAME: "master",
        MEMREUSE_RETRIES: "0",
        ...variables,
      },
    });
  }

  /** Pushes a plan to pull request 7, and runs the job on its merge with master. */
  request(size, { broken, home = "us/zoo", overtaken, ...options } = {}) {
    git(this.project.folder, "checkout", "--quiet", "--detach", this.master);
    const sha = this.project.commit(size, broken);
    git(this.project.folder, "checkout", "--quiet", "--detach", this.master);
    git(this.project.folder, "merge", "--quiet", "--no-ff", "--no-edit", sha);
    this.github.head = overtaken ? "a later commit" : sha;
    const pull_request = {
      number: 7,
      head: { ref: "wider", sha, repo: { full_name: home } },
      base: { ref: "master", sha: this.master, repo: { full_name: "us/zoo" } },
    };
    const GITHUB_SHA = git(this.project.folder, "rev-parse", "HEAD");
    const variables = { GITHUB_SHA, GITHUB_REF_NAME: "7/merge", GITHUB_HEAD_REF: "wider" };
    return this.job("pull_request", { pull_request }, { ...options, variables });
  }

  /** The first word of each comment that has the marker. */
  verdicts() {
    const matches = this.github.comments.map(({ body }) => /^<!-- .* -->\n\*\*(\w+)/.exec(body));
    return matches.filter(Boolean).map((match) => match[1]);
  }
}

test("it builds once for each version, even if the gate then fails", async (t) => {
  const team = await Team.start(t);
  await team.request(1000);
  assert.equal(team.sources.builds, 1);
  team.sources.upgrade();
  assert.equal((await team.request(1500)).status, 1);
  await team.request(1000);
  assert.equal(team.sources.builds, 2);
});

test("one comment follows the verdict, among hundreds of others", async (t) => {
  const team = await Team.start(t);
  assert.deepEqual(team.github.comments, []);
  for (let i = 0; i < 230; i++) team.github.add(i % 2 ? BOT : PERSON, `comment ${i}`);
  const grown = await team.request(1500);
  assert.deepEqual([grown.status, grown.outputs.status, team.verdicts()], [1, "1", ["Fail"]]);
  const comment = team.github.comments.at(-1);
  assert.equal(comment.body, `<!-- memreuse CI%2Fmemory%2F0 -->\n${grown.summary}`);

  team.github.comments.unshift({ id: 1, user: PERSON, body: comment.body });
  assert.equal((await team.request(1000)).status, 0);
  assert.deepEqual(team.verdicts(), ["Fail", "Pass"]);
  assert.equal((await team.request(1600, { overtaken: true })).status, 1);
  assert.deepEqual(team.verdicts(), ["Fail", "Pass"]);
  assert.equal((await team.request(1000, { inputs: { arguments: "--misspelt" } })).status, 2);
  assert.deepEqual(team.verdicts(), ["Fail", "Error"]);
  assert.deepEqual(await team.project.branches(), ["master", "wider"]);
});

test("another key or job of a matrix has its own comment, and a person's token finds theirs", async (t) => {
  const team = await Team.start(t);
  await team.request(1000);
  const inputs = { "comment-key": 'arm --> "m4"', "github-token": "personal" };
  await team.request(900, { inputs });
  await team.request(1500, { inputs });
  await team.request(1500, { index: 1 });
  assert.deepEqual(team.verdicts(), ["Pass", "Fail", "Fail"]);
});

test("a fork gets the offline verdict, and is told that the gate did not run", async (t) => {
  const team = await Team.start(t);
  const fork = { home: "them/zoo", token: "read-only", secret: "" };
  const job = await team.request(1500, fork);
  assert.equal(job.status, 0, job.log);
  assert.match(job.log, /^::warning title=memreuse::The gate did not run/m);
  assert.match(job.log, /^::notice title=memreuse::A fork's job may not write/m);
  assert.match(job.summary, /The gate did not run/);
  assert.equal((await team.request(1000, { ...fork, broken: true })).status, 1);
  assert.deepEqual(team.github.comments, []);
});

test("a wrong or missing token fails the job, and an outage does not", async (t) => {
  const team = await Team.start(t);
  assert.equal((await team.request(1500, { secret: "wrong" })).status, 3);
  assert.equal((await team.request(1500, { secret: "" })).status, 3);
  assert.deepEqual(team.verdicts(), ["Fail"]);
  await team.project.stop();
  assert.equal((await team.request(1500)).status, 0);
  assert.match(team.github.comments[0].body, /The gate did not run/);
  assert.equal((await team.request(1500, { inputs: { "allow-outage": "false" } })).status, 3);
});

test("a comment that cannot be written changes no verdict", async (t) => {
  const team = await Team.start(t);
  const job = await team.request(1000, { token: "read-only" });
  assert.equal(job.status, 0);
  assert.match(job.log, /^::warning title=memreuse::The pull request's comment/m);
  assert.match(job.log, /needs "pull-requests: write"/);
  assert.equal((await team.request(1500, { token: "read-only" })).status, 1);
});

test("a job that a comment starts reports only on a request that it checked out", async (t) => {
  const team = await Team.start(t);
  const event = { issue: { number: 7, pull_request: {} } };
  await team.job("issue_comment", event);
  assert.deepEqual(team.verdicts(), []);
  team.project.commit(1500);
  assert.equal((await team.job("issue_comment", event)).status, 1);
  assert.deepEqual(team.verdicts(), ["Fail"]);
  assert.deepEqual(await team.project.branches(), ["master", "pull/7"]);
});

test("inputs stay text, and a misspelt one does not turn the gate off", async (t) => {
  const team = await Team.start(t);
  const branch = `it's "$HOME" * and more`;
  await team.request(1000, { inputs: { arguments: `\n  --branch\r\n${branch}\n` } });
  assert.deepEqual(await team.project.branches(), ["master", branch]);
  assert.equal((await team.request(1500, { inputs: { gate: "yes" } })).status, 2);
  assert.equal((await team.request(1500, { inputs: { gate: "false" } })).status, 0);
});

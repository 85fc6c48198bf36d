// The scripts of integrations/gitlab.yml, with the real program and service.
import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "yaml";
import { bash, newFolder, Project, read, recipe, Sources } from "./project.js";

test("the recipe's job installs memreuse once, gates, and leaves its reports", async (t) => {
  const sources = new Sources();
  const project = await new Project().start();
  t.after(() => project.stop());
  const { include, memory } = recipe("GitLab CI");
  const template = parse(read(sources.folder, include.file))[memory.extends];
  const cache = newFolder();

  async function job(variables) {
    const folder = project.checkOut();
    const cached = join(folder, template.cache.paths[0]);
    cpSync(cache, cached, { recursive: true });
    const result = await bash([...template.before_script, ...template.script].join("\n"), folder, {
      ...template.variables,
      ...memory.variables,
      MEMREUSE_SOURCE: `file://${sources.folder}`,
      MEMREUSE_TOKEN: project.token,
      TMPDIR: newFolder(),
      GITLAB_CI: "true",
      CI_DEFAULT_BRANCH: "master",
      ...variables,
    });
    cpSync(cached, cache, { recursive: true });
    const { paths, reports } = template.artifacts;
    assert.ok(existsSync(join(folder, paths[0])), result.log);
    return { ...result, summary: read(folder, paths[0]), junit: read(folder, reports.junit) };
  }
  const request = (commit) =>
    job({ CI_COMMIT_SHA: commit, CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: "faster" });

  const first = await job({ CI_COMMIT_SHA: project.commit(1000), CI_COMMIT_BRANCH: "master" });
  assert.equal(first.status, 0, first.log);
  const grown = await request(project.commit(1500));
  assert.equal(grown.status, 1);
  assert.match(grown.summary, /^\*\*Fail/);
  const broken = await request(project.commit(1000, true));
  assert.equal(broken.status, 1);
  assert.match(broken.junit, /<failure type="overlap"/);
  assert.deepEqual(await project.branches(), ["master", "faster"]);
  assert.equal(sources.builds, 1);
});

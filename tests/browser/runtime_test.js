// Plans for a runtime that needs more than their tensors, and plans whose addresses cannot move.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import {
  assertAccessible,
  captions,
  click,
  clipped,
  drawn,
  launch,
  param,
  see,
  withPage,
} from "./browser.js";
import { chain } from "./plans.js";
import { scratchFile, Service } from "./service.js";

/** 3 KiB of tensors and 1 KiB of scratch above them, in an arena of 8 KiB. */
function withRuntime(more = {}) {
  const document = chain([1024, 2048]);
  document.graph.tensors.push({ id: "scratch", size: 1024, uncounted: true });
  document.graph.kernels[1].workspaces = ["scratch"];
  document.plan.placements.push({ tensor: "scratch", offset: 3072 });
  const bytes = { head_bytes: 4096, tail_bytes: 4096, arena_bytes: 8192 };
  document.plan.runtime = { target: "tflm", version: "2025-01", ...bytes, ...more };
  return document;
}

/** One kernel works in a container, and nothing tells which of its bytes it uses. */
function withOpaqueScratch(bytes) {
  const document = chain([1024, 2048]);
  document.graph.tensors.push({ id: "scratch", size: bytes, container: true });
  document.graph.kernels[1].workspaces = ["scratch"];
  document.plan.placements.push({ tensor: "scratch", offset: 0 });
  return document;
}

const summary = (page) => page.getByRole("region", { name: "Summary" }).innerText();
const buttons = (page, name) => page.getByRole("button", { name }).count();

describe("a plan for a runtime", () => {
  let browser, service;
  const post = (project, document, query) =>
    service.post(project, scratchFile("plan.json", document), query).id;
  const open = (id, use, options) =>
    withPage(
      browser,
      `${service.url}/#/runs/${id}`,
      (page) => drawn(page).then(() => use(page)),
      options,
    );

  before(async () => ([browser, service] = await Promise.all([launch(), new Service().start()])));
  after(() => Promise.all([browser.close(), service.kill()]));

  it("leads with the arena to allocate, and does not call scratch above the size an error", () =>
    open(post("p", withRuntime()), async (page) => {
      const text = await summary(page);
      assert.match(text, /Pass[^]*Arena to allocate: 8,192 bytes \(8\.00 KiB\) for tflm 2025-01/);
      assert.match(text, /3\.00 KiB\s*tensors only/);
      assert.equal(await page.locator(".legend .hatched").count(), 0);
      assert.ok((await captions(page)).includes("tensors = lower bound 3.00 KiB"));
      await assertAccessible(page);
    }));

  it("does not say “tensors only” of a size that holds everything", () =>
    open(
      post("p", withRuntime({ head_bytes: 3072, tail_bytes: 0, arena_bytes: 3072 })),
      async (page) => assert.doesNotMatch(await summary(page), /tensors only|at least/),
    ));

  it("holds a budget against the arena to allocate, from the upload or from the settings", async () => {
    const over = /2\.00 KiB over with the runtime/;
    await open(post("p", withRuntime(), { budget: "6KiB" }), async (page) => {
      assert.match(await summary(page), over);
      assert.doesNotMatch(await summary(page), /% used/);
      assert.equal(await page.locator(".summary .good").count(), 0);
      await assertAccessible(page);
    });
    const id = post("settings", withRuntime());
    service.configure("settings", { budgets: { "*": 6144 } });
    await open(id, async (page) => {
      await see(page, over);
      await see(page, "But it does not fit its budget");
      assert.equal(await page.locator(".summary .good").count(), 0);
    });
  });

  it("says “at least” when some kernel's needs are unknown, on a phone too", () =>
    open(
      post("p", withRuntime({ complete: false }), { budget: "16KiB" }),
      async (page) => {
        assert.match(await summary(page), /allocate: at least 8,192 bytes[^]*at least 50% used/);
        assert.deepEqual(await clipped(page), []);
        await assertAccessible(page);
      },
      { viewport: { width: 375, height: 700 } },
    ));

  it("shows waste that cannot be known as unknown, and offers no smaller plan for it", async () => {
    const [base, run] = [65536, 131072].map((bytes) => post("opaque", withOpaqueScratch(bytes)));
    await open(run, async (page) => {
      assert.match(await summary(page), /3\.00 KiB\s+unknown/);
      assert.equal(await page.locator(".gauge .waste").count(), 0);
      assert.equal(await buttons(page, "Find a smaller plan"), 0);
      await click(page, "link", "Peak");
      await see(page, "is then unused is unknown");
      await page.goto(`${service.url}/#/compare?base=${base}&run=${run}`);
      await see(page, "What the planner wastes: unknown.");
    });
  });

  it("sends the chosen target with a dropped file, and keeps it for the next", () =>
    withPage(browser, `${service.url}/#/check`, async (page) => {
      const targetSent = async (action) => {
        const [request] = await Promise.all([page.waitForRequest("**/check?*"), action()]);
        return new URL(request.url()).searchParams.get("target");
      };
      const choose = (target) => page.getByLabel("Target").selectOption(target);
      const drop = (file) => page.locator("[type=file]").setInputFiles(file);
      await choose("tflm-cmsis-mve");
      const file = scratchFile("dropped.json", withRuntime());
      assert.equal(await targetSent(() => drop(file)), "tflm-cmsis-mve");
      assert.equal(param(page, "target"), "tflm-cmsis-mve");
      assert.equal(await targetSent(() => choose("")), null);
      await see(page, "8,192 bytes");
    }));

  it("names a dropped file that it does not read", () =>
    withPage(browser, `${service.url}/#/check`, async (page) => {
      const files = {
        "a Git LFS pointer": "version https://git-lfs.github.com/spec/v1\n",
        "a zip archive": "PK\x03\x04",
        "The file is empty": "",
      };
      for (const [what, content] of Object.entries(files)) {
        await page.locator("[type=file]").setInputFiles(scratchFile(`${what}.tflite`, content));
        await page.getByRole("alert").getByText(what).waitFor();
      }
    }));
});

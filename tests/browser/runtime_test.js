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
  see,
  withPage,
} from "./browser.js";
import { reluModel } from "./model.js";
import { chain } from "./plans.js";
import { memreuse, scratchFile, Service } from "./service.js";

const FIXED = "The addresses are built into the NPU's commands; run Vela again.";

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

  it("offers nothing that would move a fixed address, and says why", async () => {
    const faulty = chain([1024, 2048, 512], [0, 512, 8192]);
    const offers = async (page) => {
      await page.locator(".finding").first().click();
      const repair = await page.locator(".repair").innerText();
      await click(page, "link", "Downloads");
      await see(page, "Exports");
      return [
        await buttons(page, "Repair the plan"),
        await buttons(page, "Find a smaller plan"),
        await page.getByRole("link", { name: "Planners" }).count(),
        await page.getByRole("option", { name: "best-fit" }).count(),
        Number(/offset/.test(repair)),
      ];
    };
    await open(post("p", faulty), async (page) =>
      assert.deepEqual(await offers(page), [1, 1, 1, 1, 1]),
    );
    faulty.graph.fixed_addresses = FIXED;
    await open(post("p", faulty), async (page) => {
      assert.ok((await summary(page)).includes(FIXED));
      assert.deepEqual(await offers(page), [0, 0, 0, 0, 0]);
    });
  });

  it("checks a dropped model for the chosen target, and ranks the runtime's planner", () =>
    withPage(browser, `${service.url}/#/check`, async (page) => {
      const model = scratchFile("relu.tflite", reluModel());
      const checked = memreuse("check", model, "--target", "tflm-cmsis-mve", "--format", "json");
      const bytes = JSON.parse(checked.stdout).runtime.arena_bytes.toLocaleString("en-US");
      await page.getByLabel("Target").selectOption("tflm-cmsis-mve");
      await page.locator("[type=file]").setInputFiles(model);
      await drawn(page);
      assert.match(await summary(page), new RegExp(`allocate: ${bytes} bytes .* tflm-cmsis-mve`));
      assert.doesNotMatch(await summary(page), /tensors only/);
      await page.getByRole("link", { name: "runtime records" }).first().waitFor();

      await page.getByLabel("Target").selectOption("");
      await see(page, "counts tensors only");
      assert.match(await summary(page), /2\.00 KiB\s*tensors only/);
      await click(page, "link", "Planners");
      await page.getByRole("row", { name: /^tflm the runtime's own.* 2\.00 KiB/ }).waitFor();
      await see(page, "counting tensors only");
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

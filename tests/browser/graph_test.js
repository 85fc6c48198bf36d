// The graph around a selection.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import { assertAccessible, click, launch, param, see, withPage } from "./browser.js";
import { chain, MARKUP, markupPlan } from "./plans.js";
import { memreuse, scratchFile, Service } from "./service.js";

async function drawing(page, selector) {
  await page.locator(".drawing svg").waitFor();
  return (await page.locator(`.drawing ${selector} > title`).allTextContents()).sort();
}

const selected = (page, name) => page.locator(".drawing .selected", { hasText: name }).waitFor();

/** `a` has a view, and `late` may overwrite it while `use` on another stream still reads that. */
const RACE = {
  version: 1,
  graph: {
    tensors: [
      { id: "x", size: 64, kind: "input" },
      { id: "a", size: 64 },
      { id: "v", size: 16, view: { of: "a", offset: 0 } },
      { id: "b", size: 64 },
      { id: "c", size: 64 },
    ],
    kernels: [
      { id: "make", inputs: ["x"], outputs: ["a"] },
      { id: "use", stream: 1, inputs: ["v"], outputs: ["b"] },
      { id: "late", outputs: ["c"] },
    ],
    syncs: [{ from: "make", to: "use" }],
    outputs: ["b", "c"],
  },
  plan: {
    placements: [
      { tensor: "a", offset: 0 },
      { tensor: "b", offset: 64 },
      { tensor: "c", offset: 0 },
    ],
  },
};

describe("the graph", () => {
  let browser, service;
  const open = (document, query, use) => {
    const { id } = service.post("p", scratchFile("plan.json", document));
    return withPage(browser, `${service.url}/#/runs/${id}?${query}`, use);
  };

  before(async () => ([browser, service] = await Promise.all([launch(), new Service().start()])));
  after(() => Promise.all([browser.close(), service.kill()]));

  it("shows a finding's parties and its missing sync, and a tensor's producer and aliases", () =>
    open(RACE, "finding=1", async (page) => {
      await click(page, "link", "Show the graph around it");
      assert.deepEqual(await drawing(page, ".arrow"), [
        "a has the alias v",
        "c overwrites a",
        "late makes c",
        "make has a sync to use",
        "make makes a",
        "use lacks a sync to late",
        "v is read by use",
      ]);
      await assertAccessible(page);

      await page.getByRole("link", { name: "tensor a," }).click();
      await selected(page, "tensor a,");
      assert.deepEqual(await drawing(page, ".arrow"), [
        "a has the alias v",
        "make has a sync to use",
        "make makes a",
        "use lacks a sync to late",
        "v is read by use",
        "x is read by make",
      ]);
    }));

  it("opens on a click in the map, and can be walked with the keyboard", () =>
    open(chain([1024, 4096, 2048, 512]), "", async (page) => {
      await page.locator("canvas[aria-busy=false]").click();
      await selected(page, "tensor t1");
      await page.locator(".drawing .selected").focus();
      for (const next of ["kernel block1/k2", "tensor t2", "kernel block1/k3"]) {
        await page.keyboard.press("Tab");
        await page.keyboard.press("Enter");
        await selected(page, next);
      }
      assert.equal(param(page, "step"), "3");
    }));

  it("draws a few of very many readers, with the last, and lists the rest", () => {
    const document = chain(Array(2000).fill(8));
    for (const kernel of document.graph.kernels.slice(1)) kernel.inputs = ["t0"];
    return open(document, "tab=graph&tensor=t0", async (page) => {
      assert.deepEqual(await drawing(page, ".box"), [
        "1,996 more readers",
        "kernel block0/k0, Conv",
        "kernel block0/k1, ReLU",
        "kernel block1/k2, Conv",
        "kernel block999/k1999, ReLU",
        "tensor t0, 8 B",
      ]);
      await click(page, "link", "1,996 more readers");
      await see(page, "1–100 of 1,999");
    });
  });

  it("is in the offline report, with names as text", () => {
    const report = scratchFile("graph.html");
    memreuse("check", scratchFile("markup.json", markupPlan()), "--format", "html", "-o", report);
    return withPage(browser, `${pathToFileURL(report)}#/?tab=graph&finding=1`, async (page) => {
      assert.deepEqual(await drawing(page, ".clash"), [`t1 overwrites ${MARKUP}`]);
      assert.equal(await page.locator("b").count(), 0);
    });
  });
});

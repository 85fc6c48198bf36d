// Plans that we make: for a graph that has none, smaller ones and repaired ones. And all downloads.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { assertAccessible, click, download, launch, see, withPage } from "./browser.js";
import { drop, dump, tree, verdict } from "./drops.js";
import { branchesModel, reluModel } from "./model.js";
import { chain } from "./plans.js";
import { memreuse, scratchFile, Service, sourcePath } from "./service.js";

const TABLE = "id,lower,upper,size,offset\na,0,1,64,0\nb,1,2,64,64\n";

const checked = (path) => JSON.parse(memreuse("check", path, "--format", "json").stdout);

/** Kernel k1 writes t1 on t0, which it may, and k2 writes t2 on t1, which it may not. */
function inPlaceThenClash() {
  const document = chain([64, 64, 64], [0, 0, 0]);
  document.graph.tensors[1].may_overwrite = ["t0"];
  return document;
}

/** A tensor that no kernel touches, which is a warning. */
function withWarning(document) {
  document.graph.tensors.push({ id: "unused", size: 64 });
  document.plan.placements.push({ tensor: "unused", offset: 128 });
  return document;
}

/** Both large tensors are made before either is used. */
function twoBranches() {
  const sizes = { A: 4096, B: 4096, C: 128, D: 128 };
  const offsets = { A: 0, B: 4096, C: 8192, D: 0 };
  const inputs = { a: [], b: [], c: ["A"], d: ["B", "C"] };
  return {
    graph: {
      tensors: Object.entries(sizes).map(([id, size]) => ({ id, size })),
      kernels: Object.entries(inputs).map(([id, inputs]) => ({
        id,
        inputs,
        outputs: [id.toUpperCase()],
      })),
      outputs: ["D"],
    },
    plan: { placements: Object.entries(offsets).map(([tensor, offset]) => ({ tensor, offset })) },
  };
}

describe("new plans and downloads", () => {
  let browser, service;
  const open = (route, use) => withPage(browser, `${service.url}/#/${route}`, use);
  const stored = (content, query) =>
    `runs/${service.post("p", scratchFile("upload", content), query).id}`;

  before(async () => ([browser, service] = await Promise.all([launch(), new Service().start()])));
  after(() => Promise.all([browser.close(), service.kill()]));

  it("sizes a graph without a plan, ranks the planners, and says whose the plan is", () =>
    open("check", async (page) => {
      await drop(page, scratchFile("net.json", { graph: chain([1024, 2048, 512]).graph }));
      const { text, tone } = await verdict(page);
      assert.match(text, /^No plan\s+The plan shown is ours, by tight/);
      assert.equal(tone, "warn");
      await page.getByRole("row", { name: /^bump.* 3\.50 KiB/ }).waitFor();
      assert.doesNotMatch(await page.locator("main").innerText(), /Pass|submitted|memreuse plan/);
      await assertAccessible(page);
      const planned = await download(page, "The graph with this plan");
      assert.equal(planned.name, "net-tight.json");
      assert.equal(checked(planned.path).arenas[0].size, 3072);
      await page.getByLabel("Budget").fill("2KiB");
      await see(page, "✕ Fail");
    }));

  it("offers another order of the kernels only where that needs less", async () => {
    const reordered = async (page) => {
      await click(page, "link", "Planners");
      await page.getByRole("row", { name: /^--reorder optimal.* 4\.25 KiB.* below/ }).waitFor();
      await click(page, "button", "Reorder the kernels");
      const file = await download(page, "Reordered plan");
      await assertAccessible(page);
      const { kernels } = JSON.parse(readFileSync(file.path, "utf8")).graph;
      assert.equal(kernels.map(({ id }) => id).join(""), "acbd");
      assert.equal(checked(file.path).arenas[0].size, 4352);
    };
    await open(stored(twoBranches(), { series: "branches" }), reordered);
    await open("check", async (page) => {
      await drop(page, scratchFile("branches.json", twoBranches()));
      await reordered(page);
    });
    await open(stored(chain([64, 64], [0, 64]), { series: "chain" }), async (page) => {
      await click(page, "link", "Planners");
      await page.getByRole("row", { name: /^--reorder/ }).waitFor();
      assert.equal(await page.getByRole("button", { name: "Reorder the kernels" }).count(), 0);
    });
  });

  it("gives a reordered model as a model", () =>
    open(stored(branchesModel(), { series: "model" }), async (page) => {
      await click(page, "link", "Planners");
      await click(page, "button", "Reorder the kernels");
      const file = await download(page, "Reordered plan");
      assert.equal(file.name, "model-reorder.tflite");
      const { verdict, arenas } = checked(file.path);
      assert.deepEqual([verdict, arenas[0].size], ["pass", 1056]);
    }));

  it("gives a new plan in the input's own format, for a stored run and a dropped file", async () => {
    const smaller = (name) => async (page) => {
      await click(page, "button", "Find a smaller plan");
      await see(page, "a .csv file");
      const file = await download(page, "Smaller plan");
      assert.equal(file.name, name);
      assert.match(readFileSync(file.path, "utf8"), /^id,lower,upper,size,offset\n/);
      assert.equal(checked(file.path).arenas[0].size, 64);
    };
    const run = stored(TABLE, { series: "table" });
    await open(run, smaller("table-tight.csv"));
    assert.ok(service.curl(`${run}/jobs/tight/document`).graph, "the default is still JSON");
    await open("check", async (page) => {
      await drop(page, scratchFile("lives.csv.gz", gzipSync(TABLE)));
      await smaller("lives-tight.csv")(page);

      const clash = (file, text) => [file, text.replaceAll("offset=131072", "offset=0")];
      await drop(page, tree(dump("one_file", "", clash)));
      await click(page, "button", "Repair the plan");
      await see(page, "It is a JSON document");
      const repaired = await download(page, "Repaired plan");
      assert.match(repaired.name, /jit_kv_cache_dus.*-fix\.json$/);
      assert.equal(checked(repaired.path).verdict, "pass");
    });
  });

  it("repairs an ExecuTorch program into a program", () =>
    open("check", async (page) => {
      await drop(page, sourcePath("tests/compatibility/inputs/map_faulty.pte"));
      await click(page, "button", "Repair the plan");
      await see(page, "a .pte file");
      const { name, path } = await download(page, "Repaired plan");
      assert.equal(name, "map_faulty-fix.pte");
      assert.equal(readFileSync(path).toString("latin1", 4, 6), "ET");
      const { verdict, arenas } = checked(path);
      assert.equal(verdict, "pass");
      await see(page, `A safe plan takes ${arenas[0].size} B`);
    }));

  it("offers no repair for warnings, and says when they outlast one", async () => {
    const onlyWarned = stored(withWarning(chain([64, 64])), { strict: true });
    await open(onlyWarned, async (page) => {
      await see(page, "No errors, but warnings fail this check");
      assert.equal(await page.getByText("Repair the plan").count(), 0);
    });
    await open(stored(withWarning(chain([64, 64], [0, 0])), { strict: true }), async (page) => {
      await click(page, "button", "Repair the plan");
      await see(page, /A plan without errors takes .* Its warnings still fail this check/);
    });
  });

  it("tells a step that runs in place from a clash", () =>
    open(`${stored(inPlaceThenClash())}?tab=membuf&step=1`, async (page) => {
      const statuses = () => page.locator(".panel tbody td:nth-child(4)").allInnerTexts();
      await see(page, "Step 1");
      assert.deepEqual(await statuses(), [
        "read, last use, reused in place by t1",
        "written, in place on t0",
      ]);
      assert.equal(await page.locator(".panel td .bad").count(), 0);
      await click(page, "button", "Next step");
      await see(page, "Step 2");
      assert.deepEqual(await statuses(), [
        "read, last use, clashes with t2",
        "written, clashes with t1",
      ]);
      assert.equal(await page.locator(".panel td .bad").count(), 2);
    }));

  it("names downloads after the model, and explains an empty one", () =>
    open("", async (page) => {
      const runs = [
        [chain([64]), {}, "chain.json", "chain-report.txt"],
        [
          reluModel(),
          { series: "语音/kws v1.5" },
          "语音_kws v1.5.tflite",
          "语音_kws v1.5-report.txt",
        ],
        [gzipSync(TABLE), { source: "out/lives.tsv" }, "lives.tsv.gz", "lives-report.txt"],
      ];
      for (const [content, query, input, report] of runs) {
        const run = stored(content, query);
        await page.goto(`${service.url}/#/${run}?tab=downloads`);
        await see(page, run.replace("s/", " "));
        assert.equal((await download(page, "The file, as uploaded")).name, input);
        assert.equal((await download(page, "text")).name, report);
      }
      await click(page, "button", "dependence");
      await see(page, /Nothing was saved, since dependence is empty.* no kernels/);
    }));

  it("names the baseline of an offline report", async () => {
    const [old, plan] = [64, 128].map((size) => scratchFile(`<b>${size}.json`, chain([size])));
    const report = scratchFile("report.html");
    memreuse("check", plan, "--baseline", old, "--format", "html", "-o", report);
    await withPage(browser, pathToFileURL(report).href, (page) =>
      see(page, `Compared with the baseline ${old}`),
    );
  });
});

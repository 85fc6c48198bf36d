// What a regression is said to be: in which arena, by which rule, and whether it still stands.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { captions, click, clipped, launch, param, see, withPage } from "./browser.js";
import { Service } from "./service.js";
import { Branch, broken, model, row, rowCount, short, words } from "./team.js";

const sram = (bytes) => model({ sram: bytes });
const chosenArena = (page) => page.getByRole("combobox", { name: "Arena" }).inputValue();

function withUnusedTensor({ graph, plan }) {
  const placements = [...plan.placements, { tensor: "stale", arena: "sram", offset: 4096 }];
  const tensors = [...graph.tensors, { id: "stale", size: 64 }];
  return { version: 1, graph: { ...graph, tensors }, plan: { ...plan, placements } };
}

describe("a regression", () => {
  let browser, service;
  const open = (route, use, options) =>
    withPage(browser, `${service.url}/#/${route}`, use, options);
  /** Makes a project of one series, with a commit for each document. Gives the runs' ids. */
  const history = async (project, documents, options) => {
    const main = new Branch(service, project);
    const ids = [];
    for (const net of documents)
      ids.push((await main.commit(`c${ids.length}`, { net }, options)).net);
    return ids;
  };

  before(async () => ([browser, service] = await Promise.all([launch(), new Service().start()])));
  after(() => Promise.all([browser.close(), service.kill()]));

  it("is shown beside its own arena's growth, and its links open that arena", async () => {
    const [, id] = await history("two", [
      model({ dram: 65536, sram: 1024 }),
      model({ dram: 32768, sram: 2048 }),
    ]);
    await open("", async (page) => {
      const follow = async (list, name) => {
        await page.goto(`${service.url}/#/projects/two${list}`);
        await page.locator("tbody tr").first().getByRole("link", { name }).click();
        assert.equal(await chosenArena(page), "sram", `${name} in ${list}`);
      };
      for (const list of ["", "/runs"]) {
        await follow(list, "+1.00 KiB");
        await page.goBack();
        assert.equal(
          await words(page.locator(".changes").first()),
          "sram +1.00 KiB dram −32.0 KiB",
        );
      }
      await follow("/regressions", "Why?");
      for (const list of ["", "/runs", "/regressions"]) {
        await follow(list, `run ${id}`);
        await follow(list, "net");
      }
    });
  });

  it("follows an arena by its name when the ids shift", async () => {
    const named = (sizes) => model(sizes, { named: true });
    const [base, id] = await history("shift", [
      named({ weights: 8192 }),
      named({ bias: 64, weights: 9216 }),
    ]);
    service.configure("shift", { budgets: { weights: 10240 } });
    await open("projects/shift/series/net?arena=weights", async (page) => {
      const plot = page.getByRole("img", { name: "Size of arena weights over 2 runs" });
      await plot.hover({ position: { x: 200, y: 100 } });
      assert.match(await words(page.getByRole("tooltip")), /size 8\.00 KiB/);
      await see(page, "budget 10.0 KiB");
      assert.equal(await words(page.locator(".changes")), "weights +1.00 KiB bias +64 B");
      await page.getByRole("link", { name: "+1.00 KiB" }).click();
      await see(page, "weights 8.00 KiB → 9.00 KiB");
      assert.deepEqual([param(page, "base"), param(page, "run")], [`${base}`, `${id}`]);
      assert.equal(await chosenArena(page), "weights");
      const sizes = (await captions(page)).filter((text) => text.startsWith("arena"));
      assert.deepEqual(sizes.map((text) => /[\d.]+ KiB/.exec(text)[0]).sort(), [
        "8.00 KiB",
        "9.00 KiB",
      ]);
      await page.getByRole("combobox", { name: "Arena" }).selectOption("bias");
      await see(page, "This plan has no such arena");
    });
  });

  it("names the broken rule, and says when growth may belong to failing commits", async () => {
    await history("gap", [sram(1024), broken(sram(2048)), sram(2048)]);
    await open("projects/gap/regressions", async (page) => {
      await row(page, "broke:").getByText("overlap").first().waitFor();
      await row(page, "grew:").getByText("failing commits").first().waitFor();
      await click(page, "link", short("c2"));
      await page
        .getByRole("listitem", { name: "net" })
        .getByText("failing commits")
        .first()
        .waitFor();
    });
  });

  it("has a mark on the chart for each of open, accepted and mended", async () => {
    const ids = await history("marks", [1024, 2048, 1024, 3072, 4096].map(sram));
    service.curl(`runs/${ids[3]}/accept`, "-d", "{}");
    await open("projects/marks/series/net", async (page) => {
      const marks = page.locator(".plot g[transform] > *");
      await marks.first().waitFor();
      const kinds = await marks.evaluateAll((all) => all.map((mark) => mark.getAttribute("class")));
      assert.deepEqual(kinds, ["point", "mended", "point", "accepted", "regressed"]);
    });
  });

  it("is not offered for acceptance where the run fails", async () => {
    const [, id] = await history("own", [sram(1024), sram(4096)], { budget: 2048 });
    await open("projects/own/regressions", async (page) => {
      for (const route of [
        "projects/own/regressions",
        `projects/own/commits/${short("c1")}`,
        `runs/${id}`,
      ]) {
        await page.goto(`${service.url}/#/${route}`);
        await see(page, "over its budget");
        assert.equal(await page.getByRole("button", { name: /^Accept/ }).count(), 0, route);
      }
    });
  });

  it("is accepted for its own arena only", async () => {
    await history("both", [model({ dram: 1024, sram: 1024 }), model({ dram: 2048, sram: 2048 })]);
    await open("projects/both/regressions?state=open", async (page) => {
      await row(page, '"sram"').getByRole("button", { name: "Accept…" }).click();
      await page.keyboard.press("Enter");
      await rowCount(page, 1);
      await row(page, '"dram"').waitFor();
      await see(page, "1 open");
    });
  });

  it("does not make a warning look fixed by failing", async () => {
    const plans = [withUnusedTensor(sram(1024)), withUnusedTensor(broken(sram(1024))), sram(1024)];
    const [warned, failing, clean] = await history("warned", plans);
    await open(`compare?base=${warned}&run=${failing}`, async (page) => {
      await see(page, "New findings");
      const old = page.getByRole("group", { name: "Old run" }).locator(".status");
      assert.equal(await words(old), "✓ pass no baseline 1 warning");
      assert.equal(await page.getByText("Fixed findings").count(), 0);
      await page.goto(`${service.url}/#/compare?base=${warned}&run=${clean}`);
      await see(page, "Fixed findings");
    });
  });

  it("cuts off nothing on a laptop, however long the names", async () => {
    const arena = "params['encoder']['layer_11']['attention']['query']['kernel']";
    const series = "models/vision/mobilenet_v3_large_minimalistic_224_int8_ethos_u55_256.tflite";
    const branch = new Branch(
      service,
      "long",
      "dependabot/npm_and_yarn/web/typescript-eslint-8.46.0",
    );
    service.configure("long", { tolerance_bytes: 64 });
    await branch.commit("c0", { [series]: model({ [arena]: 1 << 20, sram: 1024 }) });
    const ids = await branch.commit("c1", { [series]: model({ [arena]: 1 << 30, sram: 1040 }) });
    const viewport = { width: 1280, height: 720 };
    const visit = async (page) => {
      const lists = ["", "/runs", "/regressions"].map((list) => `projects/long${list}`);
      for (const route of [...lists, `runs/${ids[series]}`]) {
        await page.goto(`${service.url}/#/${route}`);
        await page.locator("td, th").getByText(arena).first().waitFor();
        assert.deepEqual(await clipped(page), [], route);
        const cut = await page
          .locator("td, th")
          .evaluateAll((cells) =>
            cells
              .filter((cell) => cell.scrollWidth > cell.clientWidth)
              .map((cell) => cell.innerText),
          );
        assert.deepEqual(cut, [], route);
        assert.notEqual(await page.locator("table").first().getAttribute("data-layout"), "stacked");
      }
    };
    await open("projects/long", visit, { viewport });
  });
});

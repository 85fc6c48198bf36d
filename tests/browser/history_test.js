// Projects, series, regressions and the comparison of two runs.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import {
  assertAccessible,
  captions,
  click,
  launch,
  param,
  pictures,
  see,
  viewAfter,
  withPage,
} from "./browser.js";
import { chain, MARKUP } from "./plans.js";
import { scratchFile, Service } from "./service.js";
import { pick } from "./team.js";

const SERIES = `net/int8 ${MARKUP}`;
// The third commit grows the arena, the fourth breaks the plan, and the fifth mends it.
const COMMITS = [
  chain([1024, 2048, 512]),
  chain([1024, 2048, 512]),
  chain([1024, 4096, 512]),
  chain([1024, 4096, 512], [0, 0, 5120]),
  chain([1024, 4096, 512]),
];

describe("history", () => {
  let browser, service, runs;
  const open = (route, use, options) =>
    withPage(browser, `${service.url}/#/${route}`, use, options);

  before(async () => {
    [browser, service] = await Promise.all([launch(), new Service().start()]);
    runs = COMMITS.map((plan, i) => {
      const ancestors = [...Array(i).keys()].map((back) => `c${i - 1 - back}`).join();
      const query = { series: SERIES, commit: `c${i}`, time: `2025-03-1${i}T12:00:00Z` };
      return service.post("nets", scratchFile("plan.json", plan), {
        ...query,
        ...(i && { ancestors }),
      }).id;
    });
    service.configure("nets", { budgets: { main: 6000 } });
  });
  after(() => Promise.all([browser.close(), service.kill()]));

  it("leads from the projects to a series' chart, to a run, and back", () =>
    open("", async (page) => {
      await page.getByRole("img", { name: "5 runs, from 3.50 KiB to 5.50 KiB" }).waitFor();
      await assertAccessible(page);
      await click(page, "link", SERIES);
      const plot = page.getByRole("img", { name: "Size of arena main over 5 runs" });
      await plot.hover();
      assert.match(
        await page.getByRole("tooltip").innerText(),
        /c2 has regressed[^]*size 5\.50 KiB/,
      );
      for (const mark of ["budget", "bound", "regressed", "failed"]) {
        assert.equal(await plot.locator(`.${mark}`).count(), 1, mark);
      }
      await assertAccessible(page);
      await plot.click();
      await page.getByRole("region", { name: "Summary" }).getByText("+2.00 KiB").first().waitFor();
      assert.ok(page.url().endsWith(`#/runs/${runs[2]}`));
      await assertAccessible(page);
      await page.goBack();
      await plot.waitFor();
      assert.equal(await page.locator("b").count(), 0);
    }));

  it("draws the settings' budget on the map of a passing, a failing and a compared run", async () => {
    for (const route of [
      `runs/${runs[2]}`,
      `runs/${runs[3]}`,
      `compare?base=${runs[0]}&run=${runs[2]}`,
    ]) {
      await open(route, async (page) => {
        assert.ok((await captions(page)).includes("budget 5.86 KiB"), route);
      });
    }
  });

  it("holds a first run against its series' own budget", async () => {
    const { id } = service.post("own", scratchFile("plan.json", COMMITS[0]));
    service.configure("own", {
      budgets: { "*": 9000 },
      series: { chain: { budgets: { main: 3072 } } },
    });
    await open(`runs/${id}`, async (page) => {
      assert.ok((await captions(page)).includes("budget 3.00 KiB"));
      await page.getByRole("group", { name: "Arenas" }).getByText("512 B over").waitFor();
    });
  });

  it("filters regressions, and accepts an increase with a note", () =>
    open(
      "projects/nets/regressions",
      async (page) => {
        const broke = page.locator("tbody tr", { hasText: "broke:" });
        assert.match(await broke.innerText(), /c3[^]*mended\s+by c4/);
        await page.getByLabel("Kind").selectOption("grew");
        await broke.waitFor({ state: "detached" });
        await click(page, "button", "Accept…");
        await page.getByRole("textbox", { name: "Why the increase" }).fill("wider layer");
        await page.keyboard.press("Enter");
        await see(page, "“wider layer”");
        assert.equal(service.curl(`runs/${runs[2]}`).comparison.accepted.note, "wider layer");
        await assertAccessible(page);
        await click(page, "button", "Undo");
        await see(page, "Accept…");
        await page.getByLabel("Since").fill("2025-03-20");
        await see(page, "No regression matches");
      },
      { colorScheme: "dark", viewport: { width: 375, height: 700 } },
    ));

  it("compares two ticked runs under one zoom, and ranks the causes", () =>
    open("projects/nets/runs", async (page) => {
      await page.getByLabel(`Compare run ${runs[4]}`).check();
      await page.getByLabel(`Compare run ${runs[0]}`).check();
      await click(page, "link", "Compare the two runs");
      assert.match(
        await page.locator(".causes tbody tr").first().innerText(),
        /t1[^]*\+2\.00 KiB\s+resized/,
      );
      const whole = await pictures(page);
      await viewAfter(page, () => page.locator("canvas").first().press("+"));
      assert.ok((await pictures(page))[1] !== whole[1], "the other map follows");
      await click(page, "link", "t1");
      assert.deepEqual([param(page, "old"), param(page, "new")], ["t1", "t1"]);
      await assertAccessible(page);
      await pick(page, "New", "c3");
      await see(page, "New findings");
    }));
});

// Finding one's way in a project with many series, branches and runs.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { assertAccessible, click, launch, param, see, withPage } from "./browser.js";
import { Service, withService } from "./service.js";
import { Branch, broken, model, pick, row, rowCount, short, words } from "./team.js";

const SMALL = model({ sram: 1024 });
const LARGE = model({ sram: 4096 });
// More than a page of any list. Those in trouble, and "main", come last by name.
const [CALM, BRANCHES] = [210, 110];

const names = (page) => page.locator("tbody th a").allInnerTexts();

describe("a large project", () => {
  let browser, service, first, last;
  const open = (route, use, options) =>
    withPage(browser, `${service.url}/#/${route}`, use, options);

  before(async () => {
    [browser, service] = await Promise.all([launch(), new Service().start()]);
    service.configure("p", { series: { z_heavy: { budgets: { sram: 2048 } } } });
    const main = new Branch(service, "p");
    const calm = Array.from({ length: CALM }, (_, i) => [`net${100 + i}`, SMALL]);
    first = await main.commit("first", { z_grown: SMALL, z_heavy: LARGE, z_unsafe: SMALL });
    await main.commit("second", { z_grown: model({ sram: 8192 }), ...Object.fromEntries(calm) });
    last = await main.commit("third", {
      z_grown: model({ sram: 8192 }),
      z_heavy: LARGE,
      z_unsafe: broken(SMALL),
    });
    for (let i = 100; i < 100 + BRANCHES; i++) {
      await main
        .fork(`feature/${i}`)
        .commit(`feature ${i}`, { z_grown: model({ sram: 8192 + i }) });
    }
  });
  after(() => Promise.all([browser.close(), service.kill()]));

  it("puts trouble first, and never calls it a pass", async () => {
    for (const route of ["", "projects/p"]) {
      await open(route, async (page) => {
        await see(page, "net100");
        assert.deepEqual((await names(page)).slice(0, 4), [
          "z_unsafe",
          "z_heavy",
          "z_grown",
          "net100",
        ]);
        const status = (series) => words(row(page, series).locator(".status"));
        assert.equal(await status("z_unsafe"), "✕ fail overlap ▲ 1 open regression");
        assert.equal(await status("z_heavy"), "over budget ▲ 1 open regression");
        assert.equal(await status("z_grown"), "▲ 1 open regression");
        assert.equal(await status("net100"), "✓ pass no baseline");
      });
    }
  });

  it("shows no run in green that fails the gate", () =>
    open("projects/p/runs?series=z_heavy", async (page) => {
      await rowCount(page, 2);
      assert.deepEqual(
        await page
          .locator(".status")
          .allInnerTexts()
          .then((all) => all.map((text) => text.trim())),
        ["over budget", "over budget"],
      );
      await click(page, "link", `run ${last.z_heavy}`);
      assert.match(
        await words(page.locator(".verdict.bad")),
        /^✕ Gate fails The plan passes, but is over its budget/,
      );
      await page.goto(`${service.url}/#/compare?base=${first.z_grown}&run=${last.z_heavy}`);
      assert.equal(
        await words(page.getByRole("group", { name: "New run" }).locator(".status")),
        "over budget",
      );
    }));

  it("searches, sorts and filters the series", () =>
    open("projects/p", async (page) => {
      await rowCount(page, 100);
      await page.getByLabel("Only those in trouble").check();
      await rowCount(page, 3);
      await page.getByLabel("Sort").selectOption("size");
      await page.locator("tbody tr:first-child", { hasText: "z_grown" }).waitFor();
      assert.deepEqual(await names(page), ["z_grown", "z_heavy", "z_unsafe"]);
      await assertAccessible(page);
      await page.getByLabel("Only those in trouble").uncheck();
      await page.getByLabel("Search the series").pressSequentially("NET309");
      await rowCount(page, 1);
      assert.deepEqual(await names(page), ["net309"]);
    }));

  it("opens as many regressions as each count says", () =>
    open("", async (page) => {
      const counts = [
        ["", "3 open regressions", 3],
        ["", "▲ 1 open regression", 1],
        ["projects/p", "Regressions 3 open", 3],
        ["projects/p/series/z_grown", "1 open regression", 1],
        ["projects/p/series/z_grown?branch=feature/209", "1 open regression", 1],
        ["projects/p?branch=feature/209", "▲ 1 open regression", 1],
      ];
      for (const [route, name, count] of counts) {
        await page.goto(`${service.url}/#/${route}`);
        await click(page, "link", name);
        await see(page, "What happened");
        assert.equal(await page.locator("tbody tr").count(), count, `${name} at ${route}`);
      }
    }));

  it("filters runs and regressions by a short commit id", () =>
    open("projects/p/runs", async (page) => {
      const commit = page.getByRole("searchbox", { name: "Commit" });
      await commit.fill(` ${short("third")} `);
      await rowCount(page, 3);
      await click(page, "link", "Regressions 3 open");
      await see(page, "What happened");
      await commit.fill(short("third"));
      await rowCount(page, 1);
      await row(page, "z_unsafe").waitFor();
      await commit.fill(short("third").slice(0, 4));
      await see(page, "at least its first 7 characters");
    }));

  it("finds any series, branch or run in a picker, which says when it has more", () =>
    open("projects/p/runs", async (page) => {
      const options = page.getByRole("listbox").getByRole("option");
      await page.getByRole("combobox", { name: "Branch" }).click();
      await see(page, "There are more");
      assert.deepEqual((await options.allInnerTexts()).slice(0, 3), ["any", "main", "feature/100"]);
      await assertAccessible(page);
      await click(page, "option", "Show more");
      await options.getByText("feature/178").waitFor();
      await click(page, "option", "Show more");
      await click(page, "option", "feature/209");
      await rowCount(page, 1);
      await pick(page, "Branch", "");
      await page.waitForURL(() => param(page, "branch") === null);
      await pick(page, "Series", "z_uns");
      await rowCount(page, 2);
      assert.equal(param(page, "series"), "z_unsafe");

      await page.goto(`${service.url}/#/compare?run=${last.z_grown}`);
      await see(page, `run ${last.z_grown}`);
      await pick(page, "Old", short("first"));
      await see(page, "resized");
      assert.equal(param(page, "base"), `${first.z_grown}`);
    }));

  it("comes Back to the loaded pages, the scroll position and the ticks", () =>
    open("projects/p/runs", async (page) => {
      for (const count of [200, 300]) {
        await click(page, "button", "Show more");
        await rowCount(page, count);
      }
      const far = page.locator("tbody tr").nth(250);
      await far.getByRole("checkbox").check();
      await see(page, "Tick another run");
      const top = await page.evaluate(() => scrollY);
      assert.ok(top > 5000);
      await far.getByRole("link", { name: /^run / }).click();
      await see(page, "✓ Pass");
      assert.equal(await page.evaluate(() => scrollY), 0);
      await page.goBack();
      await rowCount(page, 300);
      await page.waitForFunction((y) => scrollY === y, top);
      assert.ok(await far.getByRole("checkbox").isChecked());
    }));

  it("keeps the list when more of it cannot be had, and asks again", () =>
    open("projects/p/runs", async (page) => {
      await rowCount(page, 100);
      await page.route(/cursor=/, (route) => route.abort(), { times: 1 });
      await click(page, "button", "Show more");
      await page.getByRole("alert").waitFor();
      assert.equal(await page.locator("tbody tr").count(), 100);
      await click(page, "button", "Show more");
      await rowCount(page, 200);
      assert.equal(await page.getByRole("alert").count(), 0);
    }));

  it("notices a first project, and its first run, without a reload", () =>
    withService((empty) =>
      withPage(browser, empty.url, async (page) => {
        await see(page, "No runs yet");
        empty.configure("fresh", { description: "Set up ahead" });
        await click(page, "link", "fresh");
        await see(page, "Settings");
        await see(page, "This project has no runs");
        await new Branch(empty, "fresh").commit("first", { net: SMALL });
        await see(page, "✓ pass");
      }),
    ));
});

// A project's and a series' settings, and who may change them.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { assertAccessible, click, launch, see, withPage } from "./browser.js";
import { Service } from "./service.js";
import { Branch, model, pick, row, sha, short, words } from "./team.js";

const field = (page, name) => page.getByLabel(name, { exact: true });

async function save(page) {
  await click(page, "button", "Save");
  await see(page, "Saved.");
}

describe("the settings", () => {
  let browser, service;
  const open = (route, use, options) =>
    withPage(browser, `${service.url}/#/projects/${route}`, use, options);

  before(async () => {
    [browser, service] = await Promise.all([launch(), new Service().start()]);
    for (const project of ["whole", "own", "typo", "locked"]) {
      const main = new Branch(service, project);
      await main.commit("first", { net: model({ sram: 1024 }) });
      await main.commit("second", { net: model({ sram: 1152 }) });
    }
  });
  after(() => Promise.all([browser.close(), service.kill()]));

  it("of a project are saved as typed, and leave alone what was not edited", () =>
    open("whole/settings", async (page) => {
      await click(page, "button", "Add a budget");
      await field(page, "Size").fill("12K");
      await click(page, "button", "Save");
      await page.getByRole("alert").getByText('The budget for "*": "12K" is not a size').waitFor();
      await field(page, "Size").fill("1,000,000");
      await field(page, "In bytes").fill("0.25 KiB");
      await field(page, "Commit").fill(short("first"));
      await page.getByLabel("Public").check();
      service.configure("whole", { tolerance_percent: 2 });
      await save(page);
      await assertAccessible(page);
      const saved = service.curl("projects/whole");
      assert.deepEqual(saved, {
        ...saved,
        budgets: { "*": 1_000_000 },
        tolerance_bytes: 256,
        tolerance_percent: 2,
        pinned_commit: sha("first"),
        public: true,
        default_branch_set: false,
      });
      await click(page, "link", "Series 1");
      assert.match(
        await words(row(page, "net")),
        /✓ pass unchanged .*\+128 B within the tolerance of 256 B/,
      );
      await click(page, "link", "run 2");
      await see(page, "sram +128 B, within the tolerance of 256 B");
    }));

  it("take a default branch, and go back to what uploads say", () =>
    open("whole/settings", async (page) => {
      const branch = () => service.curl("projects/whole").default_branch;
      await pick(page, "Branch", "trunk");
      await save(page);
      assert.equal(branch(), "trunk");
      await pick(page, "Branch", "");
      await save(page);
      assert.equal(branch(), "main");
    }));

  it("of a series are its own, and say what binds nothing", () =>
    open(
      "own/series/net",
      async (page) => {
        await click(page, "link", "Settings");
        await click(page, "button", "Add a budget");
        await field(page, "Arena").fill("srma");
        await see(page, "The latest run has no such arena");
        await field(page, "Arena").fill("sram");
        await field(page, "Size").fill("1100");
        await field(page, "Commit").fill("0123456789");
        await save(page);
        await see(page, "the pin does nothing");
        await assertAccessible(page);
        const { budgets, series } = service.curl("projects/own");
        assert.deepEqual([budgets, series.net.budgets], [{}, { sram: 1100 }]);
        await click(page, "button", "Remove");
        await save(page);
        assert.deepEqual(service.curl("projects/own/series").series[0].limits.budgets, {});
      },
      { viewport: { width: 375, height: 700 }, colorScheme: "dark" },
    ));

  it("warn of a series that does not exist, until it is removed", () => {
    service.configure("typo", { series: { nett: { budgets: { "*": 64 } } } });
    return open("typo", async (page) => {
      const warning = page.getByText("no series has the name");
      await warning.getByRole("link", { name: "nett" }).click();
      await click(page, "button", "Remove its own settings");
      await warning.waitFor({ state: "detached" });
      assert.deepEqual(service.curl("projects/typo").series, {});
    });
  });

  it("can be read by all who read the project, and changed only by its admins", () => {
    service.configure("locked", { public: true, tolerance_bytes: 4096 });
    const refused = [service.token("locked", "write"), service.token("own", "admin")];
    const admin = service.token("locked", "admin");
    return open("locked/settings", async (page) => {
      for (const token of [...refused, admin]) {
        assert.equal(await field(page, "In bytes").inputValue(), "4 KiB");
        assert.ok(await field(page, "In bytes").isDisabled());
        assert.equal(await page.getByRole("button", { name: "Save" }).count(), 0);
        await click(page, "link", "Sign in with an admin token");
        await field(page, "Token").fill(token);
        await page.keyboard.press("Enter");
      }
      await field(page, "In bytes").fill("");
      await save(page);
      assert.equal(await field(page, "In bytes").inputValue(), "0 B");
    });
  });
});

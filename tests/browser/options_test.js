// The options of a check, as people type them.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { launch, see, withPage } from "./browser.js";
import { drop } from "./drops.js";
import { reluModel } from "./model.js";
import { chain } from "./plans.js";
import { memreuse, scratchFile, Service } from "./service.js";

describe("the options of a dropped file", () => {
  const plan = scratchFile("plan.json", chain([4096, 4096]));
  let browser, service;
  const open = (use) => withPage(browser, `${service.url}/#/check`, use);
  const budget = (page) => page.getByLabel("Budget");

  before(async () => ([browser, service] = await Promise.all([launch(), new Service().start()])));
  after(() => Promise.all([browser.close(), service.kill()]));

  it("reads a budget as the command does, without Enter", () =>
    open(async (page) => {
      await drop(page, plan);
      for (const typed of [
        "1,000,000",
        "1,5MB",
        "main=8,191",
        "12K",
        "1.3 mib",
        "0,500",
        "8192B",
      ]) {
        const { status, stdout, stderr } = memreuse(
          "check",
          plan,
          "--budget",
          typed,
          "--format",
          "json",
        );
        await budget(page).fill(typed);
        if (status === 2) {
          await page.getByRole("alert").getByText(/".*/.exec(stderr)[0]).waitFor();
          assert.equal(await page.locator(".verdict").count(), 0);
        } else {
          const bytes = JSON.parse(stdout).arenas[0].budget.toLocaleString("en-US");
          await page.locator(`[data-label=Budget] [title="${bytes} bytes"]`).waitFor();
          await see(page, status === 0 ? "✓ Pass" : "✕ Fail");
        }
      }
    }));

  it("keeps what is typed slowly, also before the drop, and bounds all arenas together", () =>
    open(async (page) => {
      await budget(page).fill("8,000");
      await drop(page, plan);
      await see(page, "192 B over");
      await budget(page).clear();
      await see(page, "✓ Pass");
      await page.getByLabel("All arenas").pressSequentially("8,191", { delay: 200 });
      await see(page, /error: over-budget.*8,191/);
    }));

  it("keeps an arena's budget and a target for the same file, and not for another", () =>
    open(async (page) => {
      const model = scratchFile("relu.tflite", reluModel());
      await drop(page, model);
      await page.getByLabel("Target").selectOption("tflm");
      await budget(page).fill("main=1KiB, 1MiB");
      await see(page, "✕ Fail");
      await drop(page, model);
      await see(page, "✕ Fail");
      await drop(page, plan);
      await see(page, "✓ Pass");
      assert.equal(await budget(page).inputValue(), "1MiB");
      assert.equal(await page.getByLabel("Target").inputValue(), "");
    }));
});

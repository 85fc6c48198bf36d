// Signing in and out with several tabs open.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { click, launch, see, withPage } from "./browser.js";
import { drop } from "./drops.js";
import { example, Service } from "./service.js";

const field = (page) => page.getByLabel("Token", { exact: true });

async function signIn(page, token) {
  await field(page).fill(token);
  await field(page).press("Enter");
  await see(page, "Sign out");
}

describe("several tabs", () => {
  let browser, service, run, tokens;
  const open = (route, use) => withPage(browser, `${service.url}/#/${route}`, use);
  const another = async (page, route) => {
    const tab = await page.context().newPage();
    await tab.goto(`${service.url}/#/${route}`);
    await field(tab).waitFor();
    return tab;
  };

  before(async () => {
    [browser, service] = await Promise.all([launch(), new Service().start()]);
    run = `runs/${service.post("hidden", example("attention")).id}`;
    tokens = [service.token("hidden", "read"), service.token("hidden", "write")];
  });
  after(() => Promise.all([browser.close(), service.kill()]));

  it("follow a sign-in and a sign-out, also one that was away meanwhile", () =>
    open(run, async (page) => {
      const [form, away] = [await another(page, `sign-in?from=${run}`), await another(page, run)];
      await signIn(page, tokens[0]);
      for (const tab of [form, away]) await see(tab, "✓ Pass");
      await away.goto(`${service.url}/healthz`);
      await click(form, "button", "Sign out");
      await field(page).waitFor();
      assert.equal(await page.locator(".verdict").count(), 0);
      await away.goBack();
      await field(away).waitFor();
    }));

  it("do not show one person's dropped file to the next", () =>
    open("check", async (page) => {
      const other = await another(page, run);
      await signIn(page, tokens[0]);
      await drop(page, example("attention_faulty"));
      await page.locator("a.finding").first().click();
      await click(other, "button", "Sign out");
      await signIn(page, tokens[1]);
      await see(page, "Drop a memory plan here");
      assert.equal(page.url(), `${service.url}/#/check`);
      await page.goBack();
      await page.waitForURL(/check$/);
      assert.doesNotMatch(await page.locator("body").innerText(), /attention/);
    }));
});

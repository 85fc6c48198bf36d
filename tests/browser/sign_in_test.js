// What each kind of visitor sees of a service with tokens, and how they get further.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { assertAccessible, click, drawn, launch, see, withPage } from "./browser.js";
import { chain } from "./plans.js";
import { example, scratchFile, Service, withService } from "./service.js";

const field = (page) => page.getByLabel("Token", { exact: true });

async function signIn(page, token) {
  await field(page).fill(token);
  await click(page, "button", "Sign in");
  await field(page).waitFor({ state: "detached" });
  await page.getByRole("button", { name: "Sign out" }).waitFor();
}

describe("signing in", () => {
  let browser, service, grown, secret, reader;
  const open = (route, use) => withPage(browser, `${service.url}/#/${route}`, use);

  before(async () => {
    [browser, service] = await Promise.all([launch(), new Service().start()]);
    service.post("shown", scratchFile("plan.json", chain([64, 64])), { commit: "a" });
    grown = service.post("shown", scratchFile("plan.json", chain([64, 128])), { commit: "b" }).id;
    secret = service.post("hidden", example("attention_faulty")).id;
    service.configure("shown", { public: true });
    reader = service.token("hidden", "read");
  });
  after(() => Promise.all([browser.close(), service.kill()]));

  it("says why a link needs a token, takes it from the keyboard, and then shows the link", () =>
    open(`runs/${secret}?finding=1`, async (page) => {
      await see(page, "This is not public");
      await page.keyboard.type("wrong\n");
      await page.getByRole("alert").getByText("That token is not valid").waitFor();
      await page.keyboard.type(`${reader}\n`);
      await see(page, /^Repair \w/);
      assert.equal(await page.locator(".account .muted").innerText(), "read · hidden");
      await see(page, "Sign in with a write token to repair the plan");
      await click(page, "button", "Sign out");
      await field(page).waitFor();
      assert.equal(await page.title(), "Sign in · memreuse");
    }));

  it("lets a visitor read a public project, and come back to it to accept", () =>
    open("", async (page) => {
      await see(page, "Only the public ones");
      assert.equal(await page.getByText("hidden").count(), 0);
      await click(page, "link", "1 open regression");
      await see(page, "to accept an increase");
      await assertAccessible(page);
      const place = page.url();
      await click(page, "link", "Sign in");
      await signIn(page, reader);
      await see(page, "to accept an increase");
      assert.equal(page.url(), place);
      assert.equal(await page.getByRole("button", { name: "Accept…" }).count(), 0);
      await click(page, "link", "Sign in with a write token");
      await signIn(page, service.token("shown", "write"));
      await see(page, "Accept…");
      assert.equal(await page.getByText("with a write token").count(), 0);
    }));

  it("offers another token where this one is for another project", () =>
    open(`runs/${secret}`, async (page) => {
      await signIn(page, service.token("shown", "write"));
      await page.getByRole("alert").getByText('only for the project "shown"').waitFor();
      await assertAccessible(page);
      await click(page, "link", "Use another token");
      await signIn(page, reader);
      await drawn(page);
    }));

  it("signs out a token that is revoked, says so, and still shows what is public", () =>
    open(`sign-in?from=runs/${grown}`, async (page) => {
      await signIn(page, service.token("*", "write"));
      await drawn(page);
      await click(page, "button", "Accept…");
      service.revokeNewestToken();
      await click(page, "button", "Accept");
      await see(page, "You have been signed out");
      await see(page, "to accept the increase");
      await drawn(page);
      await assertAccessible(page);
      await page.goto(`${service.url}/#/runs/${secret}`);
      await signIn(page, reader);
      await drawn(page);
      assert.equal(await page.getByText("You have been signed out").count(), 0);
    }));

  it("stays signed in for a new tab only if asked, and signs out of both", () =>
    open(`runs/${secret}`, async (page) => {
      await signIn(page, reader);
      const other = await page.context().newPage();
      await other.goto(page.url());
      await other.getByLabel("Stay signed in").check();
      await signIn(other, reader);
      await other.close();
      const third = await page.context().newPage();
      await third.goto(page.url());
      await drawn(third);
      await click(page, "button", "Sign out");
      await third.getByRole("link", { name: "Sign in", exact: true }).waitFor();
    }));

  it("asks for a token before a file is uploaded, even where storage is forbidden", () =>
    open("check", async (page) => {
      await page.addInitScript(() => {
        for (const name of ["localStorage", "sessionStorage"]) {
          Object.defineProperty(window, name, {
            get() {
              throw new DOMException("Access is denied.", "SecurityError");
            },
          });
        }
      });
      await page.reload();
      await see(page, "Checking a file needs a token");
      await signIn(page, reader);
      await page.locator("[type=file]").setInputFiles(example("attention"));
      await see(page, "✓ Pass");
    }));

  it("needs no token until the first is made, under the prefix of --base-url", () =>
    withService(async (fresh) => {
      fresh.post("p", example("attention"));
      await fresh.kill();
      await fresh.start("--base-url", `${fresh.url}/tools/memory`);
      await withPage(browser, `${fresh.url}/tools/memory#/sign-in`, async (page) => {
        await click(page, "link", "Go on without one.");
        await see(page, "✓ pass");
        const token = fresh.token("p", "read");
        await click(page, "link", "attention");
        await page.getByRole("link", { name: "Sign in", exact: true }).waitFor();
        await signIn(page, token);
        await see(page, "✓ pass");
        assert.equal(
          page.url(),
          `${fresh.url}/tools/memory/#/projects/p/series/attention?branch=main`,
        );
      });
    }));
});

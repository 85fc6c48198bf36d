// A commit's page: the gate's verdict, what became of each series, and accepting increases.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { assertAccessible, click, launch, param, see, withPage } from "./browser.js";
import { MARKUP } from "./plans.js";
import { Service } from "./service.js";
import { Branch, broken, model, row, sha, short, words } from "./team.js";

const SMALL = model({ sram: 1024 });
const WIDE = 40;

const each = (names, document) => Object.fromEntries(names.map((name) => [name, document]));
const entry = (page, series) => page.getByRole("listitem", { name: series, exact: true });
const gate = (page) => page.getByRole("region", { name: "Gate" });
const listed = (page, label) =>
  page
    .locator(`ul[aria-label="${label}"] > li`)
    .evaluateAll((all) => all.map((li) => li.ariaLabel));

describe("a commit's page", () => {
  let browser, service;
  const open = (route, use, options) =>
    withPage(browser, `${service.url}/#/projects/${route}`, use, options);

  before(async () => {
    [browser, service] = await Promise.all([launch(), new Service().start()]);
    service.configure("p", { series: { tolerated: { tolerance_bytes: 256 } } });
    const main = new Branch(service, "p");
    await main.commit(
      "first",
      each(["better", "dropped", "grown", "same", "tolerated", "unsafe"], SMALL),
    );
    await main.commit("second", {
      added: SMALL,
      better: model({ sram: 512 }),
      grown: model({ sram: 3072 }),
      same: SMALL,
      tolerated: model({ sram: 1152 }),
      unsafe: broken(SMALL),
    });
    const wide = new Branch(service, "wide");
    const names = Array.from({ length: WIDE }, (_, i) => `net${10 + i}`);
    await wide.commit("narrow", each(names, SMALL));
    await wide.commit("wider", each(names, model({ sram: 2048 })));
  });
  after(() => Promise.all([browser.close(), service.kill()]));

  it("gives the verdict and every change, worst first, with causes and source lines", () =>
    open(`p/commits/${sha("second").slice(0, 7)}`, async (page) => {
      await see(page, "Gate fails");
      await see(
        page,
        "1 failed, 1 regressed, 1 gone, 1 new, 1 improved, 1 within the tolerance, 1 unchanged",
      );
      const order = ["unsafe", "grown", "dropped", "added", "better", "tolerated"];
      assert.deepEqual(await listed(page, "Changes"), order);
      await entry(page, "grown")
        .getByText("sram grew by 2 KiB: model.py:41, in encoder/sram")
        .waitFor();
      await entry(page, "unsafe").getByText("model.py:41").waitFor();
      assert.match(await words(entry(page, "unsafe")), /✕ fail overlap .*overlap: .*"intruder"/);
      assert.match(await words(entry(page, "tolerated")), /\+128 B within the tolerance of 256 B/);
      assert.equal(await page.getByRole("button", { name: /^Accept/ }).count(), 1);
      await click(page, "button", "Show 1 unchanged series");
      await entry(page, "same").waitFor();
      await assertAccessible(page);
      await page.setViewportSize({ width: 375, height: 700 });
      await assertAccessible(page);
      await entry(page, "grown").getByRole("link", { name: "sram_buffer" }).click();
      await row(page, "sram_buffer").getByText("model.py:41, in encoder/sram").waitFor();
      assert.equal(param(page, "new"), "sram_buffer");
    }));

  it("is where every commit id leads", () =>
    open("p", async (page) => {
      const { id, comparison } = service.curl("projects/p/runs?series=grown").runs[0];
      const lists = ["", "/runs", "/regressions", "/series/grown", `/commits/${sha("first")}`];
      const routes = ["", ...lists.map((list) => `projects/p${list}`), `runs/${id}`];
      for (const route of [...routes, `compare?base=${comparison.baseline.id}&run=${id}`]) {
        await page.goto(`${service.url}/#/${route}`);
        await page.waitForFunction(() => !document.querySelector(".spinner"));
        for (const name of ["first", "second"]) {
          const targets = await page
            .locator("main :not(h1 > span, svg *)", { hasText: new RegExp(`^${short(name)}$`) })
            .evaluateAll((all) =>
              all.map((shown) => (shown.closest("a") ?? shown.querySelector("a"))?.hash),
            );
          for (const target of targets)
            assert.equal(target, `#/projects/p/commits/${sha(name)}`, route);
        }
      }
      await page.goto(`${service.url}/#/runs/${id}`);
      await page
        .getByRole("heading")
        .getByRole("link", { name: short("second") })
        .click();
      await see(page, "Gate fails");
      await page.goto(`${service.url}/#/projects/p/series/grown`);
      await page.locator(".plot").getByText(short("first")).click();
      await see(page, "Gate passes");
    }));

  it("is amber where the gate passes without a series, or over an accepted budget", async () => {
    service.configure("amber", { budgets: { sram: 2048 } });
    const main = new Branch(service, "amber");
    await main.commit("both", { net: SMALL, other: SMALL });
    await main.commit("one", { net: SMALL });
    const { net } = await main.commit("heavy", { net: model({ sram: 4096 }) });
    await main.commit("later", { net: model({ sram: 4096 }) });
    await open(`amber/commits/${short("later")}`, async (page) => {
      const verdict = async (route, tone) => {
        await page.goto(`${service.url}/#/${route}`);
        await page.reload();
        return words(page.locator(`.verdict.${tone}`));
      };
      const at = (name) => `projects/amber/commits/${short(name)}`;
      await entry(page, "net").getByText(`over its budget since run ${net}`).waitFor();
      assert.equal(await page.getByRole("button", { name: /^Accept/ }).count(), 0);
      await click(page, "link", "Its open regressions");
      await row(page, "over-budget:")
        .getByRole("link", { name: short("heavy") })
        .waitFor();
      assert.equal(await verdict(at("later"), "bad"), "✕ Gate fails");
      assert.equal(await verdict(at("both"), "good"), "✓ Gate passes");
      assert.equal(await verdict(at("one"), "warn"), "✓ Gate passes But it lacks 1 series");
      service.curl(`runs/${net}/accept`, "-d", "{}");
      assert.match(await verdict(at("later"), "warn"), /But a series is over its budget$/);
      assert.match(await verdict(`runs/${net}`, "warn"), /^✓ Pass .* but is over its budget/);
    });
  });

  it("says so of a commit that has no runs", () =>
    open(`p/commits/${sha("unknown")}`, (page) =>
      page.getByRole("alert").getByText("no run").waitFor(),
    ));

  it("asks why only for the series in sight", () =>
    open("wide", async (page) => {
      const asked = new Set();
      page.on("request", (request) => request.url().includes("/diff") && asked.add(request.url()));
      await click(page, "link", short("wider"));
      await entry(page, "net10").getByText("grew by").waitFor();
      assert.ok(asked.size < WIDE / 2, `${asked.size} requests`);
      await entry(page, "net49").scrollIntoViewIfNeeded();
      await entry(page, "net49").getByText("grew by").waitFor();
    }));

  it("accepts one row and then all, and keeps who, when and every note", () =>
    open(`wide/commits/${short("wider")}`, async (page) => {
      const accept = async (scope, name, note) => {
        await scope.getByRole("button", { name, exact: true }).click();
        await page.getByRole("textbox", { name: "Why the increase" }).fill(note);
        await page.keyboard.press("Enter");
        await see(page, `“${note}”`);
      };
      await accept(entry(page, "net10"), "Accept…", MARKUP);
      assert.match(await words(gate(page)), /Gate fails 39 regressed, 1 accepted/);
      await entry(page, "net10").getByRole("button", { name: "Undo" }).click();
      await see(page, "40 regressed");
      await accept(page, "Accept all 40…", "wider layers");
      assert.match(await words(gate(page)), /Gate passes 40 accepted/);
      const notes = await entry(page, "net10").locator(".acceptances li").allInnerTexts();
      assert.equal(notes.length, 2);
      assert.match(notes[0], /^Accepted on .*20\d\d.*: “<\/script><b>”.*Withdrawn on/);
      assert.match(notes[1], /“wider layers” sram up to 2\.00 KiB$/);
      assert.equal(service.curl(`projects/wide/commits/${sha("wider")}`).gate, "pass");
      assert.equal(await page.getByRole("button", { name: /^Accept/ }).count(), 0);
    }));

  it("lets only a writer accept, and names the token", () => {
    const [reader, writer] = [service.token("p", "read"), service.token("p", "write", "ada")];
    return open(`p/commits/${short("second")}`, async (page) => {
      const signIn = async (token) => {
        await page.getByLabel("Token").fill(token);
        await page.keyboard.press("Enter");
        await see(page, "Gate fails");
      };
      await signIn(reader);
      assert.equal(await page.getByRole("button", { name: /^Accept/ }).count(), 0);
      await click(page, "link", "Sign in with a write token");
      await signIn(writer);
      await click(page, "button", "Accept…");
      await page.keyboard.type("meant\n");
      await see(page, /Accepted by ada on .*“meant”/);
      await see(page, "Gate fails");
    });
  });
});

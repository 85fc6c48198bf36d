// The run view: stored, dropped on the page, and offline.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { after, before, describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import {
  assertAccessible,
  click,
  download,
  drawn,
  launch,
  param,
  pictures,
  see,
  viewAfter,
  withPage,
} from "./browser.js";
import { chain, MARKUP, markupPlan } from "./plans.js";
import { example, memreuse, scratchFile, Service, sourcePath } from "./service.js";

const column = (page, index) => page.locator(`.panel tbody td:nth-child(${index})`).allInnerTexts();

describe("a run", () => {
  const roomy = scratchFile("roomy.json", chain([1024, 4096, 2048, 512]));
  let browser, service;
  const open = (file, use, options) =>
    withPage(browser, `${service.url}/#/runs/${service.post("p", file).id}`, use, options);

  before(async () => ([browser, service] = await Promise.all([launch(), new Service().start()])));
  after(() => Promise.all([browser.close(), service.kill()]));

  it("shows its summary before the map has come, and can ask for the map again", () =>
    withPage(browser, service.url, async (page) => {
      const held = new Promise((hold) => page.route("**/reports/page", hold, { times: 1 }));
      await page.goto(`${service.url}/#/runs/${service.post("p", roomy).id}`);
      await see(page, "Loading the memory map");
      const summary = await page.getByRole("region", { name: "Summary" }).innerText();
      assert.match(summary, /Pass[^]*7\.50 KiB\s+6\.00 KiB\s+1\.50 KiB/);
      await (await held).abort();
      await see(page, "could not be reached");
      await click(page, "button", "Try again");
      await drawn(page);
      await page.goto(`${service.url}/#/runs/99999`);
      await page.getByRole("alert").getByText("99999").waitFor();
    }));

  it("has a map to hover, select, zoom, pan, search and colour, all kept in the address", () =>
    open(roomy, async (page) => {
      const [whole] = await pictures(page);
      const canvas = page.locator("canvas");
      const { x, y, width, height } = await canvas.boundingBox();
      await page.mouse.move(x + width / 2, y + height / 2);
      assert.match(await page.getByRole("tooltip").innerText(), /t1\n4\.00 KiB[^]*\[1024, 5120\)/);
      await page.mouse.click(x + width / 2, y + height / 2);
      await page.getByRole("group", { name: "Selection" }).getByText("block1/k2").waitFor();
      assert.equal(param(page, "tensor"), "t1");

      const zoomed = await viewAfter(page, () => page.mouse.wheel(0, -200));
      assert.ok(zoomed[0] > 0 && zoomed[2] > 0);
      const dragged = await viewAfter(page, async () => {
        await page.mouse.down();
        await page.mouse.move(x + width / 2 - 60, y + height / 2);
        await page.mouse.up();
      });
      assert.ok(dragged[0] > zoomed[0] && dragged[2] === zoomed[2]);
      const raised = await viewAfter(page, () => canvas.press("ArrowUp"));
      assert.ok(raised[2] > dragged[2]);
      await page.mouse.move(0, 0);
      await page.goBack();
      assert.ok((await pictures(page))[0] === whole, "Back shows the whole map again");

      await page.getByLabel("Colour by").selectOption("scope");
      await page.locator(".legend").getByText("block1").waitFor();
      const [coloured] = await pictures(page);
      await page.getByRole("searchbox").fill("relu");
      await click(page, "link", "2 tensors");
      await page.reload();
      assert.ok((await pictures(page))[0] !== coloured, "the search dims the map");
      assert.deepEqual(await column(page, 1), ["t1", "t3"]);
    }));

  it("ranks the peak, steps through the blocks and sorts its tables", () =>
    open(roomy, async (page) => {
      await drawn(page);
      assert.deepEqual(await column(page, 2), ["4.00 KiB", "2.00 KiB"]);
      await page.getByLabel("Group by").selectOption("scope");
      await page.locator(".panel td").getByText("block0").waitFor();
      await assertAccessible(page);

      await click(page, "link", "Membuf");
      await click(page, "button", "Previous step");
      await see(page, "Step 1");
      assert.deepEqual(await column(page, 4), ["read, last use", "written", "free"]);
      await assertAccessible(page);

      await click(page, "link", "Kernels");
      await page.locator(".panel tr.current").getByText("block0/k1").waitFor();
      await click(page, "link", "Tensors");
      await click(page, "link", "Size");
      await page.locator("th[aria-sort=descending]").waitFor();
      assert.deepEqual(await column(page, 1), ["t1", "t2", "t0", "t3"]);
      await click(page, "link", "t3");
      await page.getByRole("group", { name: "Selection" }).getByText("[7168, 7680)").waitFor();
      await assertAccessible(page);
    }));

  it("opens a long table at the selected row", () =>
    open(scratchFile("long.json", chain(Array(250).fill(8))), async (page) => {
      await page.goto(`${page.url()}?tab=tensors&tensor=t222`);
      await see(page, "201–250 of 250");
      await click(page, "button", "Previous page");
      await see(page, "101–200 of 250");
    }));

  it("explains a clash and a race, on a phone in the dark too", async () => {
    await open(
      scratchFile("clash.json", chain([64, 64, 64, 999], [0, 64, 96, 512])),
      async (page) => {
        const [whole] = await pictures(page);
        await page.locator("a.finding").first().press("Enter");
        const facts = await page.locator(".findings .facts").innerText();
        assert.match(
          facts,
          /Written\s+t2 by block1\/k2\s+Harmed\s+t1, needed by block1\/k2\s+Bytes\s+\[96, 128\)/,
        );
        const notes = await page.getByRole("list", { name: "Notes" }).innerText();
        assert.match(notes, /^"t2" is at \[96, 160\).*\n"t1" is at \[64, 128\)/);
        await see(page, /^Repair \w/);
        assert.ok((await pictures(page))[0] !== whole, "the map shows the clash");
        await assertAccessible(page);
      },
    );
    const phone = { viewport: { width: 375, height: 700 }, colorScheme: "dark" };
    const race = async (page) => {
      await page.locator("a.finding", { hasText: "error: race" }).first().click();
      await see(page, "Missing sync");
      assert.equal(await page.locator(".lanes .racing").count(), 2);
      assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
      await assertAccessible(page);
      await click(page, "button", "Switch between light and dark");
      await page.reload();
      await page.locator("html[data-theme=light]").waitFor();
    };
    await open(example("two_streams_faulty"), race, phone);
  });

  it("compares the planners, and gives the input and every export", () =>
    open(roomy, async (page) => {
      await click(page, "link", "Planners");
      assert.match(await page.locator("tr", { hasText: "tight" }).innerText(), /6\.00 KiB/);
      await assertAccessible(page);
      await click(page, "link", "Downloads");
      const input = await download(page, "The file, as uploaded");
      assert.deepEqual(readFileSync(input.path), readFileSync(roomy));
      const offered = service.curl("service").reports.filter(({ use }) => use !== "page");
      for (const { name } of offered)
        await page.getByRole("button", { name, exact: true }).waitFor();
      const membuf = await download(page, "membuf");
      assert.equal(membuf.name, "chain-mem_buf_info.ir");
      assert.match(readFileSync(membuf.path, "utf8"), /4096/);
      await assertAccessible(page);
    }));

  it("offers a smaller plan and a repaired one, which pass", async () => {
    await open(roomy, async (page) => {
      await click(page, "button", "Find a smaller plan");
      await see(page, "6.00 KiB, 20% smaller");
      await see(page, "Achievable");
      const checked = memreuse(
        "check",
        (await download(page, "Smaller plan")).path,
        "--format",
        "json",
      );
      assert.equal(JSON.parse(checked.stdout).arenas[0].size, 6144);
    });
    await open(example("residual_block_faulty"), async (page) => {
      await click(page, "button", "Repair the plan");
      assert.equal(memreuse("check", (await download(page, "Repaired plan")).path).status, 0);
    });
  });

  it("stops waiting for a job once the service refuses to tell of it", () =>
    open(example("attention_faulty"), async (page) => {
      const queued = { status: 202, json: { kind: "fix", state: "queued" } };
      const gone = { status: 404, json: { detail: "there is no such run" } };
      await page.route("**/jobs/fix", (route) =>
        route.fulfill(route.request().method() === "POST" ? queued : gone),
      );
      await click(page, "button", "Repair the plan");
      await page.getByRole("alert").getByText("there is no such run").waitFor();
    }));

  it("checks a dropped file or an XLA dump, and says why it cannot read another", () =>
    withPage(browser, `${service.url}/#/check`, async (page) => {
      await see(page, "Drop a memory plan here");
      await assertAccessible(page);
      await page
        .locator("[type=file]")
        .setInputFiles(scratchFile("cut.json", '{"version": 1, "gr'));
      await page
        .getByRole("alert")
        .getByText(/line 1/)
        .waitFor();

      const held = new Promise((hold) => page.route("**/check?*", hold, { times: 1 }));
      await page.evaluate(
        (text) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([text], "dropped.json"));
          dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
        },
        readFileSync(roomy, "utf8"),
      );
      await page.getByRole("progressbar").waitFor();
      await (await held).continue();
      await see(page, "✓ Pass");
      await page.getByLabel("Budget").fill("4KiB");
      await page.getByLabel("Budget").press("Enter");
      await see(page, "error: over-budget");

      await page.goto(`${service.url}/#/check`);
      await see(page, "Drop a memory plan here");
      const dump = sourcePath("tests/checker/formats/xla/dumps/three_files");
      await page
        .locator("[type=file]")
        .setInputFiles(readdirSync(dump).map((name) => join(dump, name)));
      await see(page, "✓ Pass");
      await drawn(page);
    }));

  it("shows markup in names as text, served and offline", async () => {
    const file = scratchFile("markup.json", markupPlan());
    const showsText = async (page) => {
      await page.locator("a.finding").first().click();
      await page.locator(".facts").getByRole("link", { name: MARKUP }).first().click();
      await page.getByRole("heading", { name: MARKUP, level: 2 }).waitFor();
      await drawn(page);
      assert.equal(await page.locator("b").count(), 0);
      const injected = await page.evaluate(() => {
        return new Promise((resolve) => {
          addEventListener("securitypolicyviolation", () => resolve("blocked"));
          window.ran = () => resolve("ran");
          document.body.append(Object.assign(document.createElement("script"), { text: "ran()" }));
        });
      });
      assert.equal(injected, "blocked");
    };
    await open(file, showsText, { tolerate: /inline script/ });
    const report = scratchFile("report.html");
    assert.equal(memreuse("check", file, "--format", "html", "-o", report).status, 1);
    await withPage(browser, pathToFileURL(report).href, showsText, { tolerate: /inline script/ });
  });

  it("puts several inputs, and the change from a baseline, in one offline file", async () => {
    const report = scratchFile("several.html");
    const unreadable = scratchFile("unreadable.json", "{");
    assert.equal(memreuse("check", roomy, unreadable, "--format", "html", "-o", report).status, 2);
    await withPage(browser, pathToFileURL(report).href, async (page) => {
      await page.getByRole("alert").waitFor();
      await page.getByLabel("File").selectOption("0");
      await page.getByRole("heading", { name: basename(roomy) }).waitFor();
      await drawn(page);
    });
    const smaller = scratchFile("smaller.json", chain([1024, 2048, 2048, 512]));
    memreuse("check", roomy, "--baseline", smaller, "--format", "html", "-o", report);
    await withPage(browser, pathToFileURL(report).href, async (page) => {
      await click(page, "link", "Change");
      assert.match(await page.locator(".causes tbody tr").first().innerText(), /t1[^]*\+2\.00 KiB/);
      await assertAccessible(page);
    });
  });
});

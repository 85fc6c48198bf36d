// Dropped files and folders: the page must come to the command's verdict, and never keep an old one.
import assert from "node:assert/strict";
import { readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { gzipSync } from "node:zlib";
import { assertAccessible, click, clipped, drawn, launch, see, withPage } from "./browser.js";
import { drop, dump, tree, verdict } from "./drops.js";
import { reluModel } from "./model.js";
import { chain } from "./plans.js";
import { memreuse, Service } from "./service.js";

const SAFE = chain([64, 64]);
const FAULTY = chain([64, 64], [0, 0]);

const clash = (file, text) => [file, text.replaceAll("offset=131072", "offset=0")];
const isModuleText = (file) => file.endsWith("optimizations.txt");
const withoutText = (file, text) => !isModuleText(file) && [file, text];
const withText = (change) => (file, text) =>
  isModuleText(file) ? change(file, text) : [file, text];

/** All that lies directly in each is dropped, and named to the command. */
const SETS = {
  "a dump whose smaller module fails": {
    ...dump("three_files", "dump"),
    ...dump("one_file", "dump", clash),
    "dump/module_0001.jit_f.before_optimizations.txt": "HloModule jit_f",
  },
  "modules of one name in sub-folders": {
    ...dump("one_file", "dumps/a"),
    ...dump("one_file", "dumps/b/deep", clash),
    ...dump("one_file", "dumps/c"),
  },
  "two folders": { ...dump("one_file", "a"), ...dump("one_file", "b", clash) },
  "loose files": {
    ...dump("three_files", ""),
    "safe.json": SAFE,
    "faulty.json": FAULTY,
    "relu.tflite": reluModel(),
    "empty.json": "",
    "notes.txt": "words",
  },
  "a build folder": {
    "build/models/relu.tflite": reluModel(),
    "build/é #1.json.gz": gzipSync(JSON.stringify(FAULTY)),
    "build/package.json": { name: "other" },
    "build/node_modules/plan.json": FAULTY,
    "build/cut.json": '{"graph": {',
    "build/graph.json": { graph: SAFE.graph },
    "build/log.txt": "words",
  },
  "parts that are packed or saved differently": {
    ...dump("three_files", "d/gz", (file, text) => [`${file}.gz`, gzipSync(text)]),
    ...dump("three_files", "d/wide", (file, text) => [
      file,
      Buffer.from(`\uFEFF${text}`, "utf16le"),
    ]),
    ...dump("three_files", "d/bare", withoutText),
  },
  "damaged parts": {
    ...dump("one_file", "d/whole"),
    ...dump(
      "three_files",
      "d/empty",
      withText((file) => [file, ""]),
    ),
    ...dump(
      "three_files",
      "d/cut",
      withText((file, text) => [`${file}.gz`, gzipSync(text).subarray(0, 99)]),
    ),
  },
  "a module without its assignment": {
    ...dump("one_file", "d"),
    ...dump("three_files", "d", (file, text) => !file.endsWith("assignment.txt") && [file, text]),
  },
  "a folder without a plan": { "a/safe.json": SAFE, "b/package.json": { name: "other" } },
};

const pathsIn = (folder) => readdirSync(folder).map((name) => join(folder, name));

/** Passed, failed, and all the rest: the page tells "unreadable" from "without a plan". */
function tallyIn(text) {
  const [, all, passed, failed] = /(\d+) inputs?: (\d+) passed, (\d+) failed/.exec(text) ?? [];
  return all && [passed, failed, all - passed - failed].map(Number);
}

describe("dropping files", () => {
  let browser, service;
  const open = (use, options) => withPage(browser, `${service.url}/#/check`, use, options);
  const file = (content) => join(tree({ "plan.json": content }), "plan.json");
  const noVerdict = async (page) => assert.equal(await page.locator(".verdict").count(), 0);

  before(async () => ([browser, service] = await Promise.all([launch(), new Service().start()])));
  after(() => Promise.all([browser.close(), service.kill()]));

  it("counts any set of them as the command does", () =>
    open(async (page) => {
      for (const [name, files] of Object.entries(SETS)) {
        const paths = pathsIn(tree(files));
        const { status, stderr } = memreuse("check", ...paths);
        await drop(page, ...paths);
        const { text, tone } = await verdict(page);
        const tally = tallyIn(text);
        assert.equal(tally[2] > 0 ? 2 : tally[1] > 0 ? 1 : 0, status, `${name}: ${text}`);
        // For a folder that it cannot take, the command stops before it counts.
        if (name !== "a folder without a plan") assert.deepEqual(tally, tallyIn(stderr), name);
        assert.equal(text.includes("✓ Pass"), status === 0, name);
        assert.equal(tone === "bad", status !== 0, name);
      }
    }));

  it("opens the worst input, shows no pass before all are checked, and fits a phone", () =>
    open(
      async (page) => {
        const held = new Promise((hold) => page.route("**/check?*faulty.json", hold, { times: 1 }));
        await drop(page, tree({ "a.json": chain([4096]), "z/faulty.json": FAULTY }));
        await see(page, "Checked 1 of 2 inputs");
        await noVerdict(page);
        await (await held).continue();
        await see(page, "error: overlap");
        await drawn(page);
        assert.deepEqual(await clipped(page), []);
        await assertAccessible(page);
        await page.getByRole("link", { name: "a.json" }).click();
        await page.getByRole("region", { name: "Summary" }).getByText("✓ Pass").waitFor();
        assert.match(
          (await verdict(page)).text,
          /Fail\s+2 inputs: 1 passed, 1 failed, 0 unreadable/,
        );
      },
      { viewport: { width: 375, height: 700 } },
    ));

  it("takes a folder from the picker too", () =>
    open(async (page) => {
      const chooser = page.waitForEvent("filechooser");
      await click(page, "button", "Choose a folder");
      await (await chooser).setFiles(tree(SETS["modules of one name in sub-folders"]));
      await see(page, "3 inputs: 2 passed, 1 failed");
      await see(page, "Symbolic links in a folder are not seen");
    }));

  it("says beside the verdict that a dump lacks its module text", () =>
    open(async (page) => {
      await drop(page, ...pathsIn(tree(dump("three_files", "", withoutText))));
      assert.equal((await verdict(page)).tone, "warn");
      assert.match(await page.locator(".summary .doubts").innerText(), /module text .* is missing/);
      await drop(page, ...pathsIn(tree(dump("three_files", ""))));
      assert.equal((await verdict(page)).tone, "good");
      assert.equal(await page.locator(".doubts").count(), 0);
    }));

  it("takes a drop after a reload, and replaces a verdict with whatever comes next", () =>
    open(async (page) => {
      const safe = file(SAFE);
      await drop(page, safe);
      await see(page, "✓ Pass");
      await page.reload();
      await page.waitForURL(/check$/);
      const next = {
        "holds no plan": join(tree({ "empty/": "" }), "empty"),
        "The file is empty": file(""),
      };
      for (const [said, path] of Object.entries(next)) {
        await drop(page, safe);
        await see(page, "✓ Pass");
        await drop(page, path);
        await page.getByRole("alert").getByText(said).waitFor();
        assert.doesNotMatch(await page.locator("main").innerText(), /Pass|curl/);
      }
    }));

  it("withdraws the verdict on a file that is built again, and checks the new one", () =>
    open(async (page) => {
      const path = file(SAFE);
      let seconds = 0;
      const rebuild = (content) => {
        writeFileSync(path, JSON.stringify(content));
        utimesSync(path, ++seconds * 1000, seconds * 1000);
      };
      const withdrawn = async () => {
        await see(page, "plan.json has changed on the disk");
        await noVerdict(page);
      };
      await drop(page, path);
      await see(page, "✓ Pass");
      rebuild(FAULTY);
      await page.getByLabel("Warnings fail").check();
      await withdrawn();
      await click(page, "button", "Check again");
      await see(page, "error: overlap");

      for (const [content, said] of [
        [SAFE, "✓ Pass"],
        [FAULTY, "✕ Fail"],
      ]) {
        rebuild(content);
        await page.evaluate(() => dispatchEvent(new Event("focus")));
        await withdrawn();
        await page.locator("[type=file]").setInputFiles(path);
        await see(page, said);
      }
    }));
});

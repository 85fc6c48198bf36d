// A report of the Python package, as a notebook shows it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import { launch, see, withPage } from "./browser.js";
import { example, scratchFile } from "./service.js";

const python = process.env.MEMREUSE_PYTHON;
if (!python) {
  console.log("Skipped: the Python package is not built.");
  process.exit(77);
}

const SHOW = "import memreuse, sys; print(memreuse.check(sys.argv[1])._repr_html_())";

describe("a report in a notebook", () => {
  let browser;
  before(async () => (browser = await launch()));
  after(() => browser.close());

  it("shows the page, whose links stay in its frame", () => {
    const cell = execFileSync(python, ["-c", SHOW, example("two_streams_faulty")]);
    const notebook = scratchFile("notebook.html", `<meta charset="utf-8">${cell}`);
    return withPage(browser, pathToFileURL(notebook).href, async (page) => {
      const frame = page.frameLocator("iframe");
      await see(frame, "1 race");
      await frame.locator("canvas").first().waitFor();
      await frame.locator("a", { hasText: "Kernels" }).click();
      await see(frame, "merge/add");
      const addresses = page.frames().map((each) => each.url());
      assert.deepEqual(addresses, [pathToFileURL(notebook).href, "about:srcdoc#/?tab=kernels"]);
    });
  });
});

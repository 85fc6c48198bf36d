// What must stay in sight and readable, from a phone to a laptop.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { assertAccessible, click, clipped, drawn, launch, see, withPage } from "./browser.js";
import { chain } from "./plans.js";
import { scratchFile, Service } from "./service.js";

const SERIES = "keyword_spotter_int8";

// Spacing stands in for fonts that are not installed. The widest is half as wide again as DejaVu.
const FONTS = {
  "the installed font": "",
  "a narrow font": "* { letter-spacing: -0.08em !important }",
  "a wide font": "* { font-family: monospace !important; letter-spacing: 0.25em !important }",
};

describe("the layout", () => {
  let browser, service, first, grown, late;
  const open = (route, width, css, use) =>
    withPage(browser, `${service.url}/#/${route}`, use, { css, viewport: { width, height: 700 } });

  before(async () => {
    [browser, service] = await Promise.all([launch(), new Service().start()]);
    [first, grown] = [204800, 409600].map((size) => {
      const document = chain([102400, size, 51200]);
      document.plan.arenas = [{ id: "activations", capacity: 1 << 20 }];
      const query = { series: SERIES, commit: `c${size}` };
      return service.post("p", scratchFile("plan.json", document), query).id;
    });
    service.configure("p", { budgets: { "*": 500000 } });
    late = service.post(
      "late",
      scratchFile("late.json", {
        version: 1,
        graph: { tensors: [{ id: "t", size: 12864, live: [[777777, 777779]] }], kernels: [] },
        plan: { placements: [{ tensor: "t", offset: 3211264 }] },
      }),
    ).id;
  });
  after(() => Promise.all([browser.close(), service.kill()]));

  for (const [font, css] of Object.entries(FONTS)) {
    for (const width of [375, 768, 1024]) {
      it(`hides no column of a run, a list or a comparison at ${width} pixels, in ${font}`, () =>
        open("", width, css, async (page) => {
          const views = {
            "": SERIES,
            "projects/p/regressions": "Accept…",
            [`runs/${grown}?tab=membuf`]: "read, last use",
            [`runs/${grown}?tab=peak`]: "of holes",
            [`runs/${grown}?tab=kernels&tensor=t1`]: "Live bytes",
            "projects/p/runs": "no baseline",
            [`compare?base=${first}&run=${grown}`]: "resized",
            check: "Drop a memory plan here",
          };
          for (const [route, text] of Object.entries(views)) {
            await page.goto(`${service.url}/#/${route}`);
            await see(page, text);
            assert.deepEqual(await clipped(page), [], route);
            if (width === 375 && !css) await assertAccessible(page);
          }
        }));
    }

    it(`has room for every column of a tensor with a large offset and late steps, in ${font}`, () =>
      open(`runs/${late}?tab=tensors`, 1366, css, async (page) => {
        await see(page, "[777777, 777779)");
        assert.deepEqual(await clipped(page), []);
      }));
  }

  it("fits a table again when the window or the table changes", () =>
    open("projects/p/regressions", 2400, "", async (page) => {
      const heading = page.getByText("What happened");
      await heading.waitFor();
      await page.setViewportSize({ width: 375, height: 700 });
      await heading.waitFor({ state: "hidden" });
      assert.deepEqual(await clipped(page), []);
      await page.setViewportSize({ width: 2400, height: 700 });
      await heading.waitFor();
      await click(page, "button", "Accept…");
      for (let width = 1100; width >= 600; width -= 50) {
        await page.setViewportSize({ width, height: 700 });
        assert.deepEqual(await clipped(page), [], `${width} pixels`);
      }
    }));

  it("keeps a series' name on one line", () =>
    open("projects/p/regressions", 900, "", async (page) => {
      const name = page.getByRole("link", { name: SERIES }).first();
      assert.equal(await name.evaluate((link) => link.getClientRects().length), 1);
    }));

  it("moves the keyboard's focus to a new view without framing it", () =>
    open("projects/p/runs", 1366, "", async (page) => {
      await page.getByRole("link", { name: `run ${first}` }).press("Enter");
      await drawn(page);
      const outline = (main) => getComputedStyle(main).outlineStyle;
      assert.equal(await page.locator("main:focus").evaluate(outline), "none");
      assert.equal(await page.getByText("no baseline").count(), 1, "it is said once");
    }));
});

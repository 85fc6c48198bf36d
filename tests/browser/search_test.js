// Finding a tensor in a run, and passing on what one sees as a link.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { click, drawn, launch, param, pictures, see, viewAfter, withPage } from "./browser.js";
import { chain } from "./plans.js";
import { scratchFile, Service } from "./service.js";

const paramBecomes = (page, name, value) => page.waitForURL(() => param(page, name) === value);

const arenaShown = (page) => page.getByRole("combobox", { name: "Arena" }).inputValue();

/** t0 to t9 lie in the large arena, which opens first; t10 and t11 in a small one. */
function twoArenas() {
  const document = chain([...Array(10).fill(4096), 64, 64]);
  document.plan.arenas = [{ id: "large" }, { id: "small" }];
  Object.assign(document.plan.placements[10], { arena: "small", offset: 0 });
  Object.assign(document.plan.placements[11], { arena: "small", offset: 64 });
  return document;
}

/** How many pixels mark small matches, and where the middle one is. */
function marked(canvas) {
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const found = [];
  for (let at = 0; at < data.length; at += 4) {
    if (data[at] === 0xd6 && data[at + 1] === 0x18 && data[at + 2] === 0x9a) found.push(at / 4);
  }
  const middle = found[found.length >> 1];
  return { pixels: found.length, x: middle % width, y: Math.floor(middle / width) };
}

describe("the search", () => {
  let browser, service;
  const open = (document, use) => {
    const { id } = service.post("p", scratchFile("plan.json", document));
    return withPage(browser, `${service.url}/#/runs/${id}`, async (page) => {
      await drawn(page);
      await use(page, page.getByRole("searchbox"));
    });
  };

  before(async () => ([browser, service] = await Promise.all([launch(), new Service().start()])));
  after(() => Promise.all([browser.close(), service.kill()]));

  it("keeps what is typed while the address catches up, and follows Back", () =>
    open(chain([64, 64, 64]), async (page, box) => {
      // A key lands between each change of the address and the page's hearing of it.
      await box.evaluate((input) => {
        const keys = [..."ock1/k2"];
        const press = () => {
          input.value += keys.shift() ?? "";
          input.dispatchEvent(new Event("input"));
        };
        addEventListener("hashchange", () => keys.length > 0 && press());
      });
      await box.fill("bl");
      await paramBecomes(page, "q", "block1/k2");
      assert.equal(await box.inputValue(), "block1/k2");
      await page.goBack();
      await page.locator(".toolbar a").waitFor({ state: "detached" });
      assert.equal(await box.inputValue(), "");
    }));

  it("goes with Enter to the very name, in any arena, and then from hit to hit", () =>
    open(twoArenas(), async (page, box) => {
      await box.fill("\t t11 ");
      await see(page, "1 tensor, none in this arena");
      await box.press("Enter");
      await paramBecomes(page, "arena", "small");
      assert.deepEqual([param(page, "q"), param(page, "tensor")], ["t11", "t11"]);

      await box.fill("t1");
      const keys = [
        ["Enter", "t1"],
        ["Enter", "t10"],
        ["Enter", "t11"],
        ["Enter", "t1"],
        ["Shift+Enter", "t11"],
      ];
      for (const [key, tensor] of keys) {
        await box.press(key);
        await paramBecomes(page, "tensor", tensor);
      }
    }));

  it("stays in the arena where a tensor was found", () =>
    open(twoArenas(), async (page) => {
      const start = page.url();
      for (const next of ["block5/k11", "Clear the selection"]) {
        await page.goto(`${start}?tensor=t10`);
        await page.getByRole("heading", { name: "t10" }).waitFor();
        await page
          .getByRole("group", { name: "Selection" })
          .getByRole("link", { name: next })
          .click();
        await page.getByRole("heading", { name: "t10" }).waitFor({ state: "detached" });
        assert.equal(await arenaShown(page), "small");
      }
    }));

  it("marks one small hit on a crowded map, where a click selects it", () => {
    const count = 3000;
    const offsets = Array.from({ length: count }, (_, i) => (i % 1000) * 64);
    return open(chain(Array(count).fill(64), offsets), async (page, box) => {
      await box.fill("t1500");
      await see(page, "small match");
      await drawn(page);
      const canvas = page.locator("canvas");
      const { pixels, x, y } = await canvas.evaluate(marked);
      assert.equal(pixels, 7 * 7);
      await canvas.click({ position: { x: x + 2, y: y + 2 } });
      await paramBecomes(page, "tensor", "t1500");
    });
  });

  it("gives links that open the same view, whatever was selected before", () =>
    open(chain(Array(400).fill(64)), async (page) => {
      const opensAlike = async () => {
        await page.mouse.move(0, 0);
        const [here] = await pictures(page);
        const href = page.url();
        await withPage(browser, href, async (other) => {
          assert.ok((await pictures(other))[0] === here, href);
          assert.equal(other.url(), href);
        });
      };
      await page.goto(`${page.url()}?tab=kernels`);
      await click(page, "link", "block1/k2");
      await click(page, "link", "Tensors");
      await click(page, "link", "t90");
      await page.getByRole("heading", { name: "t90" }).waitFor();
      const zoomed = await viewAfter(page, () => click(page, "button", "Zoom in"));
      assert.ok(zoomed[0] < 90 && 91 < zoomed[1], `${zoomed}`);
      await opensAlike();

      await click(page, "link", "Kernels");
      const moved = await viewAfter(page, () => click(page, "link", "block2/k5"));
      assert.ok(moved[0] < 5 && 6 < moved[1], `${moved}`);
      await opensAlike();
    }));

  it("keeps a zoom that goes on while the address catches up", () =>
    open(chain(Array(64).fill(64)), async (page) => {
      await page.getByLabel("Zoom in").evaluate((button) => {
        addEventListener("hashchange", () => button.click(), { once: true, capture: true });
        button.click();
      });
      // A quarter of the 65 steps, the last of which is the caller's.
      await page.waitForURL(/view=24\.375,40\.625,/);
    }));
});

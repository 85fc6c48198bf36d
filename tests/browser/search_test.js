// Finding a tensor in a run, and passing on what one sees as a link.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { drawn, launch, param, withPage } from "./browser.js";
import { chain } from "./plans.js";
import { scratchFile, Service } from "./service.js";

const paramBecomes = (page, name, value) => page.waitForURL(() => param(page, name) === value);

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
});

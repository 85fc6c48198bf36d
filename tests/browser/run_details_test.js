// What the run view says of tensors and kernels, and that it can be seen.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import {
  assertAccessible,
  click,
  clipped,
  drawn,
  launch,
  see,
  withPage,
} from "./browser.js";
import { chain } from "./plans.js";
import { scratchFile, Service } from "./service.js";

const FILE = "/home/ada/nets/model.py";
/** Each tab, with a word that shows that it has been drawn. */
const PANELS = { tensors: "Offset", kernels: "Live bytes", membuf: "Status", peak: "holes" };
const ARENA = "params['encoder']['layer3']['attention']['query']['kernel']";

/** Kernels 0 to 2 come from lines 4, 41 and 42, the last has no source, and t2 lands on t1. */
function located() {
  const document = chain([1024, 4096, 2048, 512], [0, 1024, 4096, 0]);
  [4, 41, 42].forEach((line, i) => {
    const scope = ["embed", "encoder/attn", "encoder/mlp"][i];
    Object.assign(document.graph.kernels[i], {
      location: { file: FILE, line },
      scope,
    });
  });
  document.graph.tensors.push({ id: "w", size: 64, kind: "input" });
  document.plan.arenas = [{ id: "temp" }, { id: "parameter/0", name: ARENA }];
  document.plan.placements.push({
    tensor: "w",
    arena: "parameter/0",
    offset: 0,
  });
  return document;
}

const rows = async (page) =>
  (await page.locator(".panel tbody tr").allInnerTexts()).map((row) =>
    row.replace(/\s+/g, " "),
  );

describe("the details of a run", () => {
  let browser, service;
  const open = (document, query, use, options) => {
    const { id } = service.post("p", scratchFile("plan.json", document));
    const url = `${service.url}/#/runs/${id}`;
    const show = async (page, query, text) => {
      await page.goto(`${url}?${query}`);
      await see(page, text);
    };
    return withPage(
      browser,
      `${url}?${query}`,
      (page) => use(page, show.bind(null, page)),
      options,
    );
  };

  before(
    async () =>
      ([browser, service] = await Promise.all([
        launch(),
        new Service().start(),
      ])),
  );
  after(() => Promise.all([browser.close(), service.kill()]));

  it("tell of strides, zeros, over-reads and fused kernels", () => {
    const document = chain([1024, 4096, 2048, 512], [0, 1024, 8192, 12288]);
    const { tensors, kernels } = document.graph;
    Object.assign(tensors[0], { zeroed: [[1000, 1024]], over_read: 16 });
    tensors.push({
      id: "column",
      size: 64,
      view: { of: "t0", rows: 4, stride: 100 },
    });
    kernels[1].inputs.push("column");
    document.plan.fused = [[kernels[1].id, kernels[2].id]];
    return open(document, "tensor=column", async (page, show) => {
      await see(page, "4 rows, 100 bytes apart");
      await see(page, "[0, 316)");
      await show(
        "tensor=t0",
        "[1000, 1024) are always zero; readers may load 16 bytes past",
      );
      await show("tensor=t1", "not stored, as it never leaves a fused kernel");
      await show("step=2", `${kernels[1].id} to ${kernels[2].id} run as one`);
    });
  });

  it("give the location and the scope wherever a tensor or a kernel is named", () =>
    open(located(), "", async (page, show) => {
      const text = (selector) => page.locator(selector).first().innerText();
      assert.match(await text("a.finding"), /model\.py:42, in encoder\/mlp$/);
      await page.locator("canvas[aria-busy=false]").hover();
      assert.match(
        await text("[role=tooltip]"),
        /^t1\n[^]*\nmodel\.py:41, in encoder\/attn\n/,
      );

      await show("finding=1", "Harmed");
      assert.match(
        await text(".facts"),
        /t2 [^]*py:42, in encoder\/mlp\s+Harmed[^]*py:41, in enc/,
      );
      for (const query of ["tensor=t1", "step=1"]) {
        await show(query, query === "step=1" ? "at step 1" : "Made by");
        assert.ok(
          (await text(".details")).includes(
            `Location\n${FILE}:41\nScope\nencoder/attn`,
          ),
        );
      }
      for (const [tab, sign] of Object.entries(PANELS)) {
        await show(`tab=${tab}`, sign);
        assert.match(
          await text(".panel tbody"),
          /(t1|k1)[^]{1,8}model\.py:41, in encoder\/attn/,
          tab,
        );
      }
      await assertAccessible(page);
    }));

  it("group, colour and search by them", () =>
    open(
      located(),
      "tab=peak&group=location&colour=scope",
      async (page, show) => {
        await drawn(page);
        assert.deepEqual(await rows(page), [
          "model.py:41 1 tensor 4.00 KiB 67%",
          "model.py:42 1 tensor 2.00 KiB 33%",
        ]);
        const legend = await page.locator(".legend [title]").allInnerTexts();
        assert.deepEqual(legend.map((name) => name.trim()).sort(), [
          "block1",
          "embed",
          "encoder/attn",
          "encoder/mlp",
        ]);
        await click(page, "link", "model.py:41");
        await page
          .getByRole("link", { name: "1 tensor", exact: true })
          .waitFor();
        const found = {
          "model.py:4": ["t0"],
          "ENCODER/": ["t1", "t2"],
          "model.py": ["t0", "t1", "t2"],
        };
        for (const [text, names] of Object.entries(found)) {
          await show(
            `tab=tensors&q=${text}`,
            new RegExp(`^${names.length} tensors?$`),
          );
          await page
            .locator("table.sorted tbody tr")
            .nth(names.length - 1)
            .waitFor();
          assert.deepEqual(
            await page.locator(".panel tbody a").allInnerTexts(),
            names,
          );
        }
      },
    ));

  it("name an arena beside its id", () =>
    open(located(), "tensor=w", async (page) => {
      await page
        .locator(".details")
        .getByText(`parameter/0 (${ARENA})`)
        .waitFor();
      assert.equal(
        await page.locator(".map-pane option:checked").first().innerText(),
        `parameter/0 (${ARENA})`,
      );
      assert.ok(
        (await page.locator(".arenas tr.current").innerText()).includes(ARENA),
      );
    }));

  it("give shares of a peak that add up where tensors share bytes", () => {
    const document = chain([400, 400], [0, 0]);
    document.graph.tensors[1].may_overwrite = ["t0"];
    document.graph.tensors.push({ id: "scratch", size: 200 });
    document.graph.kernels[1].workspaces = ["scratch"];
    document.plan.placements.push({ tensor: "scratch", offset: 400 });
    return open(document, "", async (page) => {
      await see(
        page,
        /shares are of 1000 B.* 400 B, which the peak counts once/,
      );
      for (const group of ["tensor", "scope", "op", "kind"]) {
        await page.getByLabel("Group by").selectOption(group);
        await page
          .getByRole("table", { name: `The peak by ${group}` })
          .waitFor();
        const shares = (await rows(page)).map((row) =>
          Number(/([\d.]+)%$/.exec(row)[1]),
        );
        assert.equal(
          shares.reduce((a, b) => a + b),
          100,
          group,
        );
      }
    });
  });

  it("come into sight on a phone, and hide nothing for good", () => {
    const viewport = { width: 375, height: 700 };
    const tap = async (page) => {
      await page.locator("canvas[aria-busy=false]").tap();
      const details = await page
        .getByRole("group", { name: "Selection" })
        .boundingBox();
      assert.ok(
        details.y > 0 && details.y + details.height <= viewport.height + 0.5,
        details,
      );
      await page.evaluate(() => scrollTo(0, 1e6));
      const panel = await page.locator(".panel").boundingBox();
      assert.ok(
        panel.y + panel.height <= details.y,
        "the panel's end can be scrolled clear",
      );
    };
    return open(located(), "", tap, { viewport, hasTouch: true });
  });

  it("cut no column off at 1280 pixels, however long the names", () => {
    const long = (name) =>
      `"${"loop_multiply_transpose_fusion_".repeat(3)}${name}"`;
    const text = JSON.stringify(located()).replace(
      /"(t\d|Conv|ReLU)"/g,
      (_, name) => long(name),
    );
    const check = async (page, show) => {
      for (const [tab, sign] of Object.entries(PANELS)) {
        await show(`tab=${tab}`, sign);
        assert.deepEqual(await clipped(page), [], tab);
        const cut = (cells) =>
          cells
            .filter((cell) => cell.scrollWidth > cell.clientWidth + 1)
            .map((cell) => cell.textContent);
        assert.deepEqual(
          await page.locator("main :is(th, td)").evaluateAll(cut),
          [],
          tab,
        );
      }
    };
    return open(text, "", check, { viewport: { width: 1280, height: 720 } });
  });
});

// Chromium, and what the tests ask of a page in it.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, delimiter, join } from "node:path";
import { sourcePath } from "./service.js";

const SKIPPED = 77;
const PATIENCE_MS = Number(process.env.MEMREUSE_PATIENCE_MS ?? 120_000);
// A folder from `npm run build`, to test in place of the page that the program embeds.
const PAGE_DIST = process.env.MEMREUSE_PAGE_DIST;
const tool = createRequire(
  join(process.env.MEMREUSE_PAGE_TOOLS ?? sourcePath("web"), "package.json"),
);

const chromiumPath = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync);
if (!chromiumPath) {
  console.log("Skipped: there is no chromium on PATH.");
  process.exit(SKIPPED);
}

export const launch = () =>
  tool("playwright-core").chromium.launch({
    executablePath: chromiumPath,
    args: ["--disable-gpu"],
  });

// The page's security policy would block a style element.
function addStyle(css) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  document.adoptedStyleSheets = [sheet];
}

/**
 * Runs `use` on a new page. It fails if a script throws, if the security policy blocks anything, or
 * if anything is asked of a host other than the page's. `tolerate` matches an error to expect,
 * and `css` is added to the page's style.
 */
export async function withPage(browser, url, use, { tolerate, css, ...options } = {}) {
  const context = await browser.newContext({ viewport: { width: 1366, height: 768 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  if (css) await context.addInitScript(addStyle, css);
  if (PAGE_DIST) {
    await context.route(/\/app\.(js|css)(\?|$)/, (route) =>
      route.fulfill({ path: join(PAGE_DIST, basename(new URL(route.request().url()).pathname)) }),
    );
  }
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    const refused = message.text().startsWith("Failed to load resource");
    if (message.type() === "error" && !refused && !tolerate?.test(message.text()))
      faults.push(message.text());
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin)
      faults.push(`asked for ${request.url()}`);
  });
  try {
    await page.goto(url);
    await use(page);
  } finally {
    await context.close();
    assert.deepEqual(faults, []);
  }
}

export const see = (page, text) => page.getByText(text).first().waitFor();
export const click = (page, role, name) =>
  page.getByRole(role, { name, exact: true }).first().click();
export const param = (page, name) => new URLSearchParams(page.url().split("?")[1]).get(name);

/** Waits until every map has drawn what the address asks for. */
export async function drawn(page) {
  await page.locator("canvas").first().waitFor();
  await page.evaluate(async () => {
    do await new Promise(requestAnimationFrame);
    while (document.querySelector("canvas[aria-busy=true]"));
  });
}

export async function pictures(page) {
  await drawn(page);
  return page.locator("canvas").evaluateAll((all) => all.map((canvas) => canvas.toDataURL()));
}

/** Loads the page again, and gives every text that its maps then draw. */
export async function captions(page) {
  await page.addInitScript(() => {
    const { prototype } = CanvasRenderingContext2D;
    const { fillText } = prototype;
    window.captions = new Set();
    prototype.fillText = function (text, ...place) {
      window.captions.add(text);
      fillText.call(this, text, ...place);
    };
  });
  await page.reload();
  await drawn(page);
  return page.evaluate(() => [...window.captions]);
}

/** Runs `action`, waits until it has changed the address's `view`, and gives that as numbers. */
export async function viewAfter(page, action) {
  const before = param(page, "view");
  await action();
  await page.waitForURL(() => param(page, "view") !== before);
  return param(page, "view").split(",").map(Number);
}

export async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), click(page, "button", name)]);
  return { name: file.suggestedFilename(), path: await file.path() };
}

/** The names of the boxes, the page among them, that hide something to their right. */
export const clipped = (page) =>
  page.locator("html, .scroller, .summary, .panel").evaluateAll(async (all) => {
    // A table follows a change of size in the frame after the one that shows it.
    for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
    return all
      .filter((box) => box.scrollWidth > box.clientWidth)
      .map((box) => box.ariaLabel ?? "the page");
  });

/** Fails on anything that axe calls serious, and if the page scrolls sideways. */
export async function assertAccessible(page) {
  if (!(await page.evaluate(() => "axe" in window))) {
    await page.evaluate(readFileSync(tool.resolve("axe-core/axe.min.js"), "utf8"));
  }
  const found = await page.evaluate(async () => {
    const { violations } = await window.axe.run({ resultTypes: ["violations"], preload: false });
    const { scrollWidth, clientWidth } = document.documentElement;
    return violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)
      .concat(scrollWidth > clientWidth ? ["the page scrolls sideways"] : []);
  });
  assert.deepEqual(found, [], page.url());
}

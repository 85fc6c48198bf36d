// How soon a run is usable in headless Chromium, and how long zooming keeps input waiting.
//
//   MEMREUSE_PROGRAM=build/bin/memreuse MEMREUSE_CORPUS=DIR node tests/bench/page/page_bench.js [TENSORS]
//
// Times are on the clock, as a user meets them, so run it on an idle machine; the CPU rows say whose
// work it was. Each plan is opened on a newly started service. There are two baselines: the service
// reading and checking the plan again, which the map of a large run must not wait for, and drawing
// the same number of rectangles once with the canvas's own fillRect.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { drawn, launch, withPage } from "../../browser/browser.js";
import { memreuse, scratchFile, Service } from "../../browser/service.js";

const REPEATS = 3;
const TENSORS = Number(process.argv[2] ?? 1_000_000);

/** A chain of kernels whose tensors each live for up to 100 steps, in 128 rotating slots. */
function generatedPlan(count) {
  const path = scratchFile(`generated-${count}.json`, '{"version":1,"graph":{"tensors":[');
  const list = (item, closing) => {
    for (let first = 0; first < count; first += 10_000) {
      const items = Array.from({ length: Math.min(10_000, count - first) }, (_, i) =>
        item(first + i),
      );
      appendFileSync(path, (first > 0 ? "," : "") + JSON.stringify(items).slice(1, -1));
    }
    appendFileSync(path, closing);
  };
  const scatter = (i, range) => (Math.imul(i, 2654435761) >>> 8) % range;
  const kernel = (i) => ({
    id: `layer${i >> 8}/k${i}`,
    op: ["Conv", "ReLU", "Add", "MatMul"][scatter(i, 4)],
    inputs: [i - 1, i - 2 - scatter(i, 98)].filter((from) => from >= 0).map((from) => `t${from}`),
    outputs: [`t${i}`],
  });
  list((i) => ({ id: `t${i}`, size: 64 * (1 + scatter(i, 1024)) }), '],"kernels":[');
  list(kernel, `],"outputs":["t${count - 1}"]},"plan":{"placements":[`);
  list((i) => ({ tensor: `t${i}`, offset: (i % 128) * 65536 }), "]}}");
  return path;
}

function corpusPlan() {
  const path = scratchFile("Y_1.json");
  const csv = join(process.env.MEMREUSE_CORPUS, "data/lifetimes/iopddl/Y_1.csv");
  const planned = memreuse("plan", csv, "--planner", "first-fit", "-o", path);
  if (planned.status !== 0) throw new Error(planned.stderr);
  return path;
}

function recordMilestones() {
  window.reached = {};
  const marks = { summary: ".summary", usable: "canvas[aria-busy=false]" };
  new MutationObserver(() => {
    for (const [name, selector] of Object.entries(marks)) {
      if (document.querySelector(selector)) window.reached[name] ??= performance.now();
    }
  }).observe(document, { subtree: true, childList: true, attributes: true });
}

/** The longest that the main thread was away while the map was zoomed in, dragged and zoomed out. */
async function longestBlock(page) {
  await page.evaluate(() => {
    let last = performance.now();
    window.longest = 0;
    setInterval(() => {
      window.longest = Math.max(window.longest, performance.now() - last);
      last = performance.now();
    }, 4);
  });
  const { x, y, width, height } = await page.locator("canvas").boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  for (let turn = 0; turn < 12; turn++) await page.mouse.wheel(0, -60);
  await page.mouse.down();
  await page.mouse.move(x + 100, y + 60, { steps: 20 });
  await page.mouse.up();
  for (let turn = 0; turn < 12; turn++) await page.mouse.wheel(0, 60);
  await page.waitForURL(/view=/);
  await drawn(page);
  return page.evaluate(() => window.longest);
}

/** From selecting a tensor until the graph around it is in the document. */
function graphMs(tensor) {
  const start = performance.now();
  location.hash = `${location.hash.split("?")[0]}?tab=graph&tensor=${tensor}`;
  return new Promise((resolve) => {
    new MutationObserver(() => {
      if (document.querySelector(".drawing .selected")) resolve(performance.now() - start);
    }).observe(document, { subtree: true, childList: true });
  });
}

function fillRectMs(count) {
  const context = new OffscreenCanvas(800, 400).getContext("2d");
  const start = performance.now();
  for (let i = 0; i < count; i++) {
    context.fillStyle = i % 2 ? "#77aadd" : "#eedd88";
    context.fillRect((i * 800) / count, (i % 128) * 3, 1, 3);
  }
  context.getImageData(0, 0, 1, 1);
  return performance.now() - start;
}

/** Milliseconds of CPU so far. The browser's share is mostly that of receiving the data. */
async function cpuTimes(browser, service) {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  await session.detach();
  const total = (wanted) => processInfo.reduce((sum, p) => sum + wanted(p) * p.cpuTime * 1000, 0);
  const fields = readFileSync(`/proc/${service.child.pid}/stat`, "utf8").split(") ")[1].split(" ");
  return {
    service: (Number(fields[11]) + Number(fields[12])) * 10,
    browser: total(({ type }) => type !== "renderer"),
    page: total(({ type }) => type === "renderer"),
  };
}

async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

async function untilIdle(service) {
  const metrics = async () => (await fetch(`${service.url}/metrics`)).text();
  while (/lane="large-checks"} [1-9]/.test(await metrics())) await sleep(20);
}

async function sample(browser, service, { id, report }) {
  await service.kill();
  await service.start();
  const row = {};
  await withPage(browser, `${service.url}/healthz`, async (page) => {
    await page.addInitScript(recordMilestones);
    const before = await cpuTimes(browser, service);
    await page.goto(`${service.url}/#/runs/${id}`);
    await drawn(page);
    const after = await cpuTimes(browser, service);
    const { summary, usable, data } = await page.evaluate(() => ({
      ...window.reached,
      data: performance
        .getEntriesByType("resource")
        .find(({ name }) => name.endsWith("/page"))
        .toJSON(),
    }));
    Object.assign(row, {
      summary,
      usable,
      "of it, until the data was asked for": data.startTime,
      "of it, until the data came": data.responseEnd - data.startTime,
      "of it, after the data came": usable - data.responseEnd,
      "data, MB": data.decodedBodySize / 1e6,
    });
    for (const part in after) row[`CPU, ${part}`] = after[part] - before[part];
    row["longest block"] = await longestBlock(page);
    // Only the generated plan has kernels. Its last tensors take the longest to look up.
    if (report.totals.kernels > 0) row.graph = await page.evaluate(graphMs, `t${TENSORS - 200}`);
    row["fillRect baseline"] = await page.evaluate(fillRectMs, report.totals.tensors);
  });
  await service.kill();
  await service.start();
  row["check again baseline"] = await timed(() => service.curl(`runs/${id}/reports/json`));
  return row;
}

async function measure(browser, file) {
  const service = await new Service().start();
  let run;
  const upload = await timed(() => (run = service.post("bench", file)));
  const stored = await timed(() => untilIdle(service));
  const samples = [];
  for (let repeat = 0; repeat < REPEATS; repeat++)
    samples.push(await sample(browser, service, run));
  await service.kill();
  const median = (key) => samples.map((row) => row[key]).sort((a, b) => a - b)[REPEATS >> 1];
  const ratio = (baseline) => Number((median("usable") / median(baseline)).toFixed(2));
  return {
    "upload, once": Math.round(upload),
    "then storing the map, once": Math.round(stored),
    ...Object.fromEntries(Object.keys(samples[0]).map((key) => [key, Math.round(median(key))])),
    "usable / check again": ratio("check again baseline"),
    "usable / fillRect": ratio("fillRect baseline"),
  };
}

const browser = await launch();
const results = {};
const record = (plan, figures) => {
  for (const [name, figure] of Object.entries(figures)) (results[name] ??= {})[plan] = figure;
};
if (process.env.MEMREUSE_CORPUS) record("Y_1.csv", await measure(browser, corpusPlan()));
else console.log("Y_1.csv is skipped: MEMREUSE_CORPUS is not set.");
record(
  `${TENSORS.toLocaleString("en-US")} tensors`,
  await measure(browser, generatedPlan(TENSORS)),
);
await browser.close();
console.log(`Milliseconds, median of ${REPEATS}:`);
console.table(results);

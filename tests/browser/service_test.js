// The page with the service's life around it: empty, restarted, locked, and behind a proxy.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { after, before, describe, it } from "node:test";
import { assertAccessible, click, download, drawn, launch, see, withPage } from "./browser.js";
import { example, withService } from "./service.js";

/** A reverse proxy that serves only what is under `prefix`, and takes that off. */
async function startProxy(prefix, target) {
  const proxy = createServer((incoming, answer) => {
    if (!incoming.url.startsWith(`${prefix}/`)) return answer.writeHead(404).end();
    const { method, headers } = incoming;
    const onward = request(
      target + incoming.url.slice(prefix.length),
      { method, headers },
      (reply) => reply.pipe(answer.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(onward.on("error", () => answer.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy;
}

describe("the service's page", () => {
  let browser;
  before(async () => (browser = await launch()));
  after(() => browser.close());

  it("shows a safe and a faulty run that were posted before a kill", () =>
    withService(async (service) => {
      const safe = service.post("demo", example("residual_block"), { commit: "safe" });
      const faulty = service.post("demo", example("residual_block_faulty"), { commit: "faulty" });
      assert.deepEqual([safe.report.verdict, faulty.report.verdict], ["pass", "fail"]);
      await service.kill();
      await service.start();
      await withPage(browser, service.url, async (page) => {
        await click(page, "link", "2 runs");
        await page.getByRole("checkbox").first().waitFor();
        await click(page, "link", `run ${safe.id}`);
        await see(page, "✓ Pass");
        await drawn(page);
        await page.goBack();
        await click(page, "link", `run ${faulty.id}`);
        await see(page, "✕ Fail");
        await see(page, faulty.report.findings[0].message);
        await drawn(page);
        assert.equal(page.url(), faulty.url);
      });
    }));

  it("gives an empty service the command that fills it", () =>
    withService((service) =>
      withPage(browser, service.url, async (page) => {
        const command = await page.locator("pre").first().innerText();
        await assertAccessible(page);
        const env = { ...process.env, no_proxy: "127.0.0.1" };
        execFileSync("sh", ["-c", command], { env, stdio: "pipe" });
        await see(page, "✓ pass");
      }),
    ));

  it("signs in with a token, under a path prefix", () =>
    withService(async (service) => {
      const { id } = service.post("private", example("attention_faulty"));
      const token = service.token("private", "read");
      const proxy = await startProxy("/tools/memory", service.url);
      const url = `http://127.0.0.1:${proxy.address().port}/tools/memory/#/runs/${id}?tab=downloads`;
      const visit = async (page) => {
        await page.getByLabel("Token").fill("wrong");
        await click(page, "button", "Sign in");
        await page.getByRole("alert").waitFor();
        await assertAccessible(page);
        await page.getByLabel("Token").fill(token);
        await click(page, "button", "Sign in");
        await drawn(page);
        await page.reload();
        const input = await download(page, "The file, as uploaded");
        assert.deepEqual(readFileSync(input.path), readFileSync(example("attention_faulty")));
        const repair = page.getByRole("button", { name: "Repair the plan" });
        assert.equal(await repair.count(), 0, "a reader starts no work");
        assert.equal(page.url(), url);
        await click(page, "button", "Sign out");
        await page.getByLabel("Token").waitFor();
        assert.equal(await page.locator("canvas").count(), 0);
      };
      await withPage(browser, url, visit).finally(() => proxy.close());
    }));
});

// Files and folders on the real disk, dropped on the page as a file manager drops them.
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratchFile, sourcePath } from "./service.js";

let trees = 0;

/** Writes `files`, from path to content, into a new folder. A path that ends in "/" is a folder. */
export function tree(files) {
  const root = `tree-${++trees}`;
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(scratchFile(join(root, dirname(`${path}.`))), { recursive: true });
    if (!path.endsWith("/")) scratchFile(join(root, path), content);
  }
  return scratchFile(root);
}

/** One of our XLA dumps, for `tree`. `edit` may give a file another [name, content], or none. */
export function dump(name, folder, edit = (file, text) => [file, text]) {
  const from = sourcePath(`tests/checker/formats/xla/dumps/${name}`);
  const files = readdirSync(from).map((file) => edit(file, readFileSync(join(from, file), "utf8")));
  return Object.fromEntries(
    files.filter(Boolean).map(([file, text]) => [join(folder, file), text]),
  );
}

/** Waits until the page has taken them, so that nothing of an earlier drop is then on screen. */
export async function drop(page, ...files) {
  const before = await page.evaluateHandle(() =>
    document.querySelector("main .summary, [role=alert]"),
  );
  await page.locator("main h1").waitFor();
  const address = page.url();
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await session.send("Input.dispatchDragEvent", { type, x: 200, y: 100, data });
  await page.waitForURL(() => page.url() !== address);
  await page.waitForFunction((element) => !element?.isConnected, before);
}

/** The first verdict on screen, once there is one. */
export async function verdict(page) {
  const box = page.locator(".verdict").first();
  const text = await box.innerText();
  return { text, tone: (await box.getAttribute("class")).split(" ")[1] };
}

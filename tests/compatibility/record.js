// Records a release's database and answers: MEMREUSE_PROGRAM=RELEASED_BINARY node record.js FOLDER
import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { here, linesOf, runSession } from "./session.js";

const folder = process.argv[2];
const stored = join(folder, "database");
mkdirSync(stored, { recursive: true });

async function record(script, options) {
  const steps = linesOf(here(`scripts/${script}.txt`));
  const answers = await runSession(steps, options);
  const rows = steps.map((step, i) => {
    if (answers[i].unreadable) throw new Error(`${step}: ${answers[i].unreadable}`);
    return `${JSON.stringify({ step, ...answers[i] })}\n`;
  });
  writeFileSync(join(folder, `${script}.jsonl`), rows.join(""));
}

function keepDatabase(scratch) {
  for (const name of readdirSync(scratch).filter((name) => /\.(db|token)$/.test(name))) {
    copyFileSync(join(scratch, name), join(stored, name));
  }
}

await record("command");
await record("api", { afterwards: keepDatabase });
await record("database", { from: stored });

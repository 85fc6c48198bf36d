// What it means that two blocks share bytes at one step. The findings decide, not the page.
import type { Finding, Report } from "../api/report";
import { isClash } from "../map/marks";
import type { Block } from "../plan/blocks";

export interface Sharing {
  /** "unknown" where the findings cannot tell, as when not all of them are listed. */
  kind: "clash" | "unverified" | "in place" | "overwritten" | "unknown";
  /** The other block's storage. */
  other: number;
}

export interface Step {
  nameOf: (storage: number) => string;
  /** Whether the step's kernel writes `output` and reads `input`. */
  replaces: (output: number, input: number) => boolean;
}

// A plan that puts everything at one address would have a pair for any two blocks.
const MAX_PARTNERS = 8;

/** `blocks` go from the lowest address up. */
function* overlappingPairs(blocks: Block[]) {
  let open: number[] = [];
  for (const [row, block] of blocks.entries()) {
    if (block.tensor === null) continue;
    open = open.filter((at) => blocks[at].offset + blocks[at].size > block.offset);
    for (const earlier of open) yield [earlier, row];
    if (open.length < MAX_PARTNERS) open.push(row);
    else open[MAX_PARTNERS - 1] = row;
  }
}

/** For each block, with whom it shares bytes. */
export function sharingAt(blocks: Block[], { findings, counts }: Report, step: Step): Sharing[][] {
  const pairKey = (names: string[]) => JSON.stringify([...names].sort());
  const pairs = (listed: Finding[]) => new Set(listed.map(({ tensors }) => pairKey(tensors)));
  const clashes = pairs(findings.filter(isClash));
  const doubts = pairs(findings.filter(({ rule }) => rule === "unverified"));
  const allListed = findings.length === Object.values(counts).reduce((a, b) => a + b, 0);
  const kindOf = (own: number, other: number): Sharing["kind"] => {
    const key = pairKey([own, other].map(step.nameOf));
    if (clashes.has(key)) return "clash";
    if (doubts.has(key)) return "unverified";
    if (allListed && step.replaces(own, other)) return "in place";
    return allListed && step.replaces(other, own) ? "overwritten" : "unknown";
  };
  const sharing = blocks.map((): Sharing[] => []);
  for (const rows of overlappingPairs(blocks)) {
    const [a, b] = rows.map((row) => blocks[row].tensor!);
    sharing[rows[0]].push({ kind: kindOf(a, b), other: b });
    sharing[rows[1]].push({ kind: kindOf(b, a), other: a });
  }
  return sharing;
}

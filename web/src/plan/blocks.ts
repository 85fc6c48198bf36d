// An arena at one step, as a list of blocks from the lowest address up.
import type { Boxes } from "./plan";

export interface Block {
  offset: number;
  size: number;
  /** The storage that needs these bytes, or null for a gap. */
  tensor: number | null;
}

export function blocksAt(boxes: Boxes, step: number, arenaSize: number): Block[] {
  const live: number[] = [];
  for (let box = 0; box < boxes.tensor.length; box++) {
    if (boxes.first[box] <= step && step < boxes.end[box]) live.push(box);
  }
  live.sort((a, b) => boxes.offset[a] - boxes.offset[b] || boxes.first[a] - boxes.first[b]);

  const blocks: Block[] = [];
  const latestOf = new Map<number, Block>();
  let covered = 0;
  const gapUpTo = (end: number) => {
    if (end <= covered) return;
    blocks.push({ offset: covered, size: end - covered, tensor: null });
  };
  for (const box of live) {
    const [tensor, offset, size] = [boxes.tensor[box], boxes.offset[box], boxes.size[box]];
    const own = latestOf.get(tensor);
    if (own && offset <= own.offset + own.size) {
      own.size = Math.max(own.size, offset + size - own.offset);
    } else {
      gapUpTo(offset);
      const block = { offset, size, tensor };
      blocks.push(block);
      latestOf.set(tensor, block);
    }
    covered = Math.max(covered, offset + size);
  }
  gapUpTo(arenaSize);
  return blocks;
}

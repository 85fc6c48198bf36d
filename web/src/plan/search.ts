// Which tensors and kernels a typed text means. Results have a 1 for each row that matches.
import type { Labels } from "./columns";
import type { Plan } from "./plan";

function addLabelled(found: Uint8Array, { codes }: Labels, names: Uint8Array) {
  if (!names.includes(1)) return;
  for (let row = 0; row < found.length; row++) found[row] |= names[codes[row]];
}

function searchRows(table: Plan["tensors"] | Plan["kernels"], text: string): Uint8Array {
  const { id, location, scope } = table;
  const found = id.containing(text);
  // "model.py:4" means that line, and not line 41 too.
  const line = /:\d+$/.exec(text)?.[0] ?? "";
  const locations = location.names.containing(text);
  addLabelled(
    found,
    location,
    locations.map((has, name) => Number(has && location.names.at(name).endsWith(line))),
  );
  addLabelled(found, scope, scope.names.containing(text));
  return found;
}

/** By id, op, location or scope. */
export function searchKernels({ kernels }: Plan, text: string): Uint8Array {
  const found = searchRows(kernels, text);
  addLabelled(found, kernels.op, kernels.op.names.containing(text));
  return found;
}

/** By id, location or scope, or by the producer's. */
export function searchTensors(plan: Plan, text: string): Uint8Array {
  const found = searchRows(plan.tensors, text);
  const kernels = searchKernels(plan, text);
  const { producer } = plan.tensors;
  for (let tensor = 0; tensor < found.length; tensor++) {
    if (producer[tensor] > 0 && kernels[producer[tensor] - 1]) found[tensor] = 1;
  }
  return found;
}

/**
 * The matching tensors, likeliest first: the one of that very name, those made by the kernel of that
 * name, those in the arena `shown`, those in another, and those outside the plan.
 */
export function rankedHits(plan: Plan, text: string, shown: number): number[] {
  const { id, producer, arena } = plan.tensors;
  const [named, kernel] = [id.indexOf(text), plan.kernels.id.indexOf(text)];
  const rankOf = (tensor: number) => {
    if (tensor === named) return 0;
    if (kernel >= 0 && producer[tensor] === kernel + 1) return 1;
    return arena[tensor] === shown + 1 ? 2 : arena[tensor] > 0 ? 3 : 4;
  };
  const ranks: number[][] = [[], [], [], [], []];
  searchTensors(plan, text).forEach((found, tensor) => found && ranks[rankOf(tensor)].push(tensor));
  return ranks.flat();
}

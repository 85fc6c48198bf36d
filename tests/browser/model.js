// A small TFLite model with no plan, for tests that must not need the corpus.

/**
 * A flatbuffer, written front to back. A table is an object from slot numbers to values; a value is
 * a whole number, a table, or an array of either.
 */
function flatbuffer(identifier, root) {
  const words = [0, Buffer.from(identifier).readUInt32LE()];
  const fill = (slot, value) => {
    const word = typeof value === "number" ? value : 4 * (write(value) - slot);
    words[slot] = word;
  };
  const write = (value) => {
    const items = Object.values(value);
    const vtable = words.length;
    if (!Array.isArray(value)) {
      const slots = Object.keys(value).map(Number);
      const entries = new Uint16Array(2 + 2 * Math.ceil((Math.max(-1, ...slots) + 1) / 2));
      entries.set([entries.byteLength, 4 + 4 * slots.length]);
      slots.forEach((slot, index) => (entries[2 + slot] = 4 + 4 * index));
      words.push(...new Uint32Array(entries.buffer));
    }
    const start = words.length;
    words.push(Array.isArray(value) ? items.length : 4 * (start - vtable), ...items.map(() => 0));
    items.forEach((item, index) => fill(start + 1 + index, item));
    return start;
  };
  fill(0, root);
  return Buffer.from(new Uint32Array(words).buffer);
}

/** Two RELUs in a row, on tensors of 256 floats. The slots are those of TFLite's schema.fbs. */
export function reluModel() {
  const RELU = 19;
  const tensor = { 0: [1, 256] };
  const operator = (input) => ({ 1: [input], 2: [input + 1] });
  const subgraph = { 0: [tensor, tensor, tensor], 1: [0], 2: [2], 3: [operator(0), operator(1)] };
  return flatbuffer("TFL3", { 0: 3, 1: [{ 0: RELU, 3: RELU }], 2: [subgraph], 4: [{}] });
}

/** Two branches, each of which widens the input and narrows it again. Both widen first. */
export function branchesModel() {
  const RELU = 19;
  const tensors = [4, 256, 256, 4, 4].map((length) => ({ 0: [1, length] }));
  const operators = [0, 0, 1, 2].map((input, index) => ({ 1: [input], 2: [index + 1] }));
  const subgraph = { 0: tensors, 1: [0], 2: [3, 4], 3: operators };
  return flatbuffer("TFL3", { 0: 3, 1: [{ 0: RELU, 3: RELU }], 2: [subgraph], 4: [{}] });
}

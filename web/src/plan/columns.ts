// Reads the packed columns of checker/reports/page/columns.h in place.

export type Numbers = Uint8Array | Uint16Array | Uint32Array | Int32Array | Float64Array;

const ARRAYS = {
  u8: Uint8Array,
  u16: Uint16Array,
  u32: Uint32Array,
  i32: Int32Array,
  f64: Float64Array,
};
const DIFFERENCES = { i8: Int8Array, i16: Int16Array };

interface Column {
  type: keyof typeof ARRAYS;
  packing?: "zeros" | keyof typeof DIFFERENCES;
  offset: number;
  length: number;
}
export type ColumnIndex = Record<string, Column>;

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const encoder = new TextEncoder();
const LOWER_CASE = Uint8Array.from({ length: 256 }, (_, c) => (c >= 65 && c <= 90 ? c + 32 : c));

export const startOf = (ends: Numbers, row: number) => (row > 0 ? ends[row - 1] : 0);

/** A column of strings, left as UTF-8 until one is shown. */
export class Texts {
  constructor(
    private readonly bytes: Numbers,
    private readonly ends: Numbers,
  ) {}

  get length() {
    return this.ends.length;
  }

  at(row: number): string {
    return decoder.decode(this.bytes.subarray(startOf(this.ends, row), this.ends[row]));
  }

  /** The first row that is exactly `text`, or -1. */
  indexOf(text: string): number {
    const { bytes, ends } = this;
    const wanted = encoder.encode(text);
    for (let row = 0, start = 0; row < ends.length; start = ends[row++]) {
      if (ends[row] - start !== wanted.length) continue;
      let at = wanted.length - 1;
      while (at >= 0 && bytes[start + at] === wanted[at]) at--;
      if (at < 0) return row;
    }
    return -1;
  }

  /** 1 for each row that contains `text`, whatever the case of its ASCII letters. */
  containing(text: string): Uint8Array {
    const { bytes, ends } = this;
    const wanted = encoder.encode(text).map((byte) => LOWER_CASE[byte]);
    const found = new Uint8Array(ends.length);
    for (let row = 0, start = 0; row < ends.length; start = ends[row++]) {
      for (let from = start; from + wanted.length <= ends[row] && !found[row]; from++) {
        let at = 0;
        while (at < wanted.length && LOWER_CASE[bytes[from + at]] === wanted[at]) at++;
        if (at === wanted.length) found[row] = 1;
      }
    }
    return found;
  }

  /** Orders two rows by their bytes. */
  compare(a: number, b: number): number {
    const { bytes, ends } = this;
    let i = startOf(ends, a);
    let j = startOf(ends, b);
    for (; i < ends[a] && j < ends[b]; i++, j++) {
      if (bytes[i] !== bytes[j]) return bytes[i] - bytes[j];
    }
    return ends[a] - i - (ends[b] - j);
  }

  /** Each row cut before its last `separator`, or "" without one. */
  prefixes(separator: string): Labels {
    const { bytes, ends } = this;
    const mark = separator.charCodeAt(0);
    const codeOf = new Map<string, number>();
    const codes = new Uint32Array(ends.length);
    let previous = { start: 0, length: -1 };
    for (let row = 0, start = 0; row < ends.length; start = ends[row++]) {
      let length = Math.max(0, ends[row] - start - 1);
      while (length > 0 && bytes[start + length] !== mark) length--;
      // Neighbours mostly share their prefix, and decoding is what costs.
      let same = length === previous.length;
      for (let at = 0; same && at < length; at++) {
        same = bytes[start + at] === bytes[previous.start + at];
      }
      if (same) {
        codes[row] = codes[row - 1];
        continue;
      }
      const prefix = decoder.decode(bytes.subarray(start, start + length));
      if (!codeOf.has(prefix)) codeOf.set(prefix, codeOf.size);
      codes[row] = codeOf.get(prefix)!;
      previous = { start, length };
    }
    return new Labels(Texts.of([...codeOf.keys()]), codes);
  }

  static of(rows: string[]): Texts {
    const encoded = rows.map((row) => encoder.encode(row));
    let end = 0;
    const ends = Uint32Array.from(encoded, (row) => (end += row.length));
    const bytes = new Uint8Array(end);
    encoded.forEach((row, index) => bytes.set(row, startOf(ends, index)));
    return new Texts(bytes, ends);
  }
}

/** A column of strings that repeat. */
export class Labels {
  constructor(
    readonly names: Texts,
    readonly codes: Numbers,
  ) {}

  at(row: number): string {
    return this.names.at(this.codes[row]);
  }

  /** Whether any row has one. */
  get given(): boolean {
    return this.names.length > 1 || (this.names.length === 1 && this.names.at(0) !== "");
  }

  compare(a: number, b: number): number {
    return this.codes[a] === this.codes[b] ? 0 : this.names.compare(this.codes[a], this.codes[b]);
  }
}

/** A column of lists of numbers. */
export class Lists {
  constructor(
    readonly values: Numbers,
    readonly ends: Numbers,
  ) {}

  at(row: number): number[] {
    return [...this.view(row)];
  }

  /** The same without a copy, for a row that may be very long. */
  view(row: number): Numbers {
    return this.values.subarray(startOf(this.ends, row), this.ends[row]);
  }

  rowsWith(value: number): number[] {
    const rows: number[] = [];
    for (let row = 0, at = 0; row < this.ends.length; row++) {
      for (; at < this.ends[row]; at++) {
        if (this.values[at] === value && rows.at(-1) !== row) rows.push(row);
      }
    }
    return rows;
  }
}

function addUp(differences: Int8Array | Int16Array, sums: Numbers) {
  for (let row = 0, sum = 0; row < sums.length; row++) sums[row] = sum += differences[row];
}

type Kind = "numbers" | "texts" | "labels" | "lists";

export class Columns {
  constructor(
    private readonly buffer: ArrayBuffer,
    private readonly start: number,
    private readonly index: ColumnIndex,
  ) {}

  numbers(name: string): Numbers {
    const { type, packing, offset, length } = this.index[name];
    const place = [this.buffer, this.start + offset, length] as const;
    if (!packing) return new ARRAYS[type](...place);
    const numbers = new ARRAYS[type](length);
    if (packing !== "zeros") addUp(new DIFFERENCES[packing](...place), numbers);
    return numbers;
  }

  texts(name: string): Texts {
    return new Texts(this.numbers(`${name}.bytes`), this.numbers(`${name}.ends`));
  }

  labels(name: string): Labels {
    return new Labels(this.texts(`${name}.names`), this.numbers(`${name}.codes`));
  }

  lists(name: string): Lists {
    return new Lists(this.numbers(`${name}.values`), this.numbers(`${name}.ends`));
  }

  /** The columns NAME.KEY. Each is unpacked when first used, since the first picture needs few. */
  table<const Kinds extends Record<string, Kind>>(name: string, kinds: Kinds) {
    const table = {} as { readonly [Key in keyof Kinds]: ReturnType<Columns[Kinds[Key]]> };
    for (const [key, kind] of Object.entries(kinds)) {
      const get = () => {
        const value = this[kind](`${name}.${key}`);
        Object.defineProperty(table, key, { value });
        return value;
      };
      Object.defineProperty(table, key, { get, configurable: true });
    }
    return table;
  }
}

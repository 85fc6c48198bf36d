// Numbers, sizes and times as the page shows them.

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const grouped = (number: number) => whole.format(number).replace("-", "−");

export function counted(number: number, noun: string, plural = `${noun}s`): string {
  return `${grouped(number)} ${number === 1 ? noun : plural}`;
}

/** "640 B", "1.25 KiB", "312 MiB". */
export function size(bytes: number): string {
  let unit = 0;
  for (; bytes >= 1024 && unit < UNITS.length - 1; unit++) bytes /= 1024;
  const digits = unit === 0 || bytes >= 100 ? 0 : bytes >= 10 ? 1 : 2;
  return `${bytes.toFixed(digits)} ${UNITS[unit]}`;
}

/** "1.25 KiB (1,280)". */
export function exactSize(bytes: number): string {
  return bytes < 1024 ? size(bytes) : `${size(bytes)} (${grouped(bytes)})`;
}

export function signedSize(bytes: number): string {
  return bytes === 0 ? "0 B" : (bytes > 0 ? "+" : "−") + size(Math.abs(bytes));
}

export function percent(part: number, total: number): string {
  const share = total > 0 ? (100 * part) / total : 0;
  if (share > 0 && share < 0.1) return "<0.1%";
  return `${share.toFixed(share > 0 && share < 10 ? 1 : 0)}%`;
}

/** Ungrouped, since a comma parts the two. */
export const range = (first: number, end: number) => `[${first}, ${end})`;

export const dateTime = (time: string) => moment.format(new Date(time));

/** `text` with a capital and a full stop, which the checker's messages may lack. */
export const sentence = (text: string) =>
  text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");

export const shortened = (text: string, length: number) =>
  text.length > length ? `…${text.slice(1 - length)}` : text;

/** An arena's id, with its stable name if it has one. */
export const arenaLabel = ({ id, name }: { id: string; name?: string | null }) =>
  name && name !== id ? `${id} (${name})` : id;

/** A run by its commit, cut short if that is a hash. */
export function commitName(commit: string | null, run: number): string {
  if (!commit) return `run ${run}`;
  return /^[0-9a-f]{12,}$/.test(commit) ? commit.slice(0, 8) : commit;
}

export interface Tick {
  value: number;
  label: string;
}

function multiples(low: number, high: number, stride: number): number[] {
  const first = Math.ceil(low / stride);
  const length = Math.floor(high / stride) - first + 1;
  return Array.from({ length }, (_, index) => (first + index) * stride);
}

/** At most about `count` round steps within [low, high]. */
export function stepTicks(low: number, high: number, count: number): Tick[] {
  const least = Math.max(1, (high - low) / count);
  const decade = 10 ** Math.floor(Math.log10(least));
  const stride = decade * [1, 2, 5, 10].find((factor) => factor * decade >= least)!;
  return multiples(low, high, stride).map((value) => ({ value, label: grouped(value) }));
}

/** At most about `count` multiples of a power of two within [low, high], each named exactly. */
export function byteTicks(low: number, high: number, count: number): Tick[] {
  const power = Math.ceil(Math.log2(Math.max(1, (high - low) / count)));
  const unit = Math.min(Math.floor((power + 2) / 10), UNITS.length - 1);
  return multiples(low, high, 2 ** power).map((value) => ({
    value,
    label: value === 0 ? "0" : `${grouped(value / 1024 ** unit)} ${UNITS[unit]}`,
  }));
}

// Sizes as people type them. These are the rules of ParseSize() in checker/support/text.cc, and
// tests/browser/options_test.js holds the two together.

const SIZE = /^([1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.(\d*))? ?(?:([kmgtp])(i?)b|b)?$/i;
const MAX_DIGITS = 20;

/** The bytes in "4096", "1,000,000", "512KiB" or "1.5 MB". Throws an Error that says why not. */
export function parseSize(typed: string): number {
  const text = typed.trim();
  const refusal = (why: string) => new Error(`"${text}" is not a size: ${why}`);
  const [, whole = "", fraction = "", prefix, binary] = SIZE.exec(text) ?? [];
  const digits = whole.replaceAll(",", "") + fraction;
  if (!digits) throw refusal("write bytes, or a number with a unit such as 512KiB or 2MB");
  if (digits.length > MAX_DIGITS) throw refusal("it has too many digits");
  const power = prefix ? "kmgtp".indexOf(prefix.toLowerCase()) + 1 : 0;
  const scaled = BigInt(digits) * (binary ? 1024n : 1000n) ** BigInt(power);
  const divisor = 10n ** BigInt(fraction.length);
  // "1.3MiB" is an ordinary way to write a limit, so with a unit the odd fraction is dropped.
  if (!prefix && scaled % divisor !== 0n) throw refusal("it is not a whole number of bytes");
  const bytes = Number(scaled / divisor);
  if (!Number.isSafeInteger(bytes)) throw refusal("it is larger than 2^53 - 1 bytes");
  return bytes;
}

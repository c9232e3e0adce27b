// Numbers for people to read.

const number = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en", options);
const [WHOLE, COMPACT] = [number({}), number({ notation: "compact", maximumSignificantDigits: 3 })];
const FOUR_DIGITS = number({ maximumSignificantDigits: 4 });

export const whole = (count: number): string => WHOLE.format(count);
export const compact = (count: number): string => COMPACT.format(count);

/** An area or a volume: whole from 1,000 up, and with fewer decimals the larger it is. */
export const quantity = (value: number): string =>
  (Math.abs(value) >= 1000 ? WHOLE.format(Math.round(value)) : FOUR_DIGITS.format(value)).replace("-", "−");

export function bytes(size: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  return `${Number((size / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB"][power]}`;
}

/** Formats a value with enough decimals to tell apart values that are `step` apart. */
export function toStep(value: number, step: number): string {
  const decimals = step > 0 ? Math.ceil(-Math.log10(step) - 1e-9) : 2;
  const power = Math.floor(Math.log10(Math.abs(value)));
  if (value !== 0 && (power >= 15 || (power < -4 && decimals > 6)))
    return value.toExponential(Math.max(0, Math.min(15, power + decimals))).replace("e+", "e");
  const text = value.toFixed(Math.min(12, Math.max(0, decimals)));
  return Number(text) === 0 && decimals > 6 ? "0" : text.replace(/^-(?=[0.]*$)/, "");
}

/** Formats a value to `step`. A value too small for that step keeps three digits. */
export function figure(value: number, step = 0.01): string {
  const size = Math.abs(value);
  return toStep(value, size > 0 && size < 10 * step ? size / 100 : step);
}

/** A stored value in full, less the digits that only binary fractions add. */
export function exact(value: number, leastDecimals = 0): string {
  const rounded = (digits: number) => Number(value.toPrecision(digits));
  // Most numbers of 32 bits take more than 12 digits once they are widened.
  const wasNarrow = Math.fround(value) === value && rounded(12) !== value && !Number.isInteger(value);
  const digits = wasNarrow ? [6, 7, 8, 9].find((each) => Math.fround(rounded(each)) === value) : 15;
  const shortest = Number.isInteger(value) ? value : rounded(digits ?? 15);
  const padded = shortest.toFixed(leastDecimals);
  return Number(padded) === shortest ? padded : String(shortest);
}

/** The least of 1, 2 and 5 times a power of ten that is no less than `least`. */
export function roundStep(least: number): number {
  const power = Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((digit) => Number(`${digit}e${power}`)).find((step) => step >= least) ?? 1;
}

// Numbers for people to read.

const number = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en", options);
const [WHOLE, COMPACT] = [number({}), number({ notation: "compact", maximumSignificantDigits: 3 })];

const HUNDREDTHS = number({ minimumFractionDigits: 2, maximumFractionDigits: 2 });

export const whole = (count: number): string => WHOLE.format(count);
export const hundredths = (value: number): string => HUNDREDTHS.format(value);
export const compact = (count: number): string => COMPACT.format(count);

export function bytes(size: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  return `${Number((size / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB"][power]}`;
}

/** With as many decimals as tell apart values that are `step` apart. */
export function toStep(value: number, step: number): string {
  const decimals = step > 0 ? Math.ceil(-Math.log10(step) - 1e-9) : 2;
  return value.toFixed(Math.min(12, Math.max(0, decimals)));
}

/** The least of 1, 2 and 5 times a power of ten that is no less than `least`. */
export function roundStep(least: number): number {
  const power = Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((digit) => Number(`${digit}e${power}`)).find((step) => step >= least) ?? 1;
}

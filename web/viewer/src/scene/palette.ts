// The colours of ramps and classes.

export const RAMPS = {
  terrain: ["#27519b", "#2a8fbd", "#3fbfa0", "#93d36b", "#f0dc6c", "#ee9b4f", "#d9604c", "#fbeee6"],
  ocean: ["#3b1c6b", "#3d4f96", "#2a86a0", "#2db58a", "#92d65a", "#fbe94a"],
  ember: ["#2a1650", "#76267f", "#c63f6c", "#f6804f", "#fdc46a", "#fdf6c3"],
  grey: ["#22252b", "#ffffff"],
} as const;

/** A canopy's heights from 0 up, and a change from cut in red through none to fill in blue. */
export const TINT_RAMPS = {
  canopy: ["#d8cba6", "#c5d879", "#74bd57", "#2f9655", "#116b52", "#0b4450"],
  change: ["#a51c24", "#ee9270", "#f6f6f6", "#7bb3d6", "#1d549c"],
} as const;

export type RampName = keyof typeof RAMPS;

/** The names are those of LAS 1.4 and its topo-bathymetric profile. */
const CLASSES: Record<number, [name: string, colour: string] | undefined> = {
  0: ["Never classified", "#9aa3af"],
  1: ["Unclassified", "#bcc3cc"],
  2: ["Ground", "#c9a46e"],
  3: ["Low vegetation", "#c2e08a"],
  4: ["Medium vegetation", "#8ccb62"],
  5: ["High vegetation", "#43a05c"],
  6: ["Building", "#ee6a55"],
  7: ["Low noise", "#e858c8"],
  8: ["Key point", "#f2d95c"],
  9: ["Water", "#459be8"],
  10: ["Rail", "#a98ad6"],
  11: ["Road", "#8e95a3"],
  12: ["Overlap", "#e6cf9b"],
  13: ["Wire guard", "#f5e27a"],
  14: ["Wire conductor", "#ffd23f"],
  15: ["Transmission tower", "#f59b42"],
  16: ["Wire connector", "#f5b98a"],
  17: ["Bridge deck", "#b9a2f0"],
  18: ["High noise", "#ff7ab0"],
  19: ["Overhead structure", "#d68a8a"],
  20: ["Ignored ground", "#94805f"],
  21: ["Snow", "#f2f7ff"],
  22: ["Temporal exclusion", "#7f8aa8"],
  40: ["Sea floor", "#e0c48c"],
  41: ["Water surface", "#6cc4f0"],
  45: ["Water column", "#3f6fc4"],
};
const OTHER_CLASSES = ["#5fd4c4", "#f0a0d0", "#a8b8ff", "#e8c060", "#90d890", "#ff9f80", "#c8a0f0"];

export const className = (code: number): string => CLASSES[code]?.[0] ?? `Class ${code}`;
export const classColour = (code: number): string =>
  CLASSES[code]?.[1] ?? OTHER_CLASSES[code % OTHER_CLASSES.length]!;
export const rampGradient = (colours: readonly string[]): string =>
  `linear-gradient(90deg, ${colours.join()})`;

const levelsOf = (colour: string) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
const table = (entry: (index: number) => number[]) => new Uint8Array([...Array(256).keys()].flatMap(entry));

/** 256 colours as RGBA. */
export function rampTable(colours: readonly string[]): Uint8Array {
  const stops = colours.map(levelsOf);
  return table((index) => {
    const along = (index / 255) * (stops.length - 1);
    const [from, to] = [stops[Math.floor(along)]!, stops[Math.ceil(along)]!];
    return [...from.map((level, channel) => level + (to[channel]! - level) * (along % 1)), 255];
  });
}

/** Each class's colour as RGBA, clear if it is hidden. */
export function classTable(hidden: readonly number[]): Uint8Array {
  return table((code) => [...levelsOf(classColour(code)), hidden.includes(code) ? 0 : 255]);
}

// What the colours mean, and how the values are spread.
import { classShares } from "../data/counts.js";
import { HEIGHT_ABOVE_GROUND } from "../data/ground.js";
import { sample, stretchOf, tintStretchOf, usesRamp } from "../data/sample.js";
import { toStep } from "../format.js";
import type { Tint } from "../process/relief.js";
import { RAMPS, TINT_RAMPS, classColour, className, rampGradient } from "../scene/palette.js";
import { frame, relief, showsRelief, sources, style } from "../state.js";
import { colourName } from "./colour-section.js";
import { type Child, h, live, svg } from "./dom.js";

export const TINT_NAMES = { canopy: "Canopy height", change: "Change" };

const BINS = 48;
/** If a ramp's three labels have more letters than this, the middle one is left out. */
const MOST_LABEL_LETTERS = 24;

/** A histogram of sorted values between two ends. `offset` is added to the labels. */
export function histogram(
  values: Float32Array,
  [low, high]: [number, number],
  offset: number,
  strip?: Child,
): Child[] {
  const counts = new Array<number>(BINS).fill(0);
  // Whole numbers get whole bins, or some bins would take one more of them than others.
  const bins = values.every(Number.isInteger) ? Math.min(BINS, high - low + 1) : BINS;
  for (const value of values) {
    if (value >= low && value <= high)
      counts[Math.min(bins - 1, Math.floor(((value - low) / (high - low)) * bins) || 0)]!++;
  }
  const most = Math.max(1, ...counts);
  const bars = counts
    .slice(0, bins)
    .map((count, x) => svg("rect", { x: x + 0.1, y: 1 - count / most, width: 0.8, height: count / most }));
  const texts = [low, (low + high) / 2, high].map((value) => toStep(value + offset, (high - low) / 20));
  const labels = texts
    .filter((_, at) => at !== 1 || texts.join("").length <= MOST_LABEL_LETTERS)
    .map((text) => h("span", {}, text));
  return [
    svg(
      "svg",
      {
        class: "histogram",
        viewBox: `0 0 ${bins} 1`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": "Histogram",
      },
      ...bars,
    ),
    strip,
    h("div", { className: "ticks" }, ...labels),
  ];
}

export function titleOf(column: string, name = colourName(column)): Node {
  const symbol = ["z", HEIGHT_ABOVE_GROUND].includes(column) && frame.value?.heightSymbol;
  // A raster may hold anything, so a unit that it does not declare is a guess.
  const info = sources.value[0]?.info;
  const isGuess = info?.kind === "raster" && info.assumed_z_unit;
  const unit = symbol && h("span", { className: "unit" }, ` (${symbol}${isGuess ? ", guessed" : ""})`);
  return h("span", {}, name, unit);
}

const stripOf = (colours: readonly string[]) =>
  h("div", { className: "ramp", style: `background:${rampGradient(colours)}` });

function tintLegend(tint: Tint): Child[] {
  const ends = h("div", { className: "ticks" }, h("span", {}, "Cut"), h("span", {}, "Fill"));
  return [
    h("h2", {}, titleOf("z", TINT_NAMES[tint.kind])),
    ...histogram(tint.sorted, tintStretchOf(tint), 0, stripOf(TINT_RAMPS[tint.kind])),
    tint.kind === "change" && ends,
  ];
}

function rampLegend(title: Node, values: Float32Array, offset: number): Child[] {
  const strip = stripOf(RAMPS[style.ramp.value]);
  return values.length > 0
    ? [h("h2", {}, title), ...histogram(values, stretchOf(values), offset, strip)]
    : [];
}

export function legend(): HTMLElement {
  return live(h("section", { className: "card legend", ariaLabel: "Legend" }), () => {
    if (showsRelief.value && relief.value?.tint) return tintLegend(relief.value.tint);
    if (showsRelief.value && relief.value) return rampLegend(titleOf("z", "DEM"), relief.value.sorted, 0);
    if (!sample.value) return [];
    if (usesRamp()) return rampLegend(titleOf(sample.value.column), sample.value.values, sample.value.offset);
    if (style.colour.value !== "classification") return [];
    const keys = [...classShares.value.keys()]
      .filter((code) => !style.hiddenClasses.value.includes(code))
      .map((code) =>
        h("span", { className: "key", style: `--colour:${classColour(code)}` }, className(code)),
      );
    return keys.length > 0 ? [h("div", { className: "keys" }, ...keys)] : [];
  });
}

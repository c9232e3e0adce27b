// A small sample of the overviews, from which the ramp is stretched and the camera is aimed.
import { signal } from "@preact/signals-core";

import type { Tint } from "../process/relief.js";
import { RGB, layers, style } from "../state.js";
import type { Layer } from "./layer.js";

const SAMPLE_SIZE = 30_000;

export interface Sample {
  /** How many points it was drawn from. */
  of: number;
  /** Sorted heights, of points of every class, hidden or not. */
  heights: Float32Array;
  /** The column of `values`: the one that is coloured by a ramp, else z. */
  column: string;
  values: Float32Array;
  /** The offset to add to `values`. */
  offset: number;
}

export const sample = signal<Sample | undefined>(undefined);

export const usesRamp = (): boolean => ![RGB, "classification"].includes(style.colour.value);

export function percentile(sorted: Float32Array, percent: number): number {
  return sorted[Math.round(((sorted.length - 1) * percent) / 100)] ?? 0;
}

/** The values at the two ends of the ramp. */
export function stretchOf(sorted: Float32Array): [low: number, high: number] {
  const between = (percent: number): [number, number] => [
    percentile(sorted, percent),
    percentile(sorted, 100 - percent),
  ];
  const [low, high] = between(style.stretch.value);
  // A flag that few points have would otherwise vanish.
  return low < high ? [low, high] : between(0);
}

/** The values at the two ends of a tint's ramp. A canopy's starts at 0, and a change's has 0 in its middle. */
export function tintStretchOf({ kind, sorted }: Tint): [low: number, high: number] {
  // Change often fills only a small part of a site, so less of it is cut off.
  const percent = style.stretch.value / (kind === "change" ? 10 : 1);
  const largest = (beyond: number) => Math.max(-percentile(sorted, beyond), percentile(sorted, 100 - beyond));
  const high = largest(percent) || largest(0) || 1;
  return [kind === "change" ? -high : 0, high];
}

/** As `stretchOf`, but the ends always differ, since a shader divides by their difference. */
export function spreadOf(sorted: Float32Array): [low: number, high: number] {
  const [low, high] = stretchOf(sorted);
  return low < high ? [low, high] : [low - 1, low + 1];
}

/** A new sample means drawing everything again, so while points arrive it is taken only now and then. */
export function resample({ onlyIfGrown = false } = {}): void {
  const overviews = layers.value.filter((layer) => layer.isOverview);
  const total = overviews.reduce((sum, layer) => sum + layer.count, 0);
  if (onlyIfGrown && total < 6 * (sample.value?.of ?? 0)) return;
  const column = usesRamp() ? style.colour.value : "z";
  const heights = take(overviews, "z", SAMPLE_SIZE / total, []);
  const hidden = style.hiddenClasses.value;
  const values =
    column === "z" && hidden.length === 0 ? heights : take(overviews, column, SAMPLE_SIZE / total, hidden);
  const extra = overviews[0]?.plan.extra;
  const offset = extra?.name === column ? (extra.offset ?? 0) : 0;
  sample.value = total > 0 ? { of: total, heights, column, values, offset } : undefined;
}

function take(overviews: Layer[], column: string, share: number, hidden: readonly number[]): Float32Array {
  const values: number[] = [];
  for (const block of overviews.flatMap((layer) => layer.blocks)) {
    for (let index = 0; index < block.count * Math.min(1, share); index++) {
      const value = block.value(column, index);
      if (Number.isFinite(value) && !hidden.includes(block.classes?.[index] ?? -1)) values.push(value);
    }
  }
  return Float32Array.from(values).sort();
}

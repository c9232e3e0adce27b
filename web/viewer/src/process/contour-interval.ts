// The height between contours, unless the user sets one.
import { bulkOf } from "../data/bulk.js";
import { overviews } from "../data/overview.js";
import { percentile } from "../data/sample.js";
import type { Source } from "../data/source.js";
import { roundStep } from "../format.js";
import { extentOf, holds, ringOf, spanOf, unionOf } from "../geometry.js";
import { type Position3, area, sources } from "../state.js";

const MOST_LEVELS = 40;
/** The ground's range is judged by the lowest point in each of this many squares across. */
const SQUARES_ACROSS = 12;
/** With fewer sampled points in the area, the whole scene is judged instead. */
const LEAST_POINTS = 30;
/** Closer contours would only trace a survey's noise. */
const LEAST_INTERVAL = 0.1;

/** The first sample of each set of sources is kept, since another could change the recipe under the user. */
const samples = new WeakMap<readonly Source[], Position3[]>();

function sampledPoints(): Position3[] {
  const known = samples.get(sources.value);
  if (known) return known;
  const layers = overviews();
  if (layers.length !== sources.value.length || layers.some(({ status }) => status === "loading")) return [];
  if (layers.some(({ source }, at) => source !== sources.value[at])) return [];
  const blocks = layers.flatMap((layer) => layer.blocks);
  const { positions } = bulkOf(blocks, unionOf(layers.map((layer) => layer.extent)));
  samples.set(sources.value, positions);
  return positions;
}

/** A round interval that gives the area some 15 to 40 levels. Trees and roofs do not count. */
export function contourInterval(): number {
  const [all, bounds] = [sampledPoints(), area.value && extentOf(ringOf(area.value))];
  const inside = bounds ? all.filter((point) => holds(bounds, point)) : all;
  const points = inside.length < LEAST_POINTS ? all : inside;
  if (points.length === 0) return 1;
  const side = spanOf(extentOf(points)) / SQUARES_ACROSS;
  const lowest = new Map<string, number>();
  for (const [x, y, z] of points) {
    const square = `${Math.floor(x / side)},${Math.floor(y / side)}`;
    lowest.set(square, Math.min(z, lowest.get(square) ?? z));
  }
  const heights = Float32Array.from(lowest.values()).sort();
  const range = percentile(heights, 95) - percentile(heights, 5);
  return roundStep(Math.max(range / MOST_LEVELS, LEAST_INTERVAL));
}

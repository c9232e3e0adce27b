// What the scene shows along a line: its points, read afresh and at full resolution if they are few enough, and its DEM.
import { computed } from "@preact/signals-core";

import type { Block } from "../data/block.js";
import { groundHooksOf } from "../data/ground.js";
import { Layer } from "../data/layer.js";
import { currentExtra, overviews } from "../data/overview.js";
import { roundStep } from "../format.js";
import { between, extentOf, heightAt, meets, sizeOf } from "../geometry.js";
import { Result } from "../result.js";
import { colours, isShown } from "../scene/colouring.js";
import { isCutOut } from "../scene/marks.js";
import {
  type Position3,
  frame,
  profileLine,
  profileWidth,
  relief,
  showsPoints,
  showsRelief,
} from "../state.js";
import { Course } from "./course.js";
import { keepWhile } from "./lifetime.js";

const MOST_POINTS = 150_000;
/** The most points to take from the line's bounding box, of which the corridor may be a sliver. */
const MOST_POINTS_AROUND = 20_000_000;
const MOST_DEM_SAMPLES = 4000;

/** A height at a distance along the line. */
export interface Station {
  position: Position3;
  distance: number;
  /** Absent if the height is a DEM's. */
  point?: { layer: Layer; block: Block; index: number };
}

keepWhile(profileLine, () => [frame.value]);

export const course = new Result({
  inputs: () => frame.value && profileLine.value && { scene: frame.value, line: profileLine.value },
  work: ({ scene, line }) => Course.of(scene, line),
});

/** The corridor's width: the user's, or else enough to hold a few rows of the densest source. */
export const corridorWidth = computed(() => {
  if (!course.value) return undefined;
  const spacings = overviews()
    .filter((layer) => layer.status === "loaded")
    .map((layer) => layer.spacing * Math.sqrt(layer.count / layer.source.count) * layer.frame.lengthPerWorld);
  const spacing = Math.min(...spacings.filter(Number.isFinite));
  return (
    profileWidth.value ?? roundStep(Math.max(course.value.length / 200, spacing < Infinity ? 2 * spacing : 0))
  );
});

export const corridor = new Result({
  label: () => "Reading the profile",
  inputs() {
    const [along, width] = [course.value, corridorWidth.value];
    if (!along || !width || !showsPoints()) return undefined;
    const region = extentOf(along.corridor(width));
    // The extent of a source that was not read to the end is not known.
    const met = overviews().filter(({ status, extent }) => status === "partial" || meets(extent, region));
    const parts = met.map(({ source }) => ({ source, groundHooks: groundHooksOf(source) }));
    return { along, width, met: parts, extra: currentExtra() };
  },
  async work({ along, width, met, extra }, watching) {
    const [ring, { worldPer, lengthPerWorld }] = [along.corridor(width), along.frame];
    const region = extentOf(ring);
    const around =
      (sizeOf(region) * worldPer[0] * worldPer[1] * lengthPerWorld ** 2) / (along.length * width);
    const budget = Math.ceil(MOST_POINTS / met.length);
    const preview = Math.ceil(Math.min(MOST_POINTS * around, MOST_POINTS_AROUND) / met.length);
    const layers = met.map(
      ({ source, groundHooks }) =>
        new Layer(source, along.frame, { budget, preview, extra, groundHooks, region, ring }),
    );
    for (const layer of layers) await layer.load(watching, () => {});
    return layers;
  },
});

/** The profile's points, without those that the scene hides. */
export const profilePoints = computed((): Station[] => {
  void colours.value;
  const [along, stations] = [course.value, [] as Station[]];
  for (const layer of corridor.value ?? []) {
    for (const block of layer.blocks) {
      for (let index = 0; index < block.count && along; index++) {
        const position = block.at(index);
        if (!isShown(block, index) || isCutOut(position)) continue;
        stations.push({ position, distance: along.distanceTo(position), point: { layer, block, index } });
      }
    }
  }
  return stations;
});

/** The shown DEM's heights, about once for each cell along the line. There are gaps where the DEM has none. */
export const profileSurface = computed((): (Station | undefined)[] => {
  const [along, dem] = [course.value, showsRelief.value && relief.value];
  if (!along || !dem) return [];
  const [[from, to], [west, east, south, north]] = [along.line, dem.extent];
  const cells = Math.max(
    (Math.abs(to[0] - from[0]) * dem.columns) / (east - west),
    (Math.abs(to[1] - from[1]) * dem.rows) / (north - south),
  );
  const steps = Math.min(MOST_DEM_SAMPLES, Math.ceil(cells));
  return Array.from({ length: steps + 1 }, (_, at) => {
    const [x, y] = between(along.line, at / steps);
    const z = heightAt(dem, [x, y]);
    return z === undefined ? undefined : { position: [x, y, z], distance: along.distanceTo([x, y, z]) };
  });
});

// Keeps the camera on the data until the user moves it.
import { signal } from "@preact/signals-core";
import { Box3 } from "three";

import { type Bulk, bulkOf } from "../data/bulk.js";
import type { Layer } from "../data/layer.js";
import { opened } from "../data/members.js";
import { overviews } from "../data/overview.js";
import { percentile, sample } from "../data/sample.js";
import type { Source } from "../data/source.js";
import { grown, meets, spanOf, unionOf } from "../geometry.js";
import { onChange, watchSettled } from "../reactions.js";
import { type Extent, type Position, frame, isSheetOpen, relief, sources, style } from "../state.js";
import { forget, tell } from "../tasks.js";
import type { Hit } from "./pick.js";
import { OPENING_ANGLES, type Rig } from "./rig.js";

/** The source that the user has last asked to see. */
const wanted = signal<{ source: Source } | undefined>(undefined);

export function zoomTo(source: Source): void {
  wanted.value = { source };
  isSheetOpen.value = false;
}

function boxOf([west, east, south, north]: Extent, low: number, high: number): Box3 {
  return frame.value && spanOf([west, east, south, north]) >= 0
    ? new Box3(frame.value.toWorld([west, south, low]), frame.value.toWorld([east, north, high]))
    : new Box3();
}

const extentOfAll = (some: Layer[]) =>
  unionOf(some.map((layer) => layer.extent).filter((extent) => spanOf(extent) >= 0));

/** While points arrive, those that are in cannot tell where the rest will be. */
function bulkOfAll(some: Layer[]): Bulk {
  const whole = extentOfAll(some);
  const bulk = bulkOf(
    some.flatMap((layer) => layer.blocks),
    whole,
  );
  return some.some((layer) => layer.status === "loading") ? { ...bulk, extent: whole } : bulk;
}

/** Leaves out the highest and lowest few points, which are often noise. */
function boxToFit({ extent, positions }: Bulk): Box3 {
  const heights = Float32Array.from(positions, (position) => position[2]).sort();
  return heights.length > 0 ? boxOf(extent, percentile(heights, 1), percentile(heights, 90)) : new Box3();
}

const DISTANT = "distant";
const announced = new WeakSet<Source>();

/** A source that the camera leaves out would seem not to have opened. */
function announceDistant(some: Layer[], bulk: Bulk): void {
  const distant = some
    .filter((layer) => layer.count > 0 && !announced.has(layer.source))
    .filter((layer) => !meets(layer.extent, grown(bulk.extent, 0.1 * spanOf(bulk.extent))));
  for (const { source } of distant) announced.add(source);
  const [first, ...others] = distant.map(({ source }) => source.name);
  const subject = others.length > 0 ? `${first} and ${others.length} more lie` : `${first} lies`;
  if (first)
    tell("note", `${subject} far from the rest. Under Data, you can zoom to any source.`, { topic: DISTANT });
}

/**
 * Slides the target along the line of sight until it lies on the data, which leaves the picture as it is.
 * Orbits then turn about what is in the middle, and zooming slows down before it meets the ground.
 */
export function keepTargetOnData(rig: Rig, pick: (pixel: Position) => Hit | undefined): void {
  watchSettled(
    () => rig.moved.value,
    80,
    () => {
      const hit = rig.isPlaced && !rig.isTopDown.value && pick([rig.size.x / 2, rig.size.y / 2]);
      if (!hit || !frame.value) return;
      const [{ view }, eye] = [rig, rig.camera.position];
      const share = frame.value.toWorld(hit.position).distanceTo(eye) / view.distance;
      // What is much nearer is more likely a stray point than a surface.
      if (Math.abs(share - 1) < 0.05 || share < 0.2) return;
      const target = frame.value.fromWorld(eye.clone().lerp(rig.controls.target, share));
      rig.view = { ...view, target, distance: share * view.distance };
    },
  );
}

export function fitData(rig: Rig, some = overviews()): void {
  const { heading, tilt } = rig.view;
  rig.fit(boxToFit(bulkOfAll(some)), { heading, tilt });
  rig.isPlaced = true;
}

/** Makes the camera follow the data's extent, the canvas's shape and the exaggeration of heights. */
export function keepAim(rig: Rig, canvas: HTMLCanvasElement): void {
  const follow = () => {
    const [all, heights] = [overviews(), sample.value?.heights];
    const box = heights && boxOf(extentOfAll(all), percentile(heights, 0), percentile(heights, 100));
    if (box && !box.isEmpty()) rig.bounds.copy(box);
    if (heights && !rig.isPlaced) {
      const bulk = bulkOfAll(all);
      rig.fit(boxToFit(bulk), rig.isTopDown.value ? { heading: 0, tilt: 0 } : OPENING_ANGLES);
      announceDistant(all, bulk);
    }
    rig.update();
  };
  onChange(opened, () => rig.setTopDown(false));
  onChange(sources, () => {
    rig.isPlaced = false;
    forget(DISTANT);
  });
  onChange(sample, follow);
  onChange(wanted, () =>
    fitData(
      rig,
      overviews().filter((layer) => layer.source === wanted.value?.source),
    ),
  );
  onChange(rig.isTopDown, () => queueMicrotask(follow));
  onChange(relief, () => {
    // A grid of counts or deviations lies nowhere near the points, except as seen from above.
    const [middle, heights] = [relief.value && percentile(relief.value.sorted, 50), sample.value?.heights];
    if (middle === undefined || !heights) return;
    if (middle < percentile(heights, 0) || middle > percentile(heights, 100)) rig.setTopDown(true);
  });
  let exaggeration = style.exaggeration.value;
  onChange(style.exaggeration, () => {
    const { view, isPlaced } = rig;
    const [x, y, z] = view.target;
    rig.view = { ...view, target: [x, y, (z * style.exaggeration.value) / exaggeration] };
    [rig.isPlaced, exaggeration] = [isPlaced, style.exaggeration.value];
    follow();
  });
  new ResizeObserver(() => {
    const narrowness = () => Math.min(1, rig.size.x / rig.size.y);
    const [before, isFirst] = [narrowness(), rig.size.y === 1];
    rig.size.set(Math.max(1, canvas.clientWidth), Math.max(1, canvas.clientHeight));
    // What was in view across the shorter side stays in view.
    if (rig.isPlaced && !isFirst)
      rig.view = { ...rig.view, distance: (rig.view.distance * before) / narrowness() };
    rig.update();
    follow();
  }).observe(canvas);
}

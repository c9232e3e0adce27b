// Keeps the camera on the data until the user moves it.
import { Box3 } from "three";

import { opened } from "../data/open.js";
import { overviews } from "../data/overview.js";
import { percentile, sample } from "../data/sample.js";
import { spanOf, unionOf } from "../geometry.js";
import { onChange, watchSettled } from "../reactions.js";
import { type Extent, type Position, frame, relief, sources, style } from "../state.js";
import type { Hit } from "./pick.js";
import { OPENING_ANGLES, type Rig } from "./rig.js";

function boxOf([west, east, south, north]: Extent, low: number, high: number): Box3 {
  return frame.value
    ? new Box3(frame.value.toWorld([west, south, low]), frame.value.toWorld([east, north, high]))
    : new Box3();
}

/** Leaves out the highest and lowest few points, which are often noise. */
function dataBox(): Box3 {
  const extents = overviews()
    .map((layer) => layer.extent)
    .filter((extent) => spanOf(extent) >= 0);
  const heights = sample.value?.heights;
  return heights?.length
    ? boxOf(unionOf(extents), percentile(heights, 1), percentile(heights, 90))
    : new Box3();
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

export function fitData(rig: Rig): void {
  const { heading, tilt } = rig.view;
  rig.fit(dataBox(), { heading, tilt });
  rig.isPlaced = true;
}

/** Makes the camera follow the data's extent, the canvas's shape and the exaggeration of heights. */
export function keepAim(rig: Rig, canvas: HTMLCanvasElement): void {
  const follow = () => {
    const box = dataBox();
    if (!box.isEmpty()) rig.bounds.copy(box);
    if (!rig.isPlaced) rig.fit(box, rig.isTopDown.value ? { heading: 0, tilt: 0 } : OPENING_ANGLES);
    rig.update();
  };
  onChange(opened, () => rig.setTopDown(false));
  onChange(sources, () => (rig.isPlaced = false));
  onChange(sample, follow);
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

// Keeps the camera on the data until the user moves it.
import { Box3 } from "three";

import { opened } from "../data/open.js";
import { overviews } from "../data/overview.js";
import { percentile, sample } from "../data/sample.js";
import { spanOf, unionOf } from "../geometry.js";
import { type Extent, frame, sources, style } from "../state.js";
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
  opened.onChange(() => rig.setTopDown(false));
  sources.onChange(() => (rig.isPlaced = false));
  sample.onChange(follow);
  rig.isTopDown.onChange(() => queueMicrotask(follow));
  let exaggeration = style.exaggeration.value;
  style.exaggeration.onChange(() => {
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

// A round length on the ground, as long as it is in the middle of the view.
import { effect } from "@preact/signals-core";

import { roundStep } from "../format.js";
import { Result } from "../result.js";
import type { Rig } from "../scene/rig.js";
import { frame } from "../state.js";
import { h } from "./dom.js";

export function scaleBar(rig: Rig): HTMLElement {
  const lengthPerWorld = new Result({
    inputs() {
      const [scene, [x, y]] = [frame.value, (rig.moved.value, rig.view.target)];
      // A map's scale hardly changes within a kilometre, so most moves need no new answer.
      const coarse = (value: number) =>
        scene?.isAngular ? Math.round(value * 100) / 100 : Math.round(value / 1e3) * 1e3;
      return scene && { scene, x: coarse(x), y: coarse(y) };
    },
    async work({ scene, x, y }) {
      const [length = 1] = await scene.lengths([
        [x, y],
        [x + 1 / scene.worldPer[0], y],
      ]);
      return length;
    },
  });
  const bar = h("div", {
    className: "scale",
    title: "The scale from west to east, at the centre of the view",
  });
  effect(() => {
    const perPixel = (rig.moved.value, rig.pixelLength) * (lengthPerWorld.value ?? NaN);
    if (!(perPixel > 0)) return;
    const length = roundStep(50 * perPixel);
    bar.style.width = `${length / perPixel}px`;
    bar.textContent = frame.value?.length(length, length) ?? "";
  });
  return bar;
}

// How large the area is on the ground.
import { centreOf, extentOf, ringOf } from "../geometry.js";
import { Result } from "../result.js";
import { area, frame } from "../state.js";
import { Course } from "../tools/course.js";
import { h, live } from "./dom.js";

const size = new Result({
  inputs: () => frame.value && area.value && { scene: frame.value, extent: extentOf(ringOf(area.value)) },
  async work({ scene, extent }) {
    const [[west, east, south, north], [x, y]] = [extent, centreOf(extent)];
    const sides = await Promise.all([
      Course.of(scene, [
        [west, y, 0],
        [east, y, 0],
      ]),
      Course.of(scene, [
        [x, south, 0],
        [x, north, 0],
      ]),
    ]);
    return sides.map(({ length }) => scene.length(length, length / 100)).join(" × ");
  },
});

export function areaSize(): HTMLElement {
  return live(h("p", { className: "muted" }), () => {
    const [given, text] = [area.value, size.value ?? "…"];
    if (!given) return ["All of the data, until you draw an area or type a box."];
    return [
      "box" in given ? `A box of ${text}` : `A polygon of ${given.polygon.length} corners, within ${text}`,
    ];
  });
}

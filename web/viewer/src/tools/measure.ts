// The lengths of the measured line.
import { Result } from "../result.js";
import { frame, measurement } from "../state.js";
import { keepWhile, whatIsDrawn } from "./lifetime.js";

keepWhile(measurement, whatIsDrawn);

export const measured = new Result({
  inputs: () => frame.value && measurement.value && { scene: frame.value, line: measurement.value },
  async work({ scene, line: [from, to] }) {
    const [[level = 0], rise] = [await scene.lengths([from, to]), to[2] - from[2]];
    const upright = rise * scene.lengthPerHeight;
    return {
      length: scene.length(Math.hypot(level, upright)),
      level: scene.length(level),
      onMap: scene.isAngular ? undefined : scene.length(scene.worldDistance(from, to)),
      rise: scene.height(rise),
      slope: `${((Math.atan2(upright, level) * 180) / Math.PI).toFixed(1)}°`,
    };
  },
});

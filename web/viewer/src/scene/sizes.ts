// How large points are drawn, which the shader and picking have to agree on.
import type { Layer } from "../data/layer.js";
import { layers, style } from "../state.js";

/** A point is `pixelsPerUnit` times its layer's spacing over its depth wide, within the two limits. */
export interface PointSizes {
  pixelsPerUnit: number;
  leastSize: number;
  greatestSize: number;
}

/** Point sizes in device pixels. `boost` closes the gaps in a picture that has only some of the points. */
export function pointSizes(pixelsPerUnit: number, pixelRatio: number, boost = 1): PointSizes {
  const size = style.pointSize.value * boost;
  return {
    pixelsPerUnit: 2.1 * pixelsPerUnit * pixelRatio * size,
    leastSize: Math.max(1, 1.6 * pixelRatio * size),
    greatestSize: 12 * pixelRatio * style.pointSize.value,
  };
}

/** The layer of detail that overlaps a layer. Inside it, the coarser layer's points are drawn as small as its own. */
export function finerThan(layer: Layer): Layer | undefined {
  return layers.value.findLast(
    (other) => other.source === layer.source && other.status === "loaded" && other.spacing < layer.spacing,
  );
}

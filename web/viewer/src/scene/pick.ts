import { Matrix4, type Mesh } from "three";

import type { Block } from "../data/block.js";
import type { Layer } from "../data/layer.js";
import { type Position, type Position3, frame, layers, showsPoints, showsRelief } from "../state.js";
import { isShown } from "./colouring.js";
import type { Rig } from "./rig.js";

/** In CSS pixels: of the points this near the pointer, the one in front is taken. */
const UNDER_POINTER = 2.5;
/** Failing those, the nearest within this. */
const REACH = 14;

export interface Hit {
  position: Position3;
  /** Absent on a DEM. */
  point?: { layer: Layer; block: Block; index: number };
}

export function pick(rig: Rig, surface: Mesh | undefined, pixel: Position): Hit | undefined {
  const world = showsRelief.value && surface && rig.rayAt(pixel).intersectObject(surface)[0]?.point;
  if (world && frame.value) return { position: frame.value.fromWorld(world) };
  return showsPoints() ? pickPoint(rig, pixel) : undefined;
}

function pickPoint(rig: Rig, pixel: Position): Hit | undefined {
  const [{ ray }, worldToClip] = [rig.rayAt(pixel), rig.worldToClip];
  const [halfWidth, halfHeight] = [rig.size.x / 2, rig.size.y / 2];
  const [wantX, wantY] = [pixel[0] - halfWidth, halfHeight - pixel[1]];
  let best: Hit["point"];
  let [bestGap, bestDepth] = [REACH ** 2, Infinity];
  for (const layer of layers.value) {
    for (const block of layer.blocks) {
      const toWorld = new Matrix4().scale(layer.frame.scale).setPosition(layer.frame.toWorld(block.origin));
      if (
        !ray.intersectsBox(
          block.box
            .clone()
            .applyMatrix4(toWorld)
            .expandByScalar(2 * REACH * rig.pixelLength),
        )
      )
        continue;
      const [m, { positions, count }] = [toWorld.premultiply(worldToClip).elements, block];
      for (let index = 0; index < count; index++) {
        const x = positions[3 * index]!;
        const y = positions[3 * index + 1]!;
        const z = positions[3 * index + 2]!;
        const w = m[3] * x + m[7] * y + m[11] * z + m[15];
        const offX = ((m[0] * x + m[4] * y + m[8] * z + m[12]) / w) * halfWidth - wantX;
        if (Math.abs(offX) > REACH) continue;
        const offY = ((m[1] * x + m[5] * y + m[9] * z + m[13]) / w) * halfHeight - wantY;
        const gap = Math.max(UNDER_POINTER ** 2, offX ** 2 + offY ** 2);
        const depth = (m[2] * x + m[6] * y + m[10] * z + m[14]) / w;
        const isBetter = gap < bestGap || (gap === bestGap && depth < bestDepth);
        if (!isBetter || Math.abs(depth) > 1 || !isShown(block, index)) continue;
        [best, bestGap, bestDepth] = [{ layer, block, index }, gap, depth];
      }
    }
  }
  return best && { position: best.block.at(best.index), point: best };
}

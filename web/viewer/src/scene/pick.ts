// What is drawn at a pixel.
import { MathUtils, Matrix4, type Mesh, type Vector3 } from "three";

import type { Block } from "../data/block.js";
import type { Layer } from "../data/layer.js";
import { heightAt, holds } from "../geometry.js";
import { type Position, type Position3, frame, layers, relief, showsPoints, showsRelief } from "../state.js";
import { isShown } from "./colouring.js";
import { isCutOut } from "./marks.js";
import type { Rig } from "./rig.js";
import { finerThan, pointSizes } from "./sizes.js";

/** In CSS pixels: no point further than this from the pointer is taken. */
const REACH = 20;
/** A point is hit this far beyond its edge, since the lighting fills small gaps between points. */
const HALO = 1.7;

export interface Hit {
  position: Position3;
  /** Absent if the hit is on a DEM. */
  point?: { layer: Layer; block: Block; index: number };
}

/** A point near the pointer. */
interface Candidate extends Required<Hit> {
  world: Vector3;
  depth: number;
  /** The distance to its neighbours, in world units. */
  spacing: number;
  /** In CSS pixels: its distance from the pointer, its drawn radius, and the radius that would close the gaps around it. */
  gap: number;
  drawn: number;
  closing: number;
}

export function pick(rig: Rig, surface: Mesh | undefined, pixel: Position): Hit | undefined {
  const near = showsPoints() ? candidates(rig, pixel) : [];
  const drawn = least(
    near.filter((each) => each.gap <= each.drawn + HALO),
    (each) => each.depth,
  );
  const world = showsRelief.value && surface && rig.rayAt(pixel).intersectObject(surface)[0]?.point;
  if (world && frame.value && relief.value && !(drawn && drawn.depth < world.clone().project(rig.camera).z)) {
    const [x, y, z] = frame.value.fromWorld(world);
    // The mesh may be coarser than the cells.
    return { position: [x, y, heightAt(relief.value, [x, y]) ?? z] };
  }
  const front =
    drawn ??
    least(
      near.filter((each) => each.gap <= each.closing),
      (each) => each.depth,
    );
  // Points overlap, so the one in front tells the surface, and its neighbour there may be nearer to the pointer.
  const best = least(front ? near.filter((each) => isBeside(each, front)) : near, (each) => each.gap);
  return best && { position: best.position, point: best.point };
}

function isBeside({ world }: Candidate, front: Candidate): boolean {
  const level = Math.hypot(world.x - front.world.x, world.y - front.world.y);
  return (
    level <= 2 * front.spacing && Math.abs(world.z - front.world.z) <= 0.5 * Math.min(level, front.spacing)
  );
}

function least<T>(all: T[], measure: (each: T) => number): T | undefined {
  return all.length > 0
    ? all.reduce((best, each) => (measure(each) < measure(best) ? each : best))
    : undefined;
}

function candidates(rig: Rig, pixel: Position): Candidate[] {
  const [{ ray }, worldToClip, sizes] = [rig.rayAt(pixel), rig.worldToClip, pointSizes(rig.pixelsPerUnit, 1)];
  const [halfWidth, halfHeight] = [rig.size.x / 2, rig.size.y / 2];
  const [wantX, wantY] = [pixel[0] - halfWidth, halfHeight - pixel[1]];
  const found: Candidate[] = [];
  for (const layer of layers.value) {
    const finer = finerThan(layer);
    const finerExtent = finer?.extent;
    for (const block of layer.blocks) {
      const toWorld = new Matrix4().scale(layer.frame.scale).setPosition(layer.frame.toWorld(block.origin));
      const box = block.box.clone().applyMatrix4(toWorld);
      if (!ray.intersectsBox(box.expandByScalar(2 * REACH * rig.pixelLength))) continue;
      const [m, { positions, count }] = [toWorld.premultiply(worldToClip).elements, block];
      for (let index = 0; index < count; index++) {
        const x = positions[3 * index]!;
        const y = positions[3 * index + 1]!;
        const z = positions[3 * index + 2]!;
        const w = m[3] * x + m[7] * y + m[11] * z + m[15];
        const offX = ((m[0] * x + m[4] * y + m[8] * z + m[12]) / w) * halfWidth - wantX;
        if (!(Math.abs(offX) <= REACH)) continue;
        const offY = ((m[1] * x + m[5] * y + m[9] * z + m[13]) / w) * halfHeight - wantY;
        const depth = (m[2] * x + m[6] * y + m[10] * z + m[14]) / w;
        if (offX ** 2 + offY ** 2 > REACH ** 2 || Math.abs(depth) > 1 || !isShown(block, index)) continue;
        const position = block.at(index);
        if (isCutOut(position)) continue;
        const spacing = (finerExtent && holds(finerExtent, position) ? finer : layer).spacing || 0;
        const size = (spacing * sizes.pixelsPerUnit) / w;
        found.push({
          position,
          point: { layer, block, index },
          world: layer.frame.toWorld(position),
          depth,
          spacing,
          gap: Math.hypot(offX, offY),
          drawn: MathUtils.clamp(size, sizes.leastSize, sizes.greatestSize) / 2,
          closing: (spacing * rig.pixelsPerUnit) / w,
        });
      }
    }
  }
  return found;
}

// Where most of the points are, leaving out strays and what lies far away.
import { cornersOf, extentOf } from "../geometry.js";
import type { Extent, Position, Position3 } from "../state.js";
import type { Block } from "./block.js";

const SAMPLE_SIZE = 8000;
/** Once the bulk holds `share` of the points, it ends at any gap where the next point is `factor` times as far from its middle. */
const GAPS = [
  { share: 0.5, factor: 8 },
  { share: 0.05, factor: 100 },
];

export interface Bulk {
  extent: Extent;
  /** An even sample of its points. */
  positions: Position3[];
  /** The bulk's share of all the points. */
  share: number;
}

/** `whole` holds every point. It is the answer's extent if none lies far from the rest. */
export function bulkOf(blocks: readonly Block[], whole: Extent): Bulk {
  const taken = Math.min(1, SAMPLE_SIZE / blocks.reduce((sum, block) => sum + block.count, 0));
  const all = blocks.flatMap((block) =>
    Array.from({ length: Math.ceil(block.count * taken) }, (_, index) => block.at(index)),
  );
  if (all.length < 3) return { extent: whole, positions: all, share: 1 };

  const median = (axis: 0 | 1) => Float64Array.from(all, (each) => each[axis]).sort()[all.length >> 1]!;
  const middle: Position = [median(0), median(1)];
  // Between two distant clusters the medians may meet where there is no point.
  const seed = all.reduce((best, each) => (apart(each, middle) < apart(best, middle) ? each : best));
  all.sort((a, b) => apart(a, seed) - apart(b, seed));
  // The sample may lack a stray, which the corners of the whole then betray.
  const farthest = Math.max(...cornersOf(whole).map((corner) => apart(corner, seed)));
  const reaches = [...all.map((each) => apart(each, seed)), farthest];
  const isGap = (reach: number, at: number) =>
    reach > 0 &&
    GAPS.some(({ share, factor }) => at + 1 >= share * all.length && reaches[at + 1]! > factor * reach);
  const last = reaches.findIndex(isGap);
  if (last < 0) return { extent: whole, positions: all, share: 1 };
  const positions = all.slice(0, last + 1);
  return { extent: extentOf(positions), positions, share: positions.length / all.length };
}

const apart = (a: Position | Position3, b: Position | Position3) =>
  Math.max(Math.abs(a[0] - b[0]), Math.abs(a[1] - b[1]));

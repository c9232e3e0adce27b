import type { Column, PointChunk } from "swathe";
import { Box3, Vector3 } from "three";

import type { Extent, Position, Position3 } from "../state.js";
import { HEIGHT_ABOVE_GROUND } from "./ground.js";

/** The column, beyond the usual ones, that points are coloured by. */
export interface Extra {
  name: string;
  /** Taken from every value, so that 32 bits still tell GPS times apart. */
  offset?: number;
}

/** Consecutive rows of a chunk, and the share of them to keep. */
export interface Rows {
  start: number;
  count: number;
  share: number;
}

/** The rows to keep, in an order of which any first few are an even sample. */
function scatteredOrder({ start, count, share }: Rows): Uint32Array {
  const order = new Uint32Array(Math.ceil(count * share));
  // A step near the golden section, with no factor in common with the length, visits every place once.
  const divisor = (a: number, b: number): number => (b === 0 ? a : divisor(b, a % b));
  let step = Math.ceil(order.length * 0.618034);
  while (divisor(step, order.length) !== 1) step++;
  const stride = count / order.length;
  for (let at = 0, place = 0; at < order.length; at++, place = (place + step) % order.length) {
    // Evenly spaced rows would make patterns with a survey's scan lines, so each is moved within its stride.
    const jitter = (Math.imul(Math.imul(place, place) ^ place, 0x9e3779b1) >>> 0) / 2 ** 32;
    const first = Math.floor(place * stride);
    order[at] = start + first + Math.floor(jitter * (Math.floor((place + 1) * stride) - first));
  }
  return order;
}

function gather<T extends Uint8Array | Uint16Array>(
  into: T,
  order: Uint32Array,
  ...columns: ArrayLike<number>[]
) {
  columns.forEach((column, part) => {
    for (let at = 0; at < order.length; at++) into[at * columns.length + part] = column[order[at]!]!;
  });
  return into;
}

/** Some points as they are drawn. x and y count from the block's own origin, so 32 bits cause no jitter. */
export class Block {
  readonly count: number;
  readonly origin: Position;
  readonly positions: Float32Array;
  /** The bounding box of `positions`. */
  readonly box: Box3;
  readonly classes: Uint8Array | undefined;
  readonly intensity: Uint16Array | undefined;
  readonly rgb: Uint16Array | undefined;
  readonly extra: Float32Array | undefined;
  readonly classCounts = new Uint32Array(256);

  constructor(chunk: PointChunk, rows: Rows, heightFactor: number, extra?: Extra) {
    const order = scatteredOrder(rows);
    const count = order.length;
    const { x, y, z, classification, intensity, red, green, blue } = chunk;
    // A median, since beside a stray point all the others would lose their last digits.
    const middle = (axis: Float64Array) =>
      Float64Array.from(order.subarray(0, 5), (from) => axis[from]!).sort()[Math.min(count, 5) >> 1]!;
    const [originX, originY] = [middle(x), middle(y)];
    const [positions, box, point] = [new Float32Array(3 * count), new Box3(), new Vector3()];
    for (let at = 0; at < count; at++) {
      const from = order[at]!;
      point.set(x[from]! - originX, y[from]! - originY, z[from]! * heightFactor).toArray(positions, 3 * at);
      box.expandByPoint(point);
    }
    [this.count, this.origin, this.positions, this.box] = [count, [originX, originY], positions, box];
    this.classes = classification && gather(new Uint8Array(count), order, classification);
    this.intensity = intensity && gather(new Uint16Array(count), order, intensity);
    this.rgb = red && green && blue && gather(new Uint16Array(3 * count), order, red, green, blue);
    const factor = extra?.name === HEIGHT_ABOVE_GROUND ? heightFactor : 1;
    this.extra = extra && extraOf(chunk[extra.name] as Column | undefined, order, extra, factor);
    this.classes?.forEach((code) => this.classCounts[code]!++);
  }

  /** A copy with only the first share of its points. */
  thinned(share: number): Block {
    const count = Math.ceil(this.count * share);
    const { positions, classes, intensity, rgb, extra } = this;
    const kept = Object.entries({ positions, classes, intensity, rgb, extra }).map(
      ([name, values]) => [name, values?.slice(0, (count * values.length) / this.count)] as const,
    );
    const classCounts = this.classCounts.map((own) => Math.ceil(own * share));
    return Object.assign(Object.create(Block.prototype) as Block, this, Object.fromEntries(kept), {
      count,
      classCounts,
    });
  }

  get extent(): Extent {
    const [{ min, max }, [x, y]] = [this.box, this.origin];
    return [x + min.x, x + max.x, y + min.y, y + max.y];
  }

  at(index: number): Position3 {
    const { origin, positions } = this;
    return [
      origin[0] + positions[3 * index]!,
      origin[1] + positions[3 * index + 1]!,
      positions[3 * index + 2]!,
    ];
  }

  /** The value that a ramp colours a point by, or NaN. An extra column's value has its offset taken off. */
  value(column: string, index: number): number {
    if (column === "z") return this.positions[3 * index + 2]!;
    return (column === "intensity" ? this.intensity : this.extra)?.[index] ?? NaN;
  }
}

function extraOf(
  column: Column | undefined,
  order: Uint32Array,
  extra: Extra,
  factor: number,
): Float32Array | undefined {
  if (!column) return undefined;
  // The offset comes from the first value, unless that is a huge nodata marker, which would swamp the others.
  const first = Number(column[order[0]!]);
  const offset = (extra.offset ??= Math.abs(first) < 1e15 ? Math.trunc(first / 1e4) * 1e4 : 0);
  return Float32Array.from(order, (from) => Number(column[from]) * factor - offset);
}

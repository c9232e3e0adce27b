// A line that is straight on the map, and how far along it places are on the ground.
import type { Frame } from "../data/frame.js";
import { between } from "../geometry.js";
import type { Line, Position, Position3 } from "../state.js";

/** The map's scale is taken to be even along each. */
const LEGS = 128;

export class Course {
  private constructor(
    readonly frame: Frame,
    readonly line: Line,
    /** The distance from the start of the line to the start of each leg, and to the end. */
    readonly stations: readonly number[],
  ) {}

  static async of(frame: Frame, line: Line): Promise<Course> {
    const legs = await frame.lengths(Array.from({ length: LEGS + 1 }, (_, at) => between(line, at / LEGS)));
    const stations = [0];
    for (const leg of legs) stations.push(stations.at(-1)! + leg);
    return new Course(frame, line, stations);
  }

  get length(): number {
    return this.stations[LEGS]!;
  }

  /** The distance along the line to the place beside this position. */
  distanceTo([x, y]: Position3): number {
    const [[from], [perX, perY], [east, north]] = [this.line, this.frame.worldPer, this.#direction];
    const share = ((x - from[0]) * perX * east + (y - from[1]) * perY * north) / (east ** 2 + north ** 2);
    const leg = Math.max(0, Math.min(LEGS - 1, Math.floor(share * LEGS)));
    return this.stations[leg]! + (share * LEGS - leg) * (this.stations[leg + 1]! - this.stations[leg]!);
  }

  /** The corners of a strip of this width along it. */
  corridor(width: number): Position[] {
    const [[from, to], [perX, perY], [east, north]] = [this.line, this.frame.worldPer, this.#direction];
    const side = width / 2 / this.length;
    const beside = ([x, y]: Position3, sign: number): Position => [
      x - (sign * side * north) / perX,
      y + (sign * side * east) / perY,
    ];
    return [beside(from, 1), beside(from, -1), beside(to, -1), beside(to, 1)];
  }

  /** The vector from the start to the end, in world units. */
  get #direction(): Position {
    const [[from, to], [perX, perY]] = [this.line, this.frame.worldPer];
    return [(to[0] - from[0]) * perX, (to[1] - from[1]) * perY];
  }
}

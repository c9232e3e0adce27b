import { type Info, SwatheError, groundLengths } from "swathe";
import { Vector3 } from "three";

import { figure, toStep } from "../format.js";
import { centreOf } from "../geometry.js";
import { type Extent, type Position, type Position3, style } from "../state.js";

/** Symbols of units. Any other unit is shown by its name. */
const SYMBOLS = new Map([
  ["metre", "m"],
  ["kilometre", "km"],
  ["centimetre", "cm"],
  ["millimetre", "mm"],
  ["foot", "ft"],
  ["US survey foot", "ft"],
  ["fathom", "ftm"],
]);

export const symbolOf = (unit: string | null): string => SYMBOLS.get(unit ?? "") ?? unit ?? "";

/** The symbol of a file's height unit. Empty if it declares no unit at all, since its heights could then be anything. */
export const heightSymbolOf = ({ z_unit, xy_unit, assumed_z_unit }: Info): string =>
  symbolOf(z_unit ?? (xy_unit && assumed_z_unit));

/** A CRS as the package takes it. */
export const srsOf = ({ epsg, crs }: Info): string | undefined =>
  epsg ? `EPSG:${epsg}` : (crs ?? undefined);

/** The metres from each position to the next, or undefined if the CRS cannot place them all on the earth. */
async function metresAlong(srs: string | undefined, line: readonly (Position | Position3)[]) {
  if (!srs) return undefined;
  try {
    const lengths = await groundLengths(srs, line);
    return lengths.every((length) => length !== null) ? lengths : undefined;
  } catch (error) {
    if (error instanceof SwatheError && error.code === "crs") return undefined;
    throw error;
  }
}

/** The metres on the ground in one unit of x and of y, in the middle of a file. */
export async function groundScale(info: Info, extent: Extent): Promise<Position | undefined> {
  const [[x, middle], isAngular] = [centreOf(extent), info.xy_unit === "degree"];
  const [y, step] = isAngular ? [Math.max(-89, Math.min(89, middle)), 1e-4] : [middle, 1];
  // Degrees are much the same on any ellipsoid.
  const lengths = await metresAlong(isAngular ? "EPSG:4326" : srsOf(info), [
    [x + step, y],
    [x, y],
    [x, y + step],
  ]);
  return lengths && [lengths[0]! / step, lengths[1]! / step];
}

/** A narrow band of points that reaches both ends of the longitudes is a survey across their seam. */
function originOf(info: Info, extent: Extent): Position {
  const [[west, east, south, north], [x, y]] = [extent, centreOf(extent)];
  const isAcross =
    info.kind === "points" && info.xy_unit === "degree" && east - west > 340 && north - south < 30;
  return [isAcross ? (x < 90 ? 180 : 0) : x, y];
}

/** What a frame takes from the scene's first source. */
export interface Basis {
  info: Info;
  /** The source's extent in its own CRS, as its header claims. */
  extent: Extent;
  /** The metres on the ground in one unit of x and of y. */
  metresPer: Position | undefined;
}

/**
 * The CRS and units of the scene, which are its first source's. The world that is drawn has its origin at that
 * source's centre, and its true shape there. Its unit is the map's, or for degrees the metre.
 */
export class Frame {
  readonly srs: string | undefined;
  readonly isAngular: boolean;
  readonly lengthSymbol: string;
  readonly heightSymbol: string;
  readonly origin: Position;
  /** Units of length in one of height. */
  readonly lengthPerHeight: number;
  /** Units of the world in one of x, and in one of y. */
  readonly worldPer: Position;
  /** Units of length on the ground in one of the world, at the origin. On Web Mercator at 60° it is a half. */
  readonly lengthPerWorld: number;
  readonly #lengthMetres: number;
  readonly #heightMetres: number;
  /** The decimals of x, y and z that the first source stores, if its format fixes them. */
  readonly #decimals: readonly number[] | undefined;

  constructor({ info, extent, metresPer }: Basis) {
    this.srs = srsOf(info);
    this.isAngular = info.xy_unit === "degree";
    this.lengthSymbol = this.isAngular ? "m" : symbolOf(info.xy_unit);
    this.heightSymbol = heightSymbolOf(info);
    this.origin = originOf(info, extent);
    [this.#lengthMetres, this.#heightMetres] = [info.xy_metres ?? 1, info.z_metres ?? 1];
    this.#decimals = (info.kind === "points" && info.decimals) || undefined;
    this.lengthPerHeight = this.#heightMetres / this.#lengthMetres;
    this.worldPer = (this.isAngular && metresPer) || [1, 1];
    this.lengthPerWorld =
      metresPer && !this.isAngular ? Math.sqrt(metresPer[0] * metresPer[1]) / this.#lengthMetres : 1;
  }

  /** The factor from a source's height unit to the scene's. */
  heightFactor(info: Info): number {
    return heightSymbolOf(info) ? (info.z_metres ?? 1) / this.#heightMetres : 1;
  }

  /** The multiple of 360° that brings a source's longitude nearest to the scene's origin. */
  longitudeShift(info: Info, x: number): number {
    const turns = (this.origin[0] - x) / 360;
    return this.isAngular && Math.abs(turns) > 0.5 && srsOf(info) ? 360 * Math.round(turns) : 0;
  }

  get scale(): Vector3 {
    const rise = (this.lengthPerHeight / this.lengthPerWorld) * style.exaggeration.value;
    return new Vector3(...this.worldPer, rise);
  }

  toWorld([x, y, z = 0]: Position | Position3): Vector3 {
    return new Vector3(x - this.origin[0], y - this.origin[1], z).multiply(this.scale);
  }

  fromWorld(world: Vector3): Position3 {
    const { x, y, z } = world.clone().divide(this.scale);
    return [x + this.origin[0], y + this.origin[1], z];
  }

  /** West, south, east and north in the world. */
  worldBox([west, east, south, north]: Extent): [number, number, number, number] {
    const [low, high] = [this.toWorld([west, south]), this.toWorld([east, north])];
    return [low.x, low.y, high.x, high.y];
  }

  /** The horizontal distance in world units. For a length to show, use `lengths`. */
  worldDistance(a: Position | Position3, b: Position | Position3): number {
    return Math.hypot((b[0] - a[0]) * this.worldPer[0], (b[1] - a[1]) * this.worldPer[1]);
  }

  /** The horizontal length from each position to the next: on the ground, or on the map if the CRS cannot tell that. */
  async lengths(line: readonly (Position | Position3)[]): Promise<number[]> {
    const metres = await metresAlong(this.srs, line);
    if (metres) return metres.map((length) => length / this.#lengthMetres);
    return line.slice(1).map((to, at) => this.worldDistance(line[at]!, to));
  }

  coordinate(value: number): string {
    return toStep(value, this.isAngular ? 1e-7 : Math.min(0.01, 0.01 / this.#lengthMetres));
  }

  /** Formats a length. Without a `step` it has the precision of the data. */
  length(value: number, step?: number): string {
    if (this.lengthSymbol === "m" && value >= 10_000)
      return `${toStep(value / 1000, Math.max((step ?? 0) / 1000, 0.001))} km`;
    const decimals = this.isAngular ? undefined : this.#decimals?.[0];
    return `${shown(value, step, decimals, this.#lengthMetres)} ${this.lengthSymbol}`.trim();
  }

  height(value: number, step?: number): string {
    return `${shown(value, step, this.#decimals?.[2], this.#heightMetres)} ${this.heightSymbol}`.trim();
  }
}

/** Formats a number to the centimetre, or more finely if the file's precision or a small value calls for it. */
function shown(
  value: number,
  step: number | undefined,
  decimals: number | undefined,
  metres: number,
): string {
  const usual = Math.min(0.01, 0.01 / metres);
  if (step !== undefined) return toStep(value, step);
  // The scene holds 32 bits of a height, so more decimals would be noise.
  return decimals === undefined
    ? figure(value, usual)
    : toStep(value, Math.min(usual, 10 ** -Math.min(3, decimals)));
}

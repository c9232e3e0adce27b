import type { Info } from "swathe";
import { Vector3 } from "three";

import { toStep } from "../format.js";
import { type Extent, type Position, type Position3, style } from "../state.js";

/** For drawing and labels only. Any other unit is drawn as if it were a metre, under its own name. */
const UNITS: Record<string, { metres: number; symbol: string } | undefined> = {
  metre: { metres: 1, symbol: "m" },
  kilometre: { metres: 1000, symbol: "km" },
  centimetre: { metres: 0.01, symbol: "cm" },
  millimetre: { metres: 0.001, symbol: "mm" },
  foot: { metres: 0.3048, symbol: "ft" },
  "US survey foot": { metres: 1200 / 3937, symbol: "ft" },
  fathom: { metres: 1.8288, symbol: "ftm" },
};

const metresIn = (unit: string | null) => UNITS[unit ?? ""]?.metres ?? 1;
const symbolOf = (unit: string | null) => UNITS[unit ?? ""]?.symbol ?? unit ?? "";
const lengthUnit = (info: Info) => (info.xy_unit === "degree" ? "metre" : info.xy_unit);
const heightUnit = (info: Info) => info.z_unit ?? lengthUnit(info);

/** A CRS as the package takes it. */
export const srsOf = ({ epsg, crs }: Info): string | undefined =>
  epsg ? `EPSG:${epsg}` : (crs ?? undefined);

/** The metres in a degree of longitude and of latitude, on WGS 84. */
function metresPerDegree(latitude: number): Position {
  const [angle, squashing] = [(Math.min(89, Math.abs(latitude)) * Math.PI) / 180, 0.00669438];
  const bulge = 1 - squashing * Math.sin(angle) ** 2;
  const across = 111_319.49 / Math.sqrt(bulge);
  return [across * Math.cos(angle), (across * (1 - squashing)) / bulge];
}

/**
 * The CRS and units of the scene, which are its first source's. The world that is drawn has its origin
 * at that source's centre, and one unit of length on all three axes.
 */
export class Frame {
  readonly srs: string | undefined;
  readonly isAngular: boolean;
  readonly lengthSymbol: string;
  readonly heightSymbol: string;
  readonly origin: Position;
  /** Units of length in one of height. */
  readonly lengthPerHeight: number;
  /** Units of length in one of x, and in one of y. */
  readonly lengthPer: Position;
  readonly #heightMetres: number;

  constructor(info: Info, [west, east, south, north]: Extent) {
    this.srs = srsOf(info);
    this.isAngular = info.xy_unit === "degree";
    this.lengthSymbol = symbolOf(lengthUnit(info));
    this.heightSymbol = symbolOf(heightUnit(info));
    this.origin = [(west + east) / 2, (south + north) / 2];
    this.#heightMetres = metresIn(heightUnit(info));
    this.lengthPerHeight = this.#heightMetres / metresIn(lengthUnit(info));
    this.lengthPer = this.isAngular ? metresPerDegree(this.origin[1]) : [1, 1];
  }

  /** What turns a source's heights into the scene's. */
  heightFactor(info: Info): number {
    return heightUnit(info) ? metresIn(heightUnit(info)) / this.#heightMetres : 1;
  }

  get scale(): Vector3 {
    return new Vector3(...this.lengthPer, this.lengthPerHeight * style.exaggeration.value);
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

  /** On the map, or for degrees on the ground at the latitude between the two. */
  distance(a: Position | Position3, b: Position | Position3): number {
    const [perX, perY] = this.isAngular ? metresPerDegree((a[1] + b[1]) / 2) : [1, 1];
    return Math.hypot((b[0] - a[0]) * perX, (b[1] - a[1]) * perY);
  }

  slopeDistance(a: Position3, b: Position3): number {
    return Math.hypot(this.distance(a, b), (b[2] - a[2]) * this.lengthPerHeight);
  }

  coordinate(value: number): string {
    return value.toFixed(this.isAngular ? 7 : 2);
  }

  length(value: number, step = 0.01): string {
    const isFar = this.lengthSymbol === "m" && value >= 10_000;
    return isFar
      ? `${toStep(value / 1000, Math.max(step / 1000, 0.1))} km`
      : `${toStep(value, step)} ${this.lengthSymbol}`.trim();
  }

  height(value: number, step = 0.01): string {
    return `${toStep(value, step)} ${this.heightSymbol}`.trim();
  }
}

import type { ChunkOrigin } from "../generated/types.js";
import type { Column, RawChunk } from "./columns.js";

/** The properties that describe a chunk. A column with one of these names gets `_` after it. */
export const CHUNK_FIELDS = ["length", "source", "epsg"];

export function toChunk([length, columns]: RawChunk, origin: object): object {
  const keyed = columns.map(
    ([name, values]) => [CHUNK_FIELDS.includes(name) ? `${name}_` : name, values] as const,
  );
  return { length, ...origin, ...Object.fromEntries(keyed) };
}

/** What every chunk has. Its columns are typed arrays that the caller owns. */
export interface ChunkBase extends ChunkOrigin {
  /** The number of rows. */
  length: number;
}

interface EveryFormat {
  x: Float64Array;
  y: Float64Array;
  z: Float64Array;
  intensity: Uint16Array;
  return_number: Uint8Array;
  number_of_returns: Uint8Array;
  classification: Uint8Array;
  synthetic: Uint8Array;
  key_point: Uint8Array;
  withheld: Uint8Array;
  scan_direction_flag: Uint8Array;
  edge_of_flight_line: Uint8Array;
  /** In degrees. */
  scan_angle: Float32Array;
  user_data: Uint8Array;
  point_source_id: Uint16Array;
}

interface SomeFormats {
  overlap: Uint8Array;
  scanner_channel: Uint8Array;
  gps_time: Float64Array;
  red: Uint16Array;
  green: Uint16Array;
  blue: Uint16Array;
  nir: Uint16Array;
  w: Float64Array;
  u: Float64Array;
}

type Known = EveryFormat & SomeFormats;

/** Points, with the columns named `C`; or, if none were named, all that the file has. */
export type PointChunk<C extends string = string> = ChunkBase &
  (string extends C
    ? EveryFormat & Partial<SomeFormats> & Record<string, unknown>
    : { [Name in C]: Name extends keyof Known ? Known[Name] : Column });

/** The cells that one piece of a source touched. A cell can come again in later chunks. */
export type CellChunk<C extends string> = ChunkBase & Record<"col" | "row" | "x" | "y" | C, Float64Array>;

/** What `points2pixels` and `multi_stack` yield. */
export type SumsChunk = CellChunk<
  | "z_weighted_sum"
  | "count"
  | "weight_sum"
  | "z2_weighted_sum"
  | "weighted_uncertainty_sq"
  | "x_weighted_sum"
  | "y_weighted_sum"
>;

/** What `grid` yields: its `mode` over one piece of a source. */
export type GridChunk = CellChunk<never> &
  Partial<Record<"mean" | "min" | "max" | "count" | "stddev", Float64Array>>;

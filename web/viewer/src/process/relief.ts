// A DEM and its hillshade, read back at a size that can be drawn.
import { type RasterWindow, info, read, readRaster } from "swathe";

import { type Frame, srsOf } from "../data/frame.js";
import { yieldToPage } from "../data/layer.js";
import { type Input, asSource } from "../data/source.js";
import type { HeightGrid } from "../geometry.js";
import { type Watching, tell } from "../tasks.js";
import type { Contour } from "./contour-lines.js";

const MOST_CELLS_ACROSS = 2048;
const SAMPLE_SIZE = 30_000;

/** Values that colour a relief in place of its heights, one for each of its cells. */
export interface Tint {
  kind: "canopy" | "change";
  /** NaN where there is none. */
  values: Float32Array;
  /** A sample of the values. */
  sorted: Float32Array;
}

export interface Relief extends HeightGrid {
  /** Whether its cells are coarser than the DEM's own. */
  isThinned: boolean;
  /** The factor from the DEM's height unit to the scene's. They differ if Change compares feet with metres. */
  heightFactor: number;
  /** Whether the DEM covers every point, so that none need be drawn. */
  coversAll?: boolean;
  /** Two bytes for each cell: its shade, and 255 if it has one. */
  shades: Uint8Array;
  /** A sample of the heights. */
  sorted: Float32Array;
  tint?: Tint | undefined;
  contours?: Contour[] | undefined;
}

export async function readRelief(
  input: Input,
  frame: Frame,
  watching: Watching,
): Promise<Relief | undefined> {
  const [dem, { files }] = [asSource(input), input];
  const found = await info(dem, { files, ...watching });
  if (found.kind !== "raster" || !found.size || !found.extent) return undefined;
  if (
    found.epsg && frame.srs?.startsWith("EPSG:")
      ? srsOf(found) !== frame.srs
      : (found.xy_unit === "degree") !== frame.isAngular
  ) {
    return void tell(
      "note",
      "The DEM is in another CRS than the scene, so it is not drawn. Open it by itself to see it.",
    );
  }
  const [[width, height], extent] = [found.size, found.extent];
  const thinning = Math.max(1, width / MOST_CELLS_ACROSS, height / MOST_CELLS_ACROSS);
  const [columns, rows] = [Math.ceil(width / thinning), Math.ceil(height / thinning)];
  // Of a large DEM only an overview is read and shaded.
  const options = {
    files,
    ...watching,
    ...(thinning > 1 && { resolution: (thinning * (extent[1] - extent[0])) / width }),
  };
  const heights = new Float32Array(columns * rows).fill(NaN);
  const relief: Relief = {
    columns,
    rows,
    extent,
    isThinned: thinning > 1,
    heightFactor: found.z_unit ? frame.heightFactor(found) : 1,
    heights,
    shades: new Uint8Array(2 * columns * rows),
    sorted: heights,
  };

  for await (const window of readRaster(dem, { ...options, bands: [1] })) {
    await eachCell(window, relief, (at, value) => (heights[at] = value * relief.heightFactor));
  }
  const { outputs } = await read(dem, options).pipe("hillshade", { output: "shade.tif" }).run();
  for await (const window of readRaster(outputs["shade.tif"]!, watching)) {
    await eachCell(window, relief, (at, value) => {
      relief.shades[2 * at] = value;
      relief.shades[2 * at + 1] = 255;
    });
  }
  return { ...relief, sorted: sortedSample(heights) };
}

export async function readTint(
  kind: Tint["kind"],
  raster: File,
  relief: Relief,
  watching: Watching,
): Promise<Tint> {
  const values = new Float32Array(relief.heights.length).fill(NaN);
  const resolution = (relief.extent[1] - relief.extent[0]) / relief.columns;
  const options = { ...watching, bands: [1], ...(relief.isThinned && { resolution }) };
  for await (const window of readRaster(raster, options)) {
    await eachCell(window, relief, (at, value) => (values[at] = value * relief.heightFactor));
  }
  return { kind, values, sorted: sortedSample(values) };
}

function sortedSample(values: Float32Array): Float32Array {
  const step = Math.ceil(values.length / SAMPLE_SIZE);
  const sample = Float32Array.from({ length: values.length / step }, (_, at) => values[at * step]!);
  return sample.filter((value) => !Number.isNaN(value)).sort();
}

/** Gives each cell of the relief whose centre is in the window the valid value under it. */
async function eachCell(
  window: RasterWindow,
  relief: Relief,
  take: (at: number, value: number) => void,
): Promise<void> {
  const [band, place, [width, height]] = [window.bands[0], window.geotransform, window.size];
  if (!band || !place) return;
  const [west, east, south, north] = relief.extent;
  const under = (cells: number, from: number, to: number, start: number, step: number, count: number) =>
    Array.from(
      { length: cells },
      (_, own) => [own, Math.floor((from + ((own + 0.5) / cells) * (to - from) - start) / step)] as const,
    ).filter(([, theirs]) => theirs >= 0 && theirs < count);
  const across = under(relief.columns, west, east, place[0], place[1], width);
  for (const [row, theirRow] of under(relief.rows, north, south, place[3], place[5], height)) {
    for (const [column, theirColumn] of across) {
      const from = theirRow * width + theirColumn;
      if (band.valid[from]) take(row * relief.columns + column, Number(band.values[from]));
    }
  }
  await yieldToPage();
}

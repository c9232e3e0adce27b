// The size of a DEM's cells, unless the user sets one.
import type { Layer } from "../data/layer.js";
import { overviews } from "../data/overview.js";
import type { Source } from "../data/source.js";
import { roundStep } from "../format.js";
import { sizeOf } from "../geometry.js";
import type { Extent, Position } from "../state.js";

/** A header's extent is taken to be stretched by stray points if it is this many times the area of the bulk. */
const STRETCHED = 4;

/** The first bulk found for each source is kept, since another sample could change the recipe under the user. */
const bulks = new WeakMap<Source, Layer["bulk"]>();

/** The width and height of a raster's cells. */
function ownCells({ info, extent: [west, east, south, north] }: Source): Position | undefined {
  if (info.kind !== "raster" || !info.size) return undefined;
  return [(east - west) / info.size[0], (north - south) / info.size[1]];
}

/** Moves each edge to the nearest between a raster's cells, so that gridding the area moves none of them. */
export function onCellsOf(source: Source, area: Extent): Extent {
  const cells = ownCells(source);
  if (!cells) return area;
  const nearest = (start: number, cell: number) => (edge: number) =>
    Number((start + Math.round((edge - start) / cell) * cell).toPrecision(14));
  const [alongX, alongY] = [nearest(source.extent[0], cells[0]), nearest(source.extent[3], cells[1])];
  const [west, east, south, north] = [alongX(area[0]), alongX(area[1]), alongY(area[2]), alongY(area[3])];
  return west < east && south < north ? [west, east, south, north] : area;
}

/** A round size that holds about four points, or a raster's own. */
export function cellSize(source: Source): number | string {
  const [width, height] = ownCells(source)?.map((side) => Number(side.toPrecision(10))) ?? [];
  if (width && height) return Math.abs(width / height - 1) < 1e-7 ? width : `${width}/${height}`;
  const perPoint = sizeOf(source.extent) / source.count;
  const bulk = bulks.get(source) ?? overviews().find((layer) => layer.source === source)?.bulk;
  bulks.set(source, bulk);
  const inBulk = bulk ? sizeOf(bulk.extent) / (bulk.share * source.count) : 0;
  return roundStep(2 * Math.sqrt(inBulk > 0 && STRETCHED * inBulk < perPoint ? inBulk : perPoint));
}

// The size of a DEM's cells, unless the user sets one.
import type { Layer } from "../data/layer.js";
import { overviews } from "../data/overview.js";
import type { Source } from "../data/source.js";
import { roundStep } from "../format.js";
import { sizeOf } from "../geometry.js";

/** A header's extent is taken to be stretched by stray points if it is this many times the area of the bulk. */
const STRETCHED = 4;

/** The first bulk found for each source is kept, since another sample could change the recipe under the user. */
const bulks = new WeakMap<Source, Layer["bulk"]>();

/** A round size that holds about four points, or a raster's own. */
export function cellSize(source: Source): number {
  const perPoint = sizeOf(source.extent) / source.count;
  if (source.info.kind === "raster") return Number(Math.sqrt(perPoint).toPrecision(6));
  const bulk = bulks.get(source) ?? overviews().find((layer) => layer.source === source)?.bulk;
  bulks.set(source, bulk);
  const inBulk = bulk ? sizeOf(bulk.extent) / (bulk.share * source.count) : 0;
  return roundStep(2 * Math.sqrt(inBulk > 0 && STRETCHED * inBulk < perPoint ? inBulk : perPoint));
}

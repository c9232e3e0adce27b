// Questions about a CRS, apart from any data.
import type { CrsInfo } from "../generated/types.js";
import { engine } from "./api.js";
import { SwatheError } from "./error.js";
import { checkOptions } from "./options.js";

/**
 * The name and unit of a CRS, given as a code, WKT, PROJJSON or a PROJ string.
 * @example (await crsInfo("EPSG:2314")).xy_unit; // "Clarke's foot"
 */
export function crsInfo(crs: string | number): Promise<CrsInfo> {
  return engine.call((core) => core.crsInfo(String(crs)));
}

/**
 * The CRS that `text` spells, or else those whose names hold each of its words, best first.
 * @example (await searchCrs("nad83 utm 10"))[0].epsg; // 26910
 */
export async function searchCrs(text: string, options?: { limit?: number }): Promise<CrsInfo[]> {
  checkOptions("searchCrs()", options, ["limit"]);
  const limit = options?.limit ?? 20;
  if (!(limit >= 0)) throw new SwatheError("invalid_argument", "`limit` must be 0 or more");
  return engine.call((core) => core.searchCrs(String(text), Math.min(limit, 2 ** 31)));
}

/**
 * The metres on the ground from each position to the next, along the geodesic on the CRS's ellipsoid.
 * A length is null if the CRS cannot hold one of its ends. Heights are ignored.
 * @example await groundLengths("EPSG:3857", [[0, 8399738], [50, 8399738]]); // [25.06]
 */
export async function groundLengths(
  crs: string | number,
  line: readonly (readonly number[])[],
): Promise<(number | null)[]> {
  if (!Array.isArray(line) || !line.every((position) => Array.isArray(position) && position.length >= 2))
    throw new SwatheError("invalid_argument", "a line is a list of positions, each [x, y]");
  const coordinates = Float64Array.from(line.flatMap((position: number[]) => position.slice(0, 2)));
  return engine.call((core) => core.groundLengths(String(crs), coordinates));
}

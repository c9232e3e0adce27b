// Statistics of the DEM, or of the open rasters, within the areas of a file.
import { effect, signal } from "@preact/signals-core";
import { run } from "swathe";

import { replaced } from "../data/members.js";
import { onChange } from "../reactions.js";
import { Result } from "../result.js";
import { type Args, type Value, withValue } from "../schema.js";
import { type Position, frame, sources, tab, zoneOutlines } from "../state.js";
import { type Watching, forget, tell } from "../tasks.js";
import { openFiles } from "./job.js";
import { PRODUCT_LABELS } from "./products.js";
import { type Module, moduleOf } from "./recipe.js";
import { reprojectLines } from "./reproject.js";
import { finished, runJob } from "./run.js";
import { chosenProduct, isFromLink, product } from "./steps.js";

const USUAL_ARGS = { label: "auto", stats: "mean/min/max/std/median/count" };

interface Collection {
  crs?: { properties: { name: string } };
  features: {
    properties: Record<string, unknown>;
    geometry:
      | { type: "Polygon"; coordinates: Position[][] }
      | { type: "MultiPolygon"; coordinates: Position[][][] }
      | { type: "Point" | "MultiPoint" }
      | null;
  }[];
}

export interface Zones {
  /** The file of areas, and then the other parts of a shapefile. */
  files: readonly [File, ...File[]];
  /** The arguments of the `zonal` hook. */
  args: Args;
}

export interface ZoneTable {
  title: string;
  rows: Record<string, unknown>[];
  csv: File;
  outlines: Position[][];
}

/** What the zones are measured on. */
interface Rasters {
  title: string;
  modules: Module[];
  files: File[];
}

export const zones = signal<Zones | undefined>(undefined);

onChange(replaced, () => (zones.value = undefined));

export function setZoneArgument(name: string, value: Value | undefined): void {
  if (zones.value) zones.value = { ...zones.value, args: withValue(zones.value.args, name, value) };
}

function rasters(): Rasters | undefined {
  const raster = finished.value?.change ?? finished.value?.dem;
  if (raster) {
    const title = `${raster.name} (${PRODUCT_LABELS[product.value].name.toLowerCase()})`;
    return { title, modules: [{ path: raster.name }], files: [raster] };
  }
  const [first, ...others] = sources.value;
  if (!first || !sources.value.every(({ info }) => info.kind === "raster")) return undefined;
  return {
    title: others.length > 0 ? "the open rasters" : first.name,
    modules: sources.value.map(moduleOf),
    files: openFiles(),
  };
}

export const measured = new Result({
  label: ({ given }) => `Measuring ${given.files[0].name}`,
  inputs: () => {
    const [given, on] = [zones.value, rasters()];
    return given && on && { given, on, srs: frame.value?.srs };
  },
  work: async ({ given: { files, args }, on, srs }, watching): Promise<ZoneTable> => {
    const aois = files[0].name;
    const measure = (more: Args) => {
      const hook = (output: string) => ({ name: "zonal", args: { ...args, ...more, aois, output } });
      const recipe = {
        modules: on.modules,
        global_hooks: [hook("out/zonal.csv"), hook("out/zonal.geojson")],
      };
      return run(recipe, { files: [...files, ...on.files], ...watching });
    };
    // One bad zone must not cost the others their figures, but only then does the table need a column of errors.
    const { outputs } = await measure({}).catch(() => measure({ errors: "return" }));
    const collection = JSON.parse(await outputs["out/zonal.geojson"]!.text()) as Collection;
    if (collection.features.length === 0) throw new Error(`${aois} holds no areas.`);
    return {
      title: `${aois} on ${on.title}`,
      rows: collection.features.map(({ properties }) => properties),
      csv: outputs["out/zonal.csv"]!,
      outlines: await outlinesOf(collection, srs, watching),
    };
  },
});

effect(() => void (zoneOutlines.value = measured.value?.outlines ?? []));

/** If there is nothing to measure them on, a DEM is made. */
export async function measureZones(files: Zones["files"]): Promise<void> {
  if (sources.value.length === 0) {
    const text = `${files[0].name} holds zones. Open the data that they are to measure first.`;
    return tell("error", text, { topic: "zones" });
  }
  forget("zones");
  zones.value = { files, args: USUAL_ARGS };
  if (!rasters()) await makeDem();
}

/** Runs the recipe, unless it came from a link. If there is then no DEM, the Process tab shows why. */
export async function makeDem(): Promise<void> {
  if (product.value === "points") chosenProduct.value = "surface";
  if (!isFromLink.value) await runJob();
  if (!finished.value?.dem) tab.value = "process";
}

/** The rings of the zones, in the scene's CRS. */
async function outlinesOf(
  { crs, features }: Collection,
  to: string | undefined,
  watching: Watching,
): Promise<Position[][]> {
  const rings = features.flatMap(({ geometry }) => {
    if (geometry?.type === "Polygon") return geometry.coordinates;
    return geometry?.type === "MultiPolygon" ? geometry.coordinates.flat() : [];
  });
  const isAngular = rings.every((ring) => ring.every(([x, y]) => Math.abs(x) <= 360 && Math.abs(y) <= 90));
  const from = crs?.properties.name ?? (isAngular ? "EPSG:4326" : undefined);
  const moved = await reprojectLines(rings, { from, to }, watching);
  return moved.filter((ring) => ring.length > 2);
}

// Statistics of the DEM, or of the open rasters, within the areas of a file.
import { signal } from "@preact/signals-core";
import { read, run } from "swathe";

import { opened } from "../data/open.js";
import { onChange } from "../reactions.js";
import { type Position, frame, sources, zoneOutlines } from "../state.js";
import { Latest, type Watching, attempt, tell } from "../tasks.js";
import { isFromLink, openFiles, product, steps, usualSteps } from "./chain.js";
import { dem, runSteps } from "./run.js";

const STATS = "mean/min/max/std/median/count";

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

export interface ZoneTable {
  title: string;
  rows: Record<string, unknown>[];
  csv: File;
}

const latest = new Latest();

export const zoneTable = signal<ZoneTable | undefined>(undefined);

onChange(opened, () => void latest.renew());

/** `beside` are the other parts of a shapefile. */
export async function measureZones(zones: File, beside: File[]): Promise<void> {
  if (sources.value.length === 0)
    return tell("error", `${zones.name} holds zones. Open the data that they are to measure first.`);
  const signal = latest.renew();
  const areRasters = sources.value.every(({ info }) => info.kind === "raster");
  if (!dem.value && !areRasters) {
    const isUsable = product.value !== "points" && !isFromLink.value;
    await runSteps(isUsable ? steps.value : usualSteps("surface"));
    if (!dem.value) return tell("note", "Zones are measured on a DEM. Make one, then give the zones again.");
  }
  const rasters = dem.value ? [dem.value.name] : sources.value.map(({ path }) => path);
  const files = [zones, ...beside, ...(dem.value ? [dem.value] : openFiles())];
  const hook = (output: string) => ({
    name: "zonal",
    args: { aois: zones.name, stats: STATS, errors: "return", output },
  });
  const recipe = {
    modules: rasters.map((path) => ({ path })),
    global_hooks: [hook("out/zonal.csv"), hook("out/zonal.geojson")],
  };
  const measure = async (watching: Watching) => {
    const { outputs } = await run(recipe, { files, ...watching });
    const collection = JSON.parse(await outputs["out/zonal.geojson"]!.text()) as Collection;
    watching.signal.throwIfAborted();
    if (collection.features.length === 0) throw new Error(`${zones.name} holds no areas.`);
    const title = `${zones.name} on ${dem.value?.name ?? "the open rasters"}`;
    zoneTable.value = {
      title,
      rows: collection.features.map(({ properties }) => properties),
      csv: outputs["out/zonal.csv"]!,
    };
    zoneOutlines.value = await outlinesOf(collection, watching);
  };
  await attempt(`Measuring ${zones.name}`, measure, signal);
}

/** In the scene's CRS. The package moves the vertices, as it would any points. */
async function outlinesOf({ crs, features }: Collection, watching: Watching): Promise<Position[][]> {
  const rings = features.flatMap(({ geometry }) => {
    if (geometry?.type === "Polygon") return geometry.coordinates;
    return geometry?.type === "MultiPolygon" ? geometry.coordinates.flat() : [];
  });
  const isAngular = rings.every((ring) => ring.every(([x, y]) => Math.abs(x) <= 360 && Math.abs(y) <= 90));
  const [from, to] = [crs?.properties.name ?? (isAngular ? "EPSG:4326" : undefined), frame.value?.srs];
  if (!from || !to || rings.length === 0) return rings;
  const lines = rings.flatMap((ring, at) => ring.map(([x, y]) => `${x},${y},0,${at}\n`));
  const stream = read(new File(["x,y,z,ring\n", lines.join("")], "vertices.csv"), {
    src_srs: from,
    columns: ["x", "y", "ring"],
    ...watching,
  });
  const moved = rings.map((): Position[] => []);
  for await (const { x, y, ring } of stream.pipe("stream_reproject", { dst_srs: to })) {
    x.forEach((east, at) => moved[Number(ring[at])]?.push([east, y[at]!]));
  }
  return moved.filter((ring) => ring.length > 2);
}

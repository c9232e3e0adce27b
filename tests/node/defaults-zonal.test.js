// Edges, shapes, gzipped rasters and quantiles, through the package.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { read, zonalStats } from "swathe";

import { failsWith, scratch } from "./support.js";

const { stats, batch } = zonalStats.raster;
const ring = (west, east, south, north) => [
  [west, south],
  [east, south],
  [east, north],
  [west, north],
  [west, south],
];
const box = (...edges) => ({ type: "Polygon", coordinates: [ring(...edges)] });
const table = (header, length, row) =>
  new File([`${header}\n`, Array.from({ length }, (_, index) => row(index)).join("\n")], "points.csv");

/** Ones, in cells of 10 degrees from -180 to 180 and from 0 to 20 north. */
async function belt(t) {
  const output = join(scratch(t), "belt.tif");
  const points = table("lon,lat,z", 72, (cell) => `${(cell % 36) * 10 - 175},${cell < 36 ? 5 : 15},1`);
  await read(points, { region: [-180, 180, 0, 20] })
    .pipe("grid", { inc: 10, output })
    .run();
  return output;
}

async function count(stream) {
  let total = 0;
  for await (const { length } of stream) total += length;
  return total;
}

const measured = async (shape, url) => (await stats(shape, { url, stats: ["count"] })).stats.band_1.count;
const clipped = (shape, path) => count(read(path).pipe("vector_crop", { vector: JSON.stringify(shape) }));

test("a region and a clip keep the LAS points on their edges", async (t) => {
  const output = join(scratch(t), "line.las");
  const x = (step) => Number((500000 + step / 100).toFixed(2));
  await read(table("x,y,z", 20, (step) => `${x(step)},500,1`))
    .pipe("write", { output, offset: [0, 0, 0] })
    .run();
  for (let step = 0; step < 15; step++) {
    const edges = [x(step), x(step + 5), 500, 501];
    assert.equal(await count(read(output, { region: edges })), 6);
    assert.equal(await clipped(box(...edges), output), 6);
  }
});

test("zones and clips agree on overlapping parts and on long edges", async (t) => {
  const path = await belt(t);
  const parts = { type: "MultiPolygon", coordinates: [[ring(0, 30, 0, 10)], [ring(20, 50, 0, 20)]] };
  for (const [shape, cells] of [
    [parts, 8],
    [box(170, -170, 0, 10), 2],
    [box(-180, 180, -90, 90), 72],
  ]) {
    assert.deepEqual([await measured(shape, path), await clipped(shape, path)], [cells, cells]);
  }
  await failsWith(measured(box(-100, 100, 0, 10), path), "invalid_region", /antimeridian/);
  await failsWith(clipped(box(-100, 100, 0, 10), path), "invalid_region", /antimeridian/);
});

test("a feature with no geometry is an empty zone", async (t) => {
  const areas = [{ type: "Feature", geometry: null, properties: {} }, box(0, 20, 0, 10)];
  const done = await batch(areas, { url: await belt(t), stats: ["count", "mean"] });
  assert.deepEqual(
    done.results().map((result) => result.stats.band_1),
    [
      { count: 0, mean: null },
      { count: 2, mean: 1 },
    ],
  );
});

test("a gzipped GeoTIFF is read from bytes", async (t) => {
  assert.equal(await count(read(new File([gzipSync(readFileSync(await belt(t)))], "belt.tif.gz"))), 72);
});

test("a median whose values do not fit in memory is exact", async (t) => {
  const output = join(scratch(t), "ramp.tif");
  const points = table(
    "x,y,z",
    800 * 800,
    (cell) => `${(cell % 800) + 1000.5},${Math.floor(cell / 800) + 0.5},${cell}`,
  );
  await read(points, { src_srs: "EPSG:32610" }).pipe("grid", { inc: 1, output }).run();
  const { stats: got } = await stats(box(1000, 1800, 0, 800), {
    url: output,
    stats: ["median"],
    memory: "256M",
  });
  assert.equal(got.band_1.median, (800 * 800 - 1) / 2);
});

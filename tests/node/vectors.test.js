import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { info, read, zonalStats } from "swathe";

import { example, failsWith, native, scratch } from "./support.js";

const box = (west, east) => ({
  type: "Polygon",
  coordinates: [[0, 0, 1, 1, 0].map((north, at) => [at === 1 || at === 2 ? east : west, north])],
});
const feature = (geometry, cover) => ({ type: "Feature", geometry, properties: { cover } });
const features = [feature(box(0, 1), 1), feature(box(1, 2), 5)];
const url = new File([JSON.stringify({ type: "FeatureCollection", features })], "layer.geojson");

test("a layer has the calls that a raster has", async () => {
  const options = { url, columns: ["cover"], stats: ["mean", "count"] };
  const { stats } = await zonalStats.vector.stats(box(0.7, 1.1), options);
  assert.equal(stats.cover.count, 2);
  assert.ok(Math.abs(stats.cover.mean - 2) < 1e-9);

  const job = await zonalStats.vector.prepare([box(0, 2), box(5, 6)], { url, where: "cover > 1" });
  assert.deepEqual(
    (await job.run()).toRecords().map((record) => record.features_count),
    [1, 0],
  );
  const missing = zonalStats.vector.batch([box(0, 1)], { url, columns: ["cove"] });
  await failsWith(missing, "invalid_argument", /cover/);
});

test("Parquet is written as the command writes it, and is read back", async (t) => {
  const [ours, theirs] = ["ours.parquet", "theirs.parquet"].map((name) => join(scratch(t), name));
  await read(example).pipe("write", { output: ours }).run();
  native("swathe", "convert", example, "-o", theirs);
  assert.ok(readFileSync(ours).equals(readFileSync(theirs)));
  const [got, want] = await Promise.all([ours, example].map((path) => info(path, { scan: true })));
  assert.deepEqual(
    [got.count, got.bounds, got.epsg, got.classes],
    [want.count, want.bounds, want.epsg, want.classes],
  );
});

test("contours are written in each vector format, and read back as points", async (t) => {
  const folder = scratch(t);
  const dem = join(folder, "dem.tif");
  await read(example).pipe("grid", { inc: 5, output: dem }).run();
  const counts = [];
  for (const output of ["a.gpkg", "a.fgb", "a.parquet"].map((name) => join(folder, name))) {
    await read(dem).pipe("contours", { interval: 5, output }).run();
    let count = 0;
    for await (const { z } of read(output)) count += z.filter((height) => height % 5 === 0).length;
    counts.push(count);
  }
  assert.ok(counts[0] > 100 && counts.every((count) => count === counts[0]), String(counts));
});

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { read, zonalStats } from "swathe";

import { scratch } from "./support.js";

/** Level ground at 100, with a point in each square metre from 0 to 20. A tree stands over each in the western half. */
function stand(folder) {
  const cells = Array.from({ length: 400 }, (_, index) => [(index % 20) + 0.5, Math.floor(index / 20) + 0.5]);
  const files = {
    "ground.csv": cells.map(([x, y]) => [x, y, 100, 2]),
    "trees.csv": cells.filter(([x]) => x < 10).map(([x, y]) => [x, y, 99.5 + y, 5]),
  };
  return Object.entries(files).map(([name, rows]) => {
    writeFileSync(join(folder, name), `x,y,z,classification\n${rows.join("\n")}\n`);
    return join(folder, name);
  });
}

test("files of points are one source for plots", async (t) => {
  const sources = stand(scratch(t));
  const options = { sources, normalize: true, radius: 1, stats: ["count", "max", "median", "cover"] };
  const job = await zonalStats.points.prepare(
    [
      [5, 10],
      [99, 99],
    ],
    options,
  );
  const results = (await job.run()).results();
  // The first circle holds four points of the ground, and two trees each of 9 m and 10 m.
  assert.deepEqual(
    results.map(({ stats }) => stats.z),
    [
      { count: 8, max: 10, median: 4.5, cover: 0.5 },
      { count: 0, max: null, median: null, cover: null },
    ],
  );
  assert.equal(results[0].toRecord().z_max, 10);
  assert.match(job.remarks.join(), /own ground/);
});

test("a grid has a band for each mode", async (t) => {
  const folder = scratch(t);
  const output = join(folder, "metrics.tif");
  await read(stand(folder))
    .pipe("grid", { inc: 10, mode: ["p75", "cover"], output })
    .run();
  const bands = [];
  for (const band_no of [1, 2]) {
    for await (const { z } of read(output, { band_no })) bands.push([...z]);
  }
  assert.deepEqual(bands, [
    [114.25, 100, 104.25, 100],
    [0.5, 0, Math.fround(0.35), 0],
  ]);
});

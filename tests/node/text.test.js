// CSV and XYZ, against the answers of NumPy and PDAL.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { info, read } from "swathe";

import { eachInCorpus, failsWith, needsCorpus, scratch } from "./support.js";

test("every text file gives its answers", needsCorpus, async (t) => {
  await eachInCorpus(t, "text", async (name, path, want) => {
    // This one has three sets of coordinates.
    const options = name.includes("ILVIS2") ? { usecols: want.options.xyz_columns } : {};
    const got = await info(path, { scan: true, ...options });
    assert.deepEqual([got.count, got.bounds], [want.count, want.bounds]);

    const sums = [0, 0, 0];
    for await (const { x, y, z } of read(path, options)) {
      for (const [axis, values] of [x, y, z].entries()) for (const value of values) sums[axis] += value;
    }
    sums.forEach((sum, axis) => assert.ok(Math.abs(sum / want.sum_xyz[axis] - 1) < 1e-11));
  });
});

test("a bad line is found in a later piece, also through gzip", async (t) => {
  const folder = scratch(t);
  const text = `x;y;z\r\n${"500000,25;4000000,5;12,75\r\n".repeat(200_000)}1;2;oops\r\n`;
  for (const [name, bytes] of Object.entries({ "a.csv": text, "a.csv.gz": gzipSync(text) })) {
    const path = join(folder, name);
    writeFileSync(path, bytes);
    await failsWith(read(path).run(), "damaged", /line 200002 .*`oops`/);
    const got = await info(path, { skip_bad_lines: true });
    assert.deepEqual([got.count, got.bounds[4]], [200_000, 12.75]);
  }
});

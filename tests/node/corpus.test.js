// Public files, against the answers of laspy and PDAL.
import assert from "node:assert/strict";
import { test } from "node:test";

import { info, read } from "swathe";

import { eachInCorpus, failsWith, needsCorpus } from "./support.js";

test("every LAS file gives its answers", needsCorpus, async (t) => {
  await eachInCorpus(t, "las", async (name, path, want) => {
    const recover = want.count !== want.header_count;
    if (recover) await failsWith(read(path).run(), "damaged", /1\.2-.*claims 1,065 points/);

    const got = await info(path, { scan: true, recover });
    assert.deepEqual([got.count, got.classes, got.epsg], [want.count, want.classes, want.epsg]);
    assert.equal(got.bounds === null, want.bounds === null);
    got.bounds?.forEach((edge, at) => assert.ok(Math.abs(edge - want.bounds[at]) < 1e-8));

    const sums = [0, 0, 0, 0];
    for await (const { x, y, z, intensity } of read(path, { recover })) {
      for (const [axis, values] of [x, y, z].entries()) {
        for (const value of values) sums[axis] += Math.round((value - want.offset[axis]) / want.scale[axis]);
      }
      for (const value of intensity) sums[3] += value;
    }
    assert.deepEqual(sums, [...want.sum_raw_xyz, want.sum_intensity]);
  });
});

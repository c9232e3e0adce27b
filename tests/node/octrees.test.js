// COPC and EPT, against the answers of laspy and PDAL.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { info, read } from "swathe";

import { corpus, eachInCorpus, needsCorpus } from "./support.js";

test("every EPT tree gives its answers", needsCorpus, async (t) => {
  await eachInCorpus(t, "ept", async (name, location, want) => {
    const got = await info(location, { scan: true });
    assert.deepEqual([got.count, got.classes], [want.count, want.classes ?? {}]);
    // One tree states no code, and has the definition of this one.
    assert.equal(got.epsg === 2994 ? null : got.epsg, want.epsg);
    got.bounds.forEach((edge, at) => assert.ok(Math.abs(edge - want.bounds[at]) < 1e-8));
    const isConsistent = want.count === want.header_count && want.count === want.hierarchy_count;
    assert.equal(got.warnings.length === 0, isConsistent);

    const sums = [0, 0, 0, 0];
    for await (const { x, y, z, intensity = [] } of read(location)) {
      for (const [axis, values] of [x, y, z].entries()) {
        for (const value of values) sums[axis] += Math.round((value - want.offset[axis]) / want.scale[axis]);
      }
      for (const value of intensity) sums[3] += value;
    }
    assert.deepEqual(sums, [...want.sum_raw_xyz, want.sum_intensity ?? 0]);
  });
});

// The counts of the root nodes are those of laspy's CopcReader and of the tree's own hierarchy.
for (const [name, rootPoints] of [
  ["lone-star.copc.laz", 58393],
  ["ept/lone-star-laszip/ept.json", 41998],
]) {
  test(`a region and a resolution read part of ${name}`, needsCorpus, async () => {
    const path = join(corpus, "points", name);
    assert.equal((await info(path, { resolution: 10 })).count, rootPoints);

    const [west, east, south, north] = [515370, 515380, 4918345, 4918355];
    let want = 0;
    for await (const { x, y } of read(path)) {
      want += x.filter((x, at) => x >= west && x <= east && y[at] >= south && y[at] <= north).length;
    }
    const { summary } = await read(path, { region: [west, east, south, north] }).run();
    assert.equal(summary.pointsUsed, want);
    assert.ok(want > 0 && summary.pointsRead < 518862 / 2);
  });
}

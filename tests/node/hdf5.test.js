// Public HDF5, BAG and NetCDF files, against the answers of h5py and GDAL.
import assert from "node:assert/strict";
import { test } from "node:test";

import { info, read } from "swathe";

import { eachInCorpus, needsCorpus } from "./support.js";

function assertNear(got, want) {
  assert.ok(Math.abs(got - want) <= 1e-6 + 1e-12 * Math.abs(want), `${got} is not ${want}`);
}

async function totals(location, options) {
  const found = { count: 0, sums: [0, 0, 0], confidence: {} };
  for await (const { length, x, y, z, confidence = [] } of read(location, options)) {
    found.count += length;
    [x, y, z].forEach((values, axis) => values.forEach((value) => (found.sums[axis] += value)));
    for (const level of confidence) found.confidence[level] = (found.confidence[level] ?? 0) + 1;
  }
  return found;
}

test("every HDF5 file of points gives its answers", needsCorpus, async (t) => {
  await eachInCorpus(t, "hdf5_points", async (name, location, { sets }) => {
    for (const set of sets) {
      const [x, y, z] = set.datasets;
      const got = await info(location, { scan: true, x, y, z });
      assert.deepEqual([got.count, got.bounds], [set.count, set.bounds]);
      (await totals(location, { x, y, z })).sums.forEach((sum, axis) => assertNear(sum, set.sum_xyz[axis]));
    }
    const unnamed = await totals(location);
    assert.deepEqual([unnamed.count, unnamed.confidence], [sets[0].count, sets[0].land_confidence ?? {}]);
  });
});

for (const kind of ["bag", "netcdf4"]) {
  test(`every ${kind} grid gives its answers`, needsCorpus, async (t) => {
    await eachInCorpus(t, kind, async (name, location, want) => {
      const got = await info(location, { scan: true, ...want.options });
      for (const key of ["size", "bands", "dtype", "nodata", "scale", "offset"]) {
        assert.deepEqual(got[key], want[key], key);
      }
      // GDAL finds no code for that file's unnamed NAD83 / UTM zone 19N.
      assert.equal(got.epsg, name.includes("sample-2.0.1") ? 26919 : want.epsg);
      got.geotransform.forEach((number, at) => assertNear(number, want.geotransform[at]));
      const stored = (value) => (value - want.offset) / want.scale;
      assert.equal(got.band_stats[0].valid, want.band1.valid);
      for (const key of ["min", "max", "mean"]) assertNear(stored(got.band_stats[0][key]), want.band1[key]);

      const [west, width, , north, , height] = want.geotransform;
      const probed = want.probes.map(() => NaN);
      for await (const { x, y, z } of read(location, { mode: "LOW_RES_GRID" })) {
        want.probes.forEach(([column, row], probe) => {
          const isProbed = (_, at) =>
            Math.floor((x[at] - west) / width) === column && Math.floor((y[at] - north) / height) === row;
          probed[probe] = z.find(isProbed) ?? probed[probe];
        });
      }
      want.probes.forEach(([, , value], probe) => assertNear(stored(probed[probe]), value));

      const points = await totals(location);
      const { valid, mean } = want.refinements ?? want.band1;
      assert.equal(points.count, valid);
      assertNear(stored(points.sums[2] / valid), mean);
    });
  });
}

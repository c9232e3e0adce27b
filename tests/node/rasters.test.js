// Public rasters, against the answers of GDAL.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { info, read, readRaster } from "swathe";

import { eachInCorpus, example, failsWith, needsCorpus, scratch } from "./support.js";

test("every GeoTIFF gives its answers", needsCorpus, async (t) => {
  await eachInCorpus(t, "geotiff", async (_, location, want) => {
    const got = await info(location, { scan: true });
    assert.equal(got.kind, "raster");
    for (const key of ["size", "bands", "dtype", "geotransform", "epsg", "nodata", "scale", "offset"]) {
      assert.deepEqual(got[key], want[key], key);
    }
    const slack = want.tiff.compression === "jpeg" ? 2 : 0;
    const [stats] = got.band_stats;
    assert.equal(stats.valid, want.band1.valid);
    for (const key of ["min", "max", "mean"]) {
      const scaled = want.band1[key] * want.scale + want.offset;
      if (stats.valid === 0) assert.equal(stats[key], null);
      else assert.ok(Math.abs(stats[key] - scaled) <= 1e-11 * Math.abs(scaled) + slack / 20, key);
    }

    let [valid, probed] = [0, 0];
    for await (const { first, size, bands } of readRaster(location, { bands: [1] })) {
      for (const mark of bands[0].valid) valid += mark;
      for (const [column, row, value] of want.probes) {
        const [across, down] = [column - first[0], row - first[1]];
        if (across < 0 || down < 0 || across >= size[0] || down >= size[1]) continue;
        assert.ok(Math.abs(bands[0].values[down * size[0] + across] - value) <= slack);
        probed += 1;
      }
    }
    assert.deepEqual([valid, probed], [want.band1.valid, want.probes.length]);
    if (want.geotransform) assert.equal((await read(location).run()).summary.pointsUsed, valid);
  });
});

test("a stack comes back as windows of the bands asked for", async (t) => {
  const output = join(scratch(t), "stack.tif");
  const { summary } = await read(example).pipe("multi_stack", { res: 2, output }).run();
  const stream = readRaster(output, { bands: [2, 1] });
  let points = 0;
  for await (const { source, epsg, geotransform, length, bands } of stream) {
    assert.deepEqual([source, epsg, geotransform], [output, 26910, summary.grid.geotransform]);
    const [{ band, name, values, valid }] = bands;
    assert.deepEqual([bands.length, band, name, values.length], [2, 2, "count", length]);
    assert.ok(values instanceof Float32Array);
    values.forEach((count, at) => (points += valid[at] * count));
  }
  assert.deepEqual([points, stream.summary.cells], [summary.pointsUsed, 100 * 75]);

  const windows = readRaster(output, { bands: [8] })[Symbol.asyncIterator]();
  await failsWith(windows.next(), "invalid_argument", /band 8.*7 bands/);
});

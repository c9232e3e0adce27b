// Filters and writers, against the command's output.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { read } from "swathe";

import { example, native, scratch, survey } from "./support.js";

test("each format has the command's bytes", async (t) => {
  const folder = scratch(t);
  const input = survey(folder, 500, 400);
  for (const ending of ["las", "laz", "copc.laz", "csv"]) {
    const [ours, theirs] = ["ours", "theirs"].map((name) => join(folder, `${name}.${ending}`));
    native("swathe", "convert", input, "-o", theirs, "--drop-classes", 7, "--quiet");
    const { summary } = await read(input)
      .pipe("drop-class", { classes: 7 })
      .pipe("write", { output: ours })
      .run();
    assert.ok(readFileSync(ours).equals(readFileSync(theirs)), ending);
    assert.equal(summary.points.bytes, readFileSync(ours).length);
  }
});

test("points are clipped, reprojected and thinned as the command does it", async (t) => {
  const folder = scratch(t);
  const [vector, ours, theirs] = ["zone.geojson", "ours.xyz", "theirs.xyz"].map((name) => join(folder, name));
  const ring = [494010, 494190, 494100].map((x, corner) => [x, 4877010 + 60 * corner]);
  writeFileSync(vector, JSON.stringify({ type: "Polygon", coordinates: [ring] }));
  native(
    "swathe",
    "convert",
    example,
    "-o",
    theirs,
    "--clip",
    vector,
    "--crs",
    26911,
    "--thin",
    5,
    "--quiet",
  );

  const stream = read(example)
    .pipe("vector_crop", { vector })
    .pipe("stream-reproject", { dst_srs: "EPSG:26911" })
    .pipe("block_thin", { res: 5 })
    .pipe("xyz-write", { output: ours });
  let count = 0;
  for await (const { length, epsg } of stream) {
    assert.equal(epsg, 26911);
    count += length;
  }
  assert.equal(readFileSync(ours, "utf8"), readFileSync(theirs, "utf8"));
  assert.equal(readFileSync(ours, "utf8").split("\n").length, count + 1);
  assert.ok(count > 300);
});

test("leaving the loop writes nothing", async (t) => {
  const folder = scratch(t);
  for (const name of ["a.laz", "a.copc.laz"]) {
    for await (const { length } of read(example).pipe("las-write", { output: join(folder, name) })) {
      if (length > 0) break;
    }
  }
  assert.deepEqual(readdirSync(folder), []);
});

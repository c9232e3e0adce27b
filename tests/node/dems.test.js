// Filling, shading and resuming, against the command.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { read } from "swathe";

import { example, failsWith, native, scratch, survey } from "./support.js";

test("a filled grid and its hillshades equal the command's", async (t) => {
  const [ours, theirs] = [scratch(t), scratch(t)];
  const hooks = [
    "grid:inc=0.25,classes=2,output=dem.tif",
    "raster_fill",
    "hillshade",
    "hillshade:output=dem.png",
  ];
  const stream = hooks.reduce((stream, hook) => stream.pipe(hook), read(example, { outdir: ours }));
  const { outputs, summary } = await stream.run();
  native("swathe", "run", example, "-q", "--outdir", theirs, ...hooks.flatMap((hook) => ["--hook", hook]));
  const names = ["dem.tif", "dem_filled.tif", "dem_filled_hillshade.tif", "dem.png"];
  assert.deepEqual(Object.keys(outputs).sort(), names.toSorted());
  assert.deepEqual(
    summary.outputs.map((path) => outputs[path]).sort(),
    names.map((name) => join(ours, name)).sort(),
  );
  for (const name of names) {
    assert.ok(readFileSync(join(ours, name)).equals(readFileSync(join(theirs, name))), name);
  }
});

test("slopes, relief, contours and volumes equal the command's", async (t) => {
  const [ours, theirs] = [scratch(t), scratch(t)];
  const before = join(scratch(t), "before.tif");
  native("swathe", "grid", example, "-q", "--inc", "0.1s", "--classes", 2, "--fill", "-o", before);
  const tools = ["slope", "aspect", "color_relief", "contours:interval=2", `diff:before=${before}`];
  const hooks = ["grid:inc=0.5,fill=true,output=dem.tif", ...tools];
  const stream = hooks.reduce((stream, hook) => stream.pipe(hook), read(example, { outdir: ours }));
  const { summary } = await stream.run();
  const words = hooks.flatMap((hook) => ["--hook", hook]);
  const printed = native("swathe", "run", example, "-q", "--json", "--outdir", theirs, ...words);
  assert.deepEqual(summary.volumes, JSON.parse(printed).volumes);
  assert.equal(readdirSync(ours).length, hooks.length);
  for (const name of readdirSync(ours)) {
    assert.ok(readFileSync(join(ours, name)).equals(readFileSync(join(theirs, name))), name);
  }
});

test("a warp and a mosaic equal the command's", async (t) => {
  const [ours, theirs] = [scratch(t), scratch(t)];
  const coarse = join(scratch(t), "coarse.tif");
  native("swathe", "grid", example, "-q", "--inc", "1s", "-o", coarse);
  const hooks = ["mosaic:inc=0.5,output=dem.tif", "raster_warp:dst_crs=EPSG:3857,resampling=cubic"];
  const stream = hooks.reduce((stream, hook) => stream.pipe(hook), read([example, coarse], { outdir: ours }));
  const { summary } = await stream.run();
  assert.match(summary.remarks.join(), /source 2, coarse\.tif, made [1-9]/);
  const words = hooks.flatMap((hook) => ["--hook", hook]);
  native("swathe", "run", example, coarse, "-q", "--outdir", theirs, ...words);
  for (const name of ["dem.tif", "dem_warped.tif"]) {
    assert.ok(readFileSync(join(ours, name)).equals(readFileSync(join(theirs, name))), name);
  }
});

test("a stack that the command began is resumed", async (t) => {
  const outdir = scratch(t);
  const inputs = [example, survey(outdir, 300, 20)];
  const stack = "multi_stack:res=2,state=sums,output=resumed.tif,overwrite=true";
  native("swathe", "run", example, "-q", "--outdir", outdir, "--hook", stack);
  const { summary } = await read(inputs, { outdir }).pipe(stack).run();
  assert.equal(summary.passedOver.inState, 1);
  await read(inputs, { outdir }).pipe("multi_stack:res=2,output=whole.tif").run();
  assert.ok(readFileSync(join(outdir, "resumed.tif")).equals(readFileSync(join(outdir, "whole.tif"))));
  const coarser = read(inputs, { outdir }).pipe(stack.replace("res=2", "res=3"));
  await failsWith(coarser.run(), "invalid_argument", /cell size/);
});

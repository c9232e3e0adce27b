import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { closeSync, copyFileSync, mkdirSync, openSync, readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { info, read } from "swathe";

import { example, failsWith, native, nativePath, root, scratch, survey } from "./support.js";

test("points on both sides of 4 GiB are read from a LAS file", async (t) => {
  const [small, large] = ["small.las", "large.las"].map((name) => join(scratch(t), name));
  native("swathe", "convert", example, "-o", small, "--quiet");
  // The gap before the points is a hole, which takes no room on disk.
  const [bytes, file, start] = [readFileSync(small), openSync(large, "w"), 2 ** 32 - 1000];
  const points = bytes.subarray(bytes.readUInt32LE(96));
  bytes.writeUInt32LE(start, 96);
  writeSync(file, bytes, 0, bytes.length - points.length, 0);
  writeSync(file, points, 0, points.length, start);
  closeSync(file);
  const { columns } = await info(large, { scan: true });
  assert.deepEqual(columns, (await info(example, { scan: true })).columns);
});

test("a grid that spills has the bytes of the command's, which does not", async (t) => {
  const folder = scratch(t);
  const [source, spilled, held] = [survey(folder, 400, 300), join(folder, "a.tif"), join(folder, "b.tif")];
  // Three million cells take 48 MB, and this leaves half of that.
  await read(source, { memory: "256M" }).pipe("grid", { inc: 0.2, output: spilled }).run();
  native("swathe", "grid", source, "--inc", 0.2, "-o", held, "--quiet");
  assert.ok(readFileSync(spilled).equals(readFileSync(held)));
  await failsWith(read(source, { memory: "255M" }).run(), "too_large", /memory=256M/);
});

test("a temporary folder that cannot be used is named, and only if it is needed", (t) => {
  const folder = scratch(t);
  const words = ["grid", survey(folder, 400, 300), "--inc=0.2", "-q", "-o", join(folder, "dem.tif")];
  const options = { env: { ...process.env, TMPDIR: join(folder, "missing") }, stdio: "pipe" };
  const grid = (memory) => execFileSync(nativePath("swathe"), [...words, "--memory", memory], options);
  assert.throws(() => grid("96M"), /error: the temporary folder: /);
  grid("1G");
});

test("many more files than may be open at once make one grid", async (t) => {
  const folder = scratch(t);
  const [tile, tiles, output] = [survey(folder, 1, 1), join(folder, "tiles"), join(folder, "count.tif")];
  mkdirSync(tiles);
  for (let copy = 0; copy < 500; copy++) copyFileSync(tile, join(tiles, `${copy}.laz`));
  for (const command of [[nativePath("swathe")], [process.execPath, join(root, "node/bin/swathe.js")]]) {
    const words = [
      "grid",
      tiles,
      "--inc=1",
      "--mode=count",
      "--threads=2",
      "--overwrite",
      "-q",
      "-o",
      output,
    ];
    execFileSync("sh", ["-c", 'ulimit -n 64 && exec "$@"', "sh", ...command, ...words], {
      env: { ...process.env, SWATHE_SIDECARS: "beside" },
    });
    assert.equal((await info(output, { scan: true })).band_stats[0].max, 1000);
  }
});

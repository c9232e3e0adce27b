// What numbers mean: depths, arguments for one file, and the files beside a file.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { info, read } from "swathe";

import { failsWith, nativePath, scratch } from "./support.js";

const heights = new File(["x,y,z\n1,1,-10\n"], "heights.csv");
const depths = new File(["x,y,depth\n1,1,10\n"], "depths.csv");

async function column(stream, name) {
  const values = [];
  for await (const chunk of stream) values.push(...chunk[name]);
  return values;
}

test("depths meet heights only once their sign is known", async () => {
  await failsWith(column(read([heights, depths]), "z"), "crs", /depths\.csv has depths/);
  await failsWith(column(read([heights, depths], { z_scale: -1 }), "z"), "invalid_argument", /for both/);
  for (const stream of [
    read([heights, { source: depths, z_scale: -1 }]),
    read([heights, { source: depths, z_positive: "down" }]),
    read([heights, depths], { readerArgsFor: { "depths.csv": { z_positive: "down" } } }),
  ]) {
    assert.deepEqual(await column(stream, "z"), [-10, -10]);
  }
});

test("a CRS for all inputs leaves one that has a .prj where it is", async (t) => {
  const folder = scratch(t);
  for (const name of ["a.xyz", "b.xyz"]) writeFileSync(join(folder, name), "500000 4900000 1\n");
  writeFileSync(join(folder, "a.PRJ"), "+proj=utm +zone=11 +datum=WGS84");
  assert.equal((await info(join(folder, "a.xyz"))).epsg, 32611);
  const moved = read(folder, { src_srs: "EPSG:32610" }).pipe("stream-reproject", { dst_srs: "EPSG:4326" });
  assert.deepEqual((await column(moved, "x")).map(Math.round), [-117, -123]);
});

test("--reader-args-for reaches one file in a command, its recipe and a run", (t) => {
  const cwd = scratch(t);
  const swathe = (words) => spawnSync(nativePath("swathe"), words.split(" "), { cwd, encoding: "utf8" });
  writeFileSync(join(cwd, "a.xyz"), "1 1 1\n");
  writeFileSync(join(cwd, "b.xyz"), "2 2 2\n");
  const flags = "--reader-args-for b.xyz z_scale=-1 --reader-args-for ./b.xyz z_offset=1 --overwrite";
  assert.equal(swathe(`convert a.xyz b.xyz -o out.txt ${flags} --export recipe.yaml`).status, 0);
  for (const words of [
    `convert a.xyz b.xyz -o out.txt ${flags}`,
    `run a.xyz ${flags} b.xyz --global-hook write:output=out.txt`,
    "run recipe.yaml",
  ]) {
    writeFileSync(join(cwd, "out.txt"), "");
    assert.equal(swathe(words).status, 0, words);
    assert.match(readFileSync(join(cwd, "out.txt"), "utf8"), /^1\W1\W1\n2\W2\W-3\n/m, words);
  }
  const stray = swathe("info a.xyz --reader-args-for c.xyz z_scale=-1");
  assert.deepEqual([stray.status, stray.stderr.includes("c.xyz")], [2, true]);
});

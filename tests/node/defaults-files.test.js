// What a file may refer to, what a run may replace, and paths as Windows spells them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { linkSync, mkdirSync, readFileSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { info, read } from "swathe";

import { serve } from "./server.js";
import { failsWith, root, scratch } from "./support.js";

const UTM = "EPSG:32610";
const SQUARE = '{"type": "Polygon", "coordinates": [[[0, 0], [2, 0], [2, 2], [0, 2], [0, 0]]]}';

function fill(folder, files) {
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
  return folder;
}

/** A scratch folder that is the working directory until the test ends. */
function working(t, files) {
  const before = process.cwd();
  t.after(() => process.chdir(before));
  const folder = fill(scratch(t), files);
  process.chdir(folder);
  return folder;
}

async function heights(stream) {
  const all = [];
  for await (const { z } of stream) all.push(...z);
  return all;
}

test("an uploaded list reaches neither the disk nor the network", async (t) => {
  const folder = working(t, { "private.xyz": "1 2 3\n", "sub/private.xyz": "1 2 3\n" });
  const server = await serve(t, folder);
  const upload = (line, name = "u.datalist") => new File([line], name);
  for (const line of [`${folder}/private.xyz`, `${server.url}/private.xyz`, `file://${folder}/private.xyz`]) {
    await failsWith(heights(read(upload(line))), "denied", /only to the `files` given with it/);
    const files = [upload(line, "inner.datalist")];
    await failsWith(heights(read(upload("inner.datalist"), { files })), "denied", /only to the `files`/);
    const packed = read(upload(gzipSync(line), "u.datalist.gz")).pipe("unzip", { overwrite: true });
    await failsWith(heights(packed), "denied", /only to the `files`/);
  }
  for (const line of ["private.xyz", "*.xyz", "sub", `${"../".repeat(9)}${folder}/private.xyz`]) {
    for (const name of ["u.datalist", `${folder}/u.datalist`]) {
      await failsWith(heights(read(upload(line, name))), "not_found", /./);
      await failsWith(heights(read(upload(line, name)).pipe("checksum")), "not_found", /./);
    }
    const bytes = read(new TextEncoder().encode(line), { reader: "datalist" });
    await failsWith(heights(bytes), "not_found", /./);
  }
  assert.equal(server.requests.length, 0);
});

test("an upload is read with the files that came with it, and with no others", async (t) => {
  working(t, { "a.prj": UTM, "a.xyz": "9 9 9\n" });
  const points = new File(["500000 4000000 1\n"], "a.xyz");
  assert.equal((await info(points)).epsg, null);
  assert.equal((await info(points, { files: [new File(["EPSG:32611"], "a.prj")] })).epsg, 32611);

  const files = [points, new File(["500000 4000000 2\n"], "job/d[1]/b.xyz")];
  const list = new File(["../a.xyz\nd[1]\\*.xyz"], "job/all.datalist");
  assert.deepEqual(await heights(read(list, { files })), [1, 2]);
  // A path is the program's own, and no upload stands in for it.
  assert.deepEqual(await heights(read("a.xyz", { files })), [9]);
});

test("an upload's name is not a path on the disk", async (t) => {
  const folder = working(t, { "a.xyz": "9 9 9\n" });
  const upload = new File(["1 1 1\n"], `${folder}/a.xyz`);
  await read(upload).pipe("copy-artifact", { target_dir: "copies" }).run();
  assert.equal(readFileSync("copies/a.xyz", "utf8"), "1 1 1\n");
  assert.deepEqual(await heights(read(upload).pipe("rename", { match: "^a", replace: "b" })), [1]);
  await failsWith(read(upload).pipe("exec", { cmd: "rm {file}" }).run(), "unsupported", /in memory/);
  await failsWith(read(upload).pipe("sidecar").run(), "unsupported", /in memory/);

  const packed = new File([gzipSync("2 2 2\n")], "../a.xyz.gz");
  assert.deepEqual(await heights(read(packed).pipe("unzip", { overwrite: true })), [2]);
  assert.equal(readFileSync("a.xyz", "utf8"), "9 9 9\n");
});

test("a run replaces none of its own files", async (t) => {
  const folder = working(t, { "a.xyz": "1 1 1\n", "clip.json": SQUARE });
  linkSync("a.xyz", "hard.xyz");
  const clipped = () => read("a.xyz", { overwrite: true }).pipe("vector_crop", { vector: "clip.json" });
  for (const [hook, output] of [
    ["inventory", "./clip.json"],
    ["write", "hard.xyz"],
    ["write", `${folder}/new/../a.xyz`],
  ]) {
    await failsWith(clipped().pipe(hook, { output }).run(), "invalid_argument", /also an input/);
  }
  await failsWith(clipped().pipe("grid", { inc: 1, output: "-" }).run(), "invalid_argument", /printed/);
  assert.deepEqual(readdirSync(".").sort(), ["a.xyz", "clip.json", "hard.xyz"]);
  assert.equal(readFileSync("clip.json", "utf8"), SQUARE);
});

test("a folder whose name is not UTF-8 is refused", { skip: process.platform !== "linux" }, async (t) => {
  const folder = fill(scratch(t), { "a.xyz": "1 1 1\n", "sub/b.xyz": "2 2 2\n" });
  renameSync(`${folder}/sub`, Buffer.from(`${folder}/S\xfcd`, "latin1"));
  await failsWith(heights(read(folder)), "unsupported", /not UTF-8; rename it/);
});

test("paths are read as Windows spells them", (t) => {
  const disks = fill(scratch(t), {
    "c/work/a.prj": "EPSG:32611",
    "c/work/tiles/b.xyz": "1 1 2\n",
    "c/work/tiles/deep/c.xyz": "1 1 3\n",
    "d/data[1]/a.xyz": "500000 4000000 1\n",
    "d/data[1]/a.prj": "EPSG:32610",
    "nas/lidar/all.datalist": "sub\\*.xyz\r\nC:\\work\\tiles\\b.xyz\r\n",
    "nas/lidar/sub/d.xyz": "1 1 4\n",
  });
  const script = String.raw`
    const { info, read } = await (await import("./tests/node/windows.js")).loadOnWindows(process.argv[1]);
    const heights = async (source) => {
      const all = [];
      for await (const { z } of read(source)) all.push(...z);
      return all;
    };
    const failure = (stream) => stream.run().then(() => "none", (error) => error.reason);
    const tile = () => read("tiles\\b.xyz", { overwrite: true });
    console.log(JSON.stringify({
      companion: (await info("D:\\data[1]\\a.xyz")).epsg,
      globs: [await heights("tiles\\*.xyz"), await heights("C:\\work\\tiles\\**\\*.XYZ"), await heights("D:\\data[1]\\*.xyz")],
      folder: await heights("\\\\?\\C:\\work\\tiles\\"),
      twice: await heights(["tiles/b.xyz", "C:\\WORK\\Tiles\\B.xyz"]),
      share: [await heights("\\\\nas\\lidar\\all.datalist"), await heights("\\\\?\\UNC\\nas\\lidar\\s*")],
      input: await failure(tile().pipe("write", { output: "c:/Work/TILES/B.XYZ" })),
      outputs: await failure(tile().pipe("write", { output: "o.csv" }).pipe("audit", { file: ".\\O.CSV" })),
      written: await failure(read("tiles", { outdir: "\\\\?\\D:\\out" }).pipe("write", { output: "{base}.csv" })),
    }));`;
  const printed = execFileSync(process.execPath, ["--input-type=module", "-e", script, disks], { cwd: root });
  assert.deepEqual(JSON.parse(printed), {
    companion: 32610,
    globs: [[2], [2, 3], [1]],
    folder: [2, 3],
    twice: [2],
    share: [[4, 2], [4]],
    input: "the output is also an input",
    outputs: "two hooks would write .\\O.CSV",
    written: "none",
  });
  assert.deepEqual(readdirSync(`${disks}/d/out`).sort(), ["b.csv", "c.csv"]);
});

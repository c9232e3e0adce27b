// Jobs on both sides of the seam between the main wasm module and the rest, against the command.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";

import { serve } from "./server.js";
import { corpus, example, native, nativePath, needsCorpus, root, scratch, survey } from "./support.js";

const GRID = "grid:inc=2,output=dem.tif";
const UNLOADED = { code: "internal", message: /cannot load the WebAssembly module.*swathe-rest\.wasm/ };

/** A new copy of the package, which has no rest until `supply` is called. */
async function withoutRest(t) {
  const [dist, folder] = [join(root, "pkg/dist"), scratch(t)];
  const supply = (name = "swathe-rest.wasm") => symlinkSync(join(dist, name), join(folder, name));
  supply("swathe.wasm");
  supply("node-worker.cjs");
  copyFileSync(join(dist, "node.js"), join(folder, "node.mjs"));
  return { ...(await import(pathToFileURL(join(folder, "node.mjs")))), supply };
}

const contents = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]);

/** Checks which side a job is on, and that it writes what the command does. */
async function check(t, needsRest, sources, ...hooks) {
  const [{ read, supply }, ours, theirs] = [await withoutRest(t), scratch(t), scratch(t)];
  const stream = hooks.reduce((stream, hook) => stream.pipe(hook), read(sources, { outdir: ours }));
  if (needsRest) {
    await assert.rejects(stream.run(), UNLOADED);
    assert.deepEqual(readdirSync(ours), []);
    supply();
  }
  await stream.run();
  const words = [sources, hooks.map((hook) => ["--hook", hook])].flat(2);
  native("swathe", "run", "-q", "--outdir", theirs, ...words);
  assert.notDeepEqual(readdirSync(theirs), []);
  assert.deepEqual(contents(ours), contents(theirs));
}

test("the two wasm modules", async (t) => {
  const folder = scratch(t);
  const [copc, dem, text, wide] = ["a.copc.laz", "a.tif", "a.csv.gz", "wide.csv"].map((name) =>
    join(folder, name),
  );
  const large = survey(folder, 600, 400);
  native("swathe", "convert", example, "-q", "-o", copc);
  native("swathe", "grid", example, "-q", "--inc", 2, "-o", dem);
  const rows = "x,y,z,höhe\n-97.5,35.25,1,2\n-97.25,35.5,3,4\n";
  writeFileSync(text, gzipSync(rows));
  writeFileSync(wide, `\ufeff${rows}`, "utf16le");
  const site = join(folder, "site.geojson");
  const ring = [0, 1, 2, 0].map((at) => [-123.08 + 0.02 * (at > 0), 44.04 + 0.04 * (at > 1)]);
  writeFileSync(site, JSON.stringify({ type: "Polygon", coordinates: [ring] }));
  const { url } = await serve(t, folder);

  // The registry's best shift for the last is by a grid, whose bytes only the rest has.
  const common = {
    "a filled grid, on workers": [large, "grid:inc=1,classes=2,fill=true,output=dem.tif"],
    "filters, thinning and LAZ": [copc, "range_z:min_z=1", "block_thin:res=3", "write:output=a.laz"],
    "gzipped and UTF-16 text": [[text, wide], "write:output=a.csv"],
    "a shift from NAD27": [
      text,
      "stream-init:src_srs=EPSG:4267",
      "stream_reproject:dst_srs=EPSG:26914",
      "write:output=a.xyz",
    ],
  };
  for (const [name, job] of Object.entries(common))
    await t.test(`the main one alone does ${name}`, (t) => check(t, false, ...job));

  const rare = {
    "a GeoTIFF among point clouds": [[large, dem], GRID],
    "a crop by polygons": [example, `vector_crop:vector=${site}`, GRID],
    "a hillshade": [example, GRID, "hillshade"],
    "COPC, on workers": [large, "write:output=a.copc.laz"],
  };
  for (const [name, job] of Object.entries(rare))
    await t.test(`the rest is loaded for ${name}`, (t) => check(t, true, ...job));

  await t.test("the main one alone does what a viewer begins with", async (t) => {
    const [{ batch, catalog, info, read, run }, outdir] = [await withoutRest(t), scratch(t)];
    const { count } = await info(`${url}/a.copc.laz`, { scan: true });
    let streamed = 0;
    for await (const { length } of read(`${url}/a.copc.laz`).pipe((chunk) => chunk)) streamed += length;
    assert.deepEqual([count, streamed], [60_000, 60_000]);
    assert.ok((await catalog("hooks")).items.some((hook) => hook.names[0] === "hillshade"));
    assert.deepEqual((await batch([1, 2], async (item) => 2 * item)).results(), [2, 4]);
    await run({ modules: [example], global_hooks: [GRID] }, { outdir });
    assert.ok(readFileSync(join(outdir, "dem.tif")).equals(readFileSync(dem)));
  });

  await t.test("errors on either side are the command's", async (t) => {
    writeFileSync(join(folder, "cut.tif"), readFileSync(dem).subarray(0, 100));
    writeFileSync(join(folder, "cut.h5"), "\x89HDF\r\n\x1a\n", "latin1");
    const faulty = [
      [example, "grod"],
      [example, "hillshade:azimuth=left"],
      [join(folder, "cut.tif"), GRID],
      [join(folder, "cut.h5"), GRID],
    ];
    for (const [source, hook] of faulty) {
      const [{ read, supply }, outdir] = [await withoutRest(t), scratch(t)];
      supply();
      const { stderr } = spawnSync(nativePath("swathe"), ["run", source, "--hook", hook], { cwd: outdir });
      const isTheirs = (error) => error.code !== "internal" && String(stderr).includes(error.message);
      await assert.rejects(read(source, { outdir }).pipe(hook).run(), isTheirs);
    }
  });

  await t.test("a rest that cannot be loaded is no file to skip", async (t) => {
    const { info } = await withoutRest(t);
    await assert.rejects(info([example, dem], { ignoreFailures: true }), UNLOADED);
  });

  await t.test("runs in progress carry on while the rest arrives, and nothing is done twice", async (t) => {
    const { info, read, supply } = await withoutRest(t);
    supply();
    let [hooked, streamed, sizes] = [0, 0];
    for await (const { length } of read(large).pipe((chunk) => void (hooked += chunk.length))) {
      streamed += length;
      sizes ??= await Promise.all([dem, `${url}/a.tif`].map(async (source) => (await info(source)).size));
    }
    assert.deepEqual([hooked, streamed, sizes.flat()], [480_000, 480_000, [100, 75, 100, 75]]);
  });
});

test("a unit that is the first to need the rest is run again", needsCorpus, async (t) => {
  const source = join(corpus, "points/ept/ellipsoid-zstandard/ept.json");
  await t.test("on the calling thread", (t) => check(t, true, source, "write:output=a.las"));
  await t.test("on a worker", async (t) => {
    const { info, supply } = await withoutRest(t);
    await info(survey(scratch(t), 600, 400), { scan: true });
    await assert.rejects(info(source, { scan: true, ignoreFailures: true }), UNLOADED);
    supply();
    assert.equal((await info(source, { scan: true })).count, JSON.parse(readFileSync(source)).points);
  });
});

// Jobs on both sides of the seams between the main wasm module and its parts, against the command.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";

import { serve } from "./server.js";
import { corpus, example, native, nativePath, needsCorpus, root, scratch, survey } from "./support.js";

const GRID = "grid:inc=2,output=dem.tif";
const UNLOADED = { code: "internal", message: /cannot load the WebAssembly module.*parts.[\w-]+\.wasm/ };
const DIST = join(root, "pkg/dist");

/** A new copy of the package, which has no parts until `supply` is called. */
async function withoutParts(t, files = ["swathe.wasm", "node-worker.cjs"]) {
  const folder = scratch(t);
  const supply = (name = "parts") => symlinkSync(join(DIST, name), join(folder, name));
  files.forEach((name) => supply(name));
  copyFileSync(join(DIST, "node.js"), join(folder, "node.mjs"));
  return { ...(await import(pathToFileURL(join(folder, "node.mjs")))), supply, folder };
}

const contents = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]);

/** Checks which side a job is on, and that it writes what the command does. */
async function check(t, needsParts, sources, ...hooks) {
  const [{ read, supply }, ours, theirs] = [await withoutParts(t), scratch(t), scratch(t)];
  const stream = hooks.reduce((stream, hook) => stream.pipe(hook), read(sources, { outdir: ours }));
  if (needsParts) {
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

test("the main wasm module and its parts", async (t) => {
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

  const common = {
    "a grid, on workers": [large, "grid:inc=1,classes=2,output=dem.tif"],
    "a grid in another CRS": [example, `${GRID},crs=EPSG:3857`],
  };
  for (const [name, job] of Object.entries(common))
    await t.test(`the main one alone does ${name}`, (t) => check(t, false, ...job));

  const rare = {
    "a filled grid, on workers": [large, "grid:inc=1,classes=2,fill=true,output=dem.tif"],
    "filters, thinning and LAZ": [copc, "range_z:min_z=1", "block_thin:res=3", "write:output=a.laz"],
    "gzipped and UTF-16 text": [[text, wide], "write:output=a.csv"],
    // The registry's best shift for this is by a grid, which is in no module.
    "a shift from NAD27": [
      text,
      "stream-init:src_srs=EPSG:4267",
      "stream_reproject:dst_srs=EPSG:26914",
      "write:output=a.xyz",
    ],
    "a GeoTIFF among point clouds": [[large, dem], GRID],
    "a crop by polygons": [example, `vector_crop:vector=${site}`, GRID],
    "a hillshade": [example, GRID, "hillshade"],
    "COPC, on workers": [large, "write:output=a.copc.laz"],
  };
  for (const [name, job] of Object.entries(rare))
    await t.test(`parts are loaded for ${name}`, (t) => check(t, true, ...job));

  await t.test("the main one alone streams points", async (t) => {
    let streamed = 0;
    for await (const { length } of (await withoutParts(t)).read(example)) streamed += length;
    assert.equal(streamed, 60_000);
  });

  await t.test("a batch needs only its own module", async (t) => {
    const { batch } = await withoutParts(t, ["swathe-batch.wasm"]);
    assert.equal((await batch([1, 2], async (item) => 2 * item)).toCSV(), "value\n2\n4\n");
  });

  await t.test("a job loads only a small share of the parts", async (t) => {
    const { info, supply } = await withoutParts(t);
    supply();
    const { Module } = WebAssembly;
    let loaded = 0;
    t.after(() => (WebAssembly.Module = Module));
    WebAssembly.Module = new Proxy(Module, {
      construct: (_, [bytes]) => ((loaded += bytes.length), new Module(bytes)),
    });
    await info(`${url}/a.tif`, { scan: true });
    const all = contents(join(DIST, "parts")).reduce((sum, [, bytes]) => sum + bytes.length, 0);
    assert.ok(loaded > 0 && loaded < all / 2, `${loaded} of ${all} bytes`);
  });

  await t.test("a part from another build is refused", async (t) => {
    const { info, folder } = await withoutParts(t);
    mkdirSync(join(folder, "parts"));
    for (const [name, bytes] of contents(join(DIST, "parts"))) {
      bytes[bytes.indexOf("Memory0-") + "Memory0-".length] ^= 1;
      writeFileSync(join(folder, "parts", name), bytes);
    }
    await assert.rejects(info(dem), { code: "internal", message: /are of different versions/ });
  });

  await t.test("every stream hook is loaded before it is planned", async (t) => {
    const { catalog, read, supply } = await withoutParts(t);
    supply();
    const { items } = await catalog("hooks");
    for (const { names } of items.filter(({ stages }) => stages.includes("stream"))) {
      const mistaken = read(example).pipe(`${names[0]}:mistake=1`);
      await assert.rejects(mistaken.run(), { code: "invalid_argument", message: /mistake/ });
    }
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
      const [{ read, supply }, outdir] = [await withoutParts(t), scratch(t)];
      supply();
      const { stderr } = spawnSync(nativePath("swathe"), ["run", source, "--hook", hook], { cwd: outdir });
      const isTheirs = (error) => error.code !== "internal" && String(stderr).includes(error.message);
      await assert.rejects(read(source, { outdir }).pipe(hook).run(), isTheirs);
    }
  });

  await t.test("a part that cannot be loaded is no file to skip", async (t) => {
    const { info } = await withoutParts(t);
    await assert.rejects(info([example, dem], { ignoreFailures: true }), UNLOADED);
  });

  await t.test("runs in progress carry on while parts arrive, and nothing is done twice", async (t) => {
    const { info, read, supply } = await withoutParts(t);
    supply();
    let [hooked, streamed, sizes] = [0, 0];
    for await (const { length } of read(large).pipe((chunk) => void (hooked += chunk.length))) {
      streamed += length;
      sizes ??= await Promise.all([dem, `${url}/a.tif`].map(async (source) => (await info(source)).size));
    }
    assert.deepEqual([hooked, streamed, sizes.flat()], [480_000, 480_000, [100, 75, 100, 75]]);
  });
});

test("a unit that is the first to need a part is run again", needsCorpus, async (t) => {
  const source = join(corpus, "points/ept/ellipsoid-zstandard/ept.json");
  await t.test("on the calling thread", (t) => check(t, true, source, "write:output=a.las"));
  await t.test("on a worker", async (t) => {
    const { info, read, supply } = await withoutParts(t);
    await read(survey(scratch(t), 600, 400)).run();
    supply();
    assert.equal((await info(source, { scan: true })).count, JSON.parse(readFileSync(source)).points);
  });
});

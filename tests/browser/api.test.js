// The package in each browser, against the native command.
/* global swathe, files */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { serve } from "../node/server.js";
import { corpus, native, nativePath, needsCorpus, survey } from "../node/support.js";
import { browsers, hasBytes, open, site } from "./support.js";
import { launchWebKit } from "./webkit.js";

/** Runs in the page. */
const failure = ([source, options]) =>
  swathe.info(source, options).then(
    () => "none",
    (error) => `${error.code}: ${error.message}`,
  );

/** Runs in the page. The sizes of the files in OPFS. */
async function stored() {
  const sizes = [];
  const shared = await (
    await navigator.storage.getDirectory()
  ).getDirectoryHandle("swathe", { create: true });
  for await (const folder of shared.values()) {
    for await (const file of folder.values()) sizes.push((await file.getFile()).size);
  }
  return sizes;
}

for (const [name, launch] of browsers) test(`the package in ${name}`, (t) => testPackage(t, launch));

async function testPackage(t, launch) {
  const [context, own] = [await launch(t), await site(t)];
  const { folder } = own;
  const source = survey(folder, 700, 500);
  const page = await open(context, own.url, [source]);
  const command = (name, ...words) => {
    native("swathe", ...words, "-o", join(folder, name), "--quiet", "--overwrite");
    return readFileSync(join(folder, name));
  };
  const dem = command("dem.tif", "grid", source, "--inc", 1);

  for (const kind of ["File", "Blob", "Uint8Array", "relative URL", "blob: URL", "name among files"]) {
    await t.test(`grids a ${kind} as the command does`, async () => {
      const grid = async (kind) => {
        const [file] = files;
        const source = {
          File: file,
          Blob: new Blob([file]),
          Uint8Array: new Uint8Array(await file.arrayBuffer()),
          "relative URL": "./survey.laz",
          "blob: URL": URL.createObjectURL(file),
          "name among files": "*.laz",
        }[kind];
        const options = kind.startsWith("name") ? { files } : {};
        return (await swathe.read(source, options).pipe("grid", { inc: 1, output: "dem.tif" }).run()).outputs[
          "dem.tif"
        ];
      };
      assert.ok(await hasBytes(dem, page, grid, kind));
    });
  }

  await t.test("reprojects a region as the command does", async () => {
    const region = "-123.074/-123.071/44.046/44.048";
    const want = command("moved.tif", "grid", source, "--inc", 9, "--crs", "EPSG:2992", "-R", region);
    const grid = async (region) => {
      const stream = swathe.read(files, { region }).pipe("grid:inc=9,crs=EPSG:2992,output=moved.tif");
      return (await stream.run()).outputs["moved.tif"];
    };
    assert.ok(await hasBytes(want, page, grid, region));
  });

  await t.test("runs a recipe whose hooks read each other's outputs", async () => {
    const recipe =
      "modules: [survey.laz]\nglobal_hooks: ['grid:inc=2,classes=5,output=tops.tif', raster_fill, hillshade]\n";
    writeFileSync(join(folder, "recipe.yaml"), recipe);
    execFileSync(nativePath("swathe"), ["run", "recipe.yaml", "--quiet"], { cwd: folder });
    const names = await page.evaluate(async (recipe) => {
      const given = [...files, new File([recipe], "recipe.yaml")];
      return Object.keys((window.outputs = (await swathe.run("recipe.yaml", { files: given })).outputs));
    }, recipe);
    assert.ok(names.length >= 2);
    for (const name of names) {
      assert.ok(
        await hasBytes(readFileSync(join(folder, name)), page, (name) => window.outputs[name], name),
        name,
      );
    }
  });

  await t.test("lets a list name the given files, and no URL", async () => {
    const counts = await page.evaluate(async (url) => {
      const count = (source, files) =>
        swathe.info(source, { files, scan: true }).then(
          (info) => info.count,
          (error) => error.code,
        );
      const all = [];
      for (const line of ["sub\\a.xyz", url]) {
        const list = new File([line], "job/all.datalist");
        const given = [list, new File(["1 1 1\n2 2 2\n"], "job/sub/a.xyz")];
        all.push(await count(list, given), await count("job/all.datalist", given));
      }
      return all;
    }, `${own.url}/survey.laz`);
    assert.deepEqual(counts, [2, 2, "denied", "denied"]);
  });

  await t.test("lets a STAC item name the given files, and no URL", async () => {
    const maxima = await page.evaluate(async (url) => {
      const level = (chunk) => ({ ...chunk, z: chunk.z.map(() => 7) });
      const { outputs } = await swathe.read(files).pipe(level).pipe("grid:inc=5,output=flat.tif").run();
      const ring = [0, 1, 2, 0].map((at) => [494_100 + 50 * (at > 0), 4_877_100 + 20 * (at > 1)]);
      const maximum = (href) => {
        const item = new File([JSON.stringify({ id: "a", assets: { data: { href } } })], "job/item.json");
        const given = [item, new File([outputs["flat.tif"]], "job/flat.tif")];
        return swathe.zonalStats.raster
          .stats({ type: "Polygon", coordinates: [ring] }, { url: "job/item.json", files: given })
          .then(
            ({ stats }) => stats.band_1.max,
            (error) => error.code,
          );
      };
      return [await maximum("./flat.tif"), await maximum(url)];
    }, `${own.url}/dem.tif`);
    assert.deepEqual(maxima, [7, "denied"]);
  });

  await t.test("downloads, unzips and audits", async () => {
    execFileSync("python3", ["-m", "zipfile", "-c", "tiles.zip", "survey.laz"], { cwd: folder });
    const fetched = async (url) => {
      const hooks = ["unzip", "checksum", "grid:inc=1,output=dem.tif", "audit:file=log.json"];
      const { outputs } = await swathe.run({
        modules: [{ module: "url_fetcher", args: { url } }],
        global_hooks: hooks,
      });
      window.log = await outputs["log.json"].text();
      return outputs["dem.tif"];
    };
    assert.ok(await hasBytes(dem, page, fetched, `${own.url}/tiles.zip`));
    assert.match(await page.evaluate(() => window.log), /survey\.laz/);
  });

  await t.test("runs closures, batches and zonal statistics", async () => {
    const got = await page.evaluate(async () => {
      const level = (chunk) => ({ ...chunk, z: chunk.z.map(() => 7) });
      const { outputs } = await swathe.read(files).pipe(level).pipe("grid:inc=5,output=flat.tif").run();
      const ring = [
        [0, 0],
        [50, 0],
        [50, 20],
        [0, 20],
        [0, 0],
      ].map(([x, y]) => [494_100 + x, 4_877_100 + y]);
      const { stats } = await swathe.zonalStats.raster.stats(
        { type: "Polygon", coordinates: [ring] },
        { url: outputs["flat.tif"] },
      );
      return [stats.band_1, (await swathe.batch([1, 2, 3], async (item) => 2 * item)).results()];
    });
    assert.deepEqual(got, [{ min: 7, max: 7, mean: 7, count: 40 }, [2, 4, 6]]);
  });

  await t.test("remembers where a previewed file's chunks are", async () => {
    const [shown, read] = await page.evaluate(async () => {
      const blob = new Blob(files);
      let shown = 0;
      for await (const { length } of swathe.read(blob, { preview: 7000 })) shown += length;
      const { summary } = await swathe.read(blob, { region: [494_000, 494_700, 4_877_000, 4_877_010] }).run();
      return [shown, summary.pointsRead];
    });
    assert.ok(Math.abs(shown - 7000) < 70, shown);
    assert.equal(read, 100_000);
  });

  await t.test("writes large files through OPFS, and leaves nothing else there", async () => {
    const other = await open(context, own.url, [source]);
    const write = async (output) =>
      (await swathe.read(files).pipe("write", { output }).run()).outputs[output];
    const las = command("all.las", "convert", source);
    assert.ok(await hasBytes(las, other, write, "all.las"));
    assert.ok(await hasBytes(command("all.copc.laz", "convert", source), other, write, "all.copc.laz"));
    const code = await other.evaluate(() => {
      const abort = new AbortController();
      const onProgress = ({ stage, done, total }) => stage === "reading" && done === total && abort.abort();
      return swathe
        .read([files, new Blob(files)], { signal: abort.signal, onProgress })
        .pipe("write:output=a.las")
        .run()
        .catch((error) => error.code);
    });
    assert.equal(code, "cancelled");
    // WebKitGTK has no OPFS, so there those files were held in memory.
    const hasStorage = await other.evaluate(() => Boolean(navigator.storage?.getDirectory));
    assert.ok(hasStorage || launch === launchWebKit);
    if (!hasStorage) return;
    assert.deepEqual(await other.evaluate(stored), [las.length]);

    await other.close();
    await page.evaluate(write, "again.las");
    assert.deepEqual(await page.evaluate(stored), [las.length]);
  });

  await t.test("fails a run whose worker dies, and goes on", async () => {
    const other = await open(context, own.url, [source]);
    const got = await other.evaluate(async () => {
      const post = Worker.prototype.postMessage;
      Worker.prototype.postMessage = function (message, transfer) {
        if (!message.unit) return post.call(this, message, transfer);
        Worker.prototype.postMessage = post;
        this.postMessage(null);
      };
      const count = () =>
        swathe
          .read(files)
          .run()
          .then(
            ({ summary }) => summary.pointsRead,
            (error) => error.message,
          );
      return [await count(), await count()];
    });
    assert.match(got[0], /survey\.laz: a worker failed/);
    assert.equal(got[1], 700_000);
  });

  await t.test("on another origin", async (t) => {
    const allow = (response) =>
      response.setHeader("access-control-allow-origin", "*").setHeader("access-control-allow-headers", "*");
    await t.test("explains a refusal, without its credentials", async (t) => {
      const { url } = await serve(t, folder);
      const message = await page.evaluate(failure, [`${url}/survey.laz?token=secret`]);
      assert.match(message, /^denied: .*survey\.laz: .*CORS.*Access-Control-Allow-Origin/);
      assert.doesNotMatch(message, /secret/);
    });

    await t.test("tells a server that is down from one that refuses", async (t) => {
      const { url } = await serve(t, folder, (request) => Boolean(request.destroy()));
      assert.match(
        await page.evaluate(failure, [`${url}/survey.laz`, { retries: 0 }]),
        /^io: .*cannot reach the server/,
      );
    });

    await t.test("reads ranges though Content-Range is hidden", async (t) => {
      const { url, requests } = await serve(t, folder, (_, response) => !allow(response));
      const scan = (url) => swathe.info(url, { scan: true }).then(({ count }) => count);
      assert.equal(await page.evaluate(scan, `${url}/survey.laz`), 700_000);
      assert.equal(requests.filter((request) => request.headers.range === "bytes=0-").length, 1);
      assert.ok(requests.length > 7);
    });

    await t.test("reads all of a file that the server compresses unless a range is asked for", async (t) => {
      const text = Array.from({ length: 20_000 }, (_, index) => `${index} 1 2\n`).join("");
      writeFileSync(join(folder, "points.xyz"), text);
      const { url } = await serve(t, folder, (request, response) => {
        const packed = gzipSync(text);
        allow(response);
        if (request.headers.range && !request.url.includes("whole")) return false;
        if (request.headers.range) return response.writeHead(416).end();
        return response
          .writeHead(200, { "content-encoding": "gzip", "content-length": packed.length })
          .end(packed);
      });
      const scan = (url) => swathe.info(url, { scan: true }).then(({ count }) => count);
      assert.equal(await page.evaluate(scan, `${url}/points.xyz`), 20_000);
      assert.equal(await page.evaluate(scan, `${url}/whole.xyz`), 20_000);
    });

    await t.test("follows a redirect, but takes no header along", async (t) => {
      const end = await serve(
        t,
        folder,
        (request, response) => allow(response) && request.method === "OPTIONS" && response.end(),
      );
      const { url } = await serve(t, folder, (request, response) =>
        allow(response)
          .writeHead(request.method === "OPTIONS" ? 204 : 302, { location: end.url + request.url })
          .end(),
      );
      assert.equal(await page.evaluate(failure, [`${url}/survey.laz`]), "none");
      const saved = (url) => swathe.run([url, "--hook", "checksum"]).then(({ summary }) => summary.skipped);
      assert.deepEqual(await page.evaluate(saved, `${url}/survey.laz`), []);
      assert.match(
        await page.evaluate(failure, [`${url}/survey.laz`, { headers: { "X-Key": "secret" } }]),
        /^denied: .*redirects/,
      );
      await page.evaluate(failure, [`${url}/survey.laz`, { headers: { Authorization: "Bearer secret" } }]);
      assert.doesNotMatch(JSON.stringify(end.requests.map((request) => request.headers)), /secret/);
    });
  });

  await t.test("counts the points or cells of every public file", needsCorpus, async () => {
    symlinkSync(corpus, join(folder, "corpus"));
    const expected = Object.entries(JSON.parse(readFileSync(join(corpus, "expected.json"))));
    const sound = expected.filter(
      ([, want]) => want.band_stats || (want.count && want.count === want.header_count),
    );
    assert.ok(sound.length > 40);
    for (const [name, want] of sound) {
      const got = await page.evaluate((name) => swathe.info(`corpus/${name}`, { scan: true }), name);
      const counts = ({ band_stats, count }) => band_stats?.map((band) => band.valid) ?? count;
      assert.deepEqual(counts(got), counts(want), name);
    }
  });
}

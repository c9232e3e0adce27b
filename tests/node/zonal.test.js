// The numbers in these tests' names are those of the properties of the MERMAID client that they hold.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import {
  Batch,
  BatchFailure,
  BatchStream,
  ZonalSource,
  ZonalTask,
  defaultAsset,
  read,
  resolveSources,
  sourceFromItem,
  zonalStats,
} from "swathe";

import { serve } from "./server.js";
import { eachInCorpus, failsWith, needsCorpus, corpus, scratch } from "./support.js";

const { stats, batch, prepare } = zonalStats.raster;
const box = (west, east, south = 40, north = 41) => ({
  type: "Polygon",
  coordinates: [
    [
      [west, south],
      [east, south],
      [east, north],
      [west, north],
      [west, south],
    ],
  ],
});
const item = (id, href, more) => ({ id, assets: { data: { href, roles: ["data"] } }, ...more });
const invalid = (promise, pattern) => failsWith(promise, "invalid_argument", pattern);

/** Two cells of a degree, from 10 east and 40 north, that hold 2 and 6. */
async function raster(t, intercept) {
  const folder = scratch(t);
  const path = join(folder, "dem.tif");
  const points = new File(["lon,lat,z\n10.5,40.5,2\n11.5,40.5,6\n"], "points.csv");
  await read(points).pipe("grid", { inc: 1, output: path }).run();
  const server = await serve(t, folder, intercept);
  return { folder, path, server, url: `${server.url}/dem.tif` };
}

test("the corpus matches under each pixel rule", needsCorpus, (t) =>
  eachInCorpus(t, "vector", async (name, location, want) => {
    const aois = JSON.parse(readFileSync(join(corpus, name)));
    const aoiSrs = name.includes("multi")
      ? readFileSync(join(corpus, "vectors/polygons.prj"), "utf8")
      : undefined;
    for (const [source, rules] of Object.entries(want.zonal)) {
      for (const [pixels, rule] of Object.entries({
        coverage: "exact",
        centre: "centre",
        touched: "all_touched",
      })) {
        const done = await batch(aois.features ? aois : [aois], {
          url: location.replace(name, source),
          pixels,
          aoiSrs,
        });
        assert.equal(done.length, rules[rule].length);
        done.results().forEach((result, position) => {
          for (const [stat, got] of Object.entries(result.stats.band_1)) {
            const wanted = rules[rule][position][stat];
            assert.ok(
              wanted === null ? got === null : Math.abs(got - wanted) <= 1e-6 * Math.abs(wanted),
              `${source} ${rule} ${stat}`,
            );
          }
        });
      }
    }
  }),
);

test("15: sources and tasks cannot be changed", () => {
  const source = new ZonalSource("a.tif");
  assert.throws(() => (source.url = "b.tif"), TypeError);
  assert.throws(() => (new ZonalTask([0, 0], 0, source).label = 1), TypeError);
});

test("16: the default asset is the first with the role data, else the first", async () => {
  assert.equal(
    await defaultAsset({ z: { roles: "data" }, b: { roles: ["data"] }, a: { roles: ["data"] } }),
    "b",
  );
  assert.equal(await defaultAsset({ z: {}, a: {} }), "z");
  assert.equal(await defaultAsset({}), null);
});

test("17: an item of the wrong shape is refused", async () => {
  const good = item("a", "https://h.invalid/d.tif");
  assert.equal((await sourceFromItem({ toJSON: () => good })).url, "https://h.invalid/d.tif");
  await invalid(sourceFromItem(good, { asset: "red" }), /unknown asset `red`/);
  await invalid(sourceFromItem(item("a", " ")), /no `href`/);
  await invalid(sourceFromItem(item("a", "d.tif")), /relative/);
  await invalid(sourceFromItem({ ...good, links: [{ rel: "self", href: "" }] }), /`self` link/);
  for (const wrong of [{ assets: [] }, { links: {} }, { links: [1] }, { properties: 1 }]) {
    await invalid(sourceFromItem({ ...good, ...wrong }), /shape/);
  }
  await invalid(sourceFromItem(7), /STAC item/);
});

test("18, 19: an href starts from the self link, and provenance has six keys", async () => {
  const more = {
    links: [{ rel: "self", href: "https://h.invalid/items/a.json?x=1" }],
    properties: { datetime: "2020" },
  };
  const { url, stac } = await sourceFromItem(item("a", "../d.tif", more));
  assert.equal(url, "https://h.invalid/d.tif");
  const want = {
    item_id: "a",
    collection: null,
    datetime: "2020",
    start_datetime: null,
    end_datetime: null,
    asset: "data",
  };
  assert.equal(JSON.stringify(stac), JSON.stringify(want));
  assert.equal(
    (await sourceFromItem(item("a", "https://g.invalid/d.tif?sig=1", more))).url,
    "https://g.invalid/d.tif?sig=1",
  );
});

test("20, 21: sources are given in exactly one way, and keep their order", async () => {
  const url = "https://h.invalid/d.tif";
  await invalid(resolveSources({}), /exactly one/);
  await invalid(resolveSources({ url, sources: [] }), /exactly one/);
  await invalid(resolveSources({ url: " " }), /blank/);
  for (const sources of [url, item("a", url)]) await assert.rejects(resolveSources({ sources }), TypeError);
  assert.deepEqual(await resolveSources({ sources: [] }), []);
  const ready = await sourceFromItem(item("c", url));
  const sources = await resolveSources({ sources: [url, item("a", url), item("b", url), ready, url] });
  assert.deepEqual(
    sources.map((source) => source.stac?.item_id),
    [undefined, "a", "b", "c", undefined],
  );
  await invalid(resolveSources({ sources: [url, { id: "bad" }] }), /"?bad"?: it has no assets/);
});

test("21, 22: preparing checks options, drains a search once, and computes nothing", async (t) => {
  const { server } = await raster(t, (request, response) => {
    if (!request.url.startsWith("/search")) return false;
    const page = Number(/page=(\d)/.exec(request.url)?.[1] ?? 0);
    const links = page < 2 ? [{ rel: "next", href: `/search?page=${page + 1}` }] : [];
    const features = request.url.includes("=none") ? [] : [item(`item ${page}`, "dem.tif")];
    return response.end(JSON.stringify({ features, links: features.length ? links : [] }));
  });
  const search = { url: `${server.url}/search`, collections: ["sst"] };
  await invalid(prepare([box(10, 11)], { search, stats: ["maen"] }), /did you mean `mean`/);
  assert.equal(server.requests.length, 0);
  const [aois, wanted] = [[box(10, 11)], ["mean"]];
  const job = await prepare(aois, { search, stats: wanted });
  assert.deepEqual([job.requestCount, server.requests.length], [3, 3]);
  assert.match(server.requests[0].url, /bbox=9\.99/);
  [wanted[0], aois[0].coordinates] = ["max", []];
  assert.deepEqual((await job.run()).at(-1).stats, { band_1: { mean: 2 } });
  assert.equal(
    (await prepare([box(10, 11)], { search: { ...search, collections: "none" } })).requestCount,
    0,
  );
});

test("23: a million pairs prepare at once, and stream without being kept", async (t) => {
  const { path } = await raster(t);
  const aois = Array.from({ length: 1000 }, (_, position) => [10 + position / 500, 40.5]);
  const job = await prepare(aois, { sources: Array(1000).fill(path), stats: ["mean"] });
  assert.equal(job.requestCount, 1e6);
  let [count, computed] = [0, 0];
  for await (const result of job.run({ stream: true, onProgress: ({ done }) => (computed = done) })) {
    assert.equal(result.label, 0);
    if (++count === 20) break;
  }
  assert.ok(computed < 50_000);
});

test("over HTTP a source's header is fetched once", async (t) => {
  const { url, server } = await raster(t);
  const sources = Array.from({ length: 20 }, (_, version) => `${url}?v=${version}`);
  const done = await batch(Array(50).fill(box(10, 12)), { sources });
  assert.equal(done.length, 1000);
  assert.equal(server.requests.filter((request) => request.url.startsWith("/dem.tif?")).length, 20);
});

test("24, 25: pairs come area by area, labelled by id or position", async (t) => {
  const { path, url } = await raster(t);
  const feature = { type: "Feature", id: "f", properties: { name: "reef" }, geometry: box(11, 12) };
  const aois = [
    { id: "site", location: { type: "Point", coordinates: [10.5, 40.5] } },
    feature,
    [11.5, 40.5],
  ];
  const done = await batch(aois.values(), { sources: [path, url] });
  const want = [
    ["site", 2],
    ["f", 6],
    [2, 6],
  ].flatMap(([label, mean]) => [path, url].map((source) => [label, source, mean]));
  assert.deepEqual(
    done.results().map((result) => [result.label, result.source, result.stats.band_1.mean]),
    want,
  );
  assert.deepEqual((await prepare({ features: [feature] }, { url, label: "name" })).labels, ["reef"]);
  assert.deepEqual((await prepare(aois, { url, labels: [7, 8, 9] })).labels, [7, 8, 9]);
  for (const single of [feature, box(10, 11), [10, 40]])
    await assert.rejects(prepare(single, { url }), TypeError);
  await assert.rejects(prepare(aois, { url, labels: "abc" }), TypeError);
  await invalid(prepare(aois, { url, labels: [1] }), /1 `labels` for 3/);
});

test("26, 27: a bad area fails its own pairs, alike in a batch and a stream", async (t) => {
  const { path } = await raster(t);
  const job = await prepare([box(10, 11), { type: "Polygon", coordinates: [[1]] }, box(10, 12)], {
    sources: [path, path],
  });
  await failsWith(job.run(), "damaged", /area 1: /);
  const [done, stream, streamed] = [
    await job.run({ errors: "return" }),
    job.run({ errors: "return", stream: true }),
    [],
  ];
  assert.ok(done instanceof Batch && stream instanceof BatchStream);
  for await (const result of stream) streamed.push(result);
  assert.deepEqual(streamed, done.results());
  assert.deepEqual(
    streamed.map((result) => result instanceof BatchFailure),
    [false, false, true, true, false, false],
  );
  assert.ok(streamed[2].item instanceof ZonalTask);
  await assert.rejects(job.run({ errors: "return", signal: AbortSignal.abort() }), { name: "AbortError" });
});

test("28, 29, 30: results make wide rows, long rows and tables", async (t) => {
  const { url, path, folder } = await raster(t);
  const aoi = box(10.5, 12);
  const one = await stats(aoi, { url: item("a", url), stats: ["count", "freq_hist"] });
  const { stac } = one;
  assert.deepEqual(
    { ...one },
    { stats: { band_1: { count: 1.5, freq_hist: { 2: 0.5, 6: 1 } } }, aoi, label: 0, source: url, stac },
  );
  assert.deepEqual(Object.keys(one.toRecord()), [
    "label",
    "source",
    "stac",
    "band_1_count",
    "band_1_freq_hist",
  ]);
  assert.deepEqual(one.toLongRecords()[0], {
    label: 0,
    source: url,
    band: "band_1",
    stat: "count",
    value: 1.5,
    stac,
  });

  const sources = [new File([readFileSync(path)], "held.tif"), join(folder, "absent.tif")];
  const done = await batch([aoi], { sources, stats: ["sum"], labels: ["=1+1"], errors: "return" });
  assert.deepEqual(done.toRecords(), [
    { label: "=1+1", source: "held.tif", band_1_sum: 7, error: null },
    { label: "=1+1", source: sources[1], band_1_sum: null, error: done.at(1) },
  ]);
  assert.match(done.toCSV(), /^label,source,band_1_sum,error\n'=1\+1,held.tif,7,\n/);
});

test("a table holds no credentials, and an iterator's headers serve every request", async (t) => {
  const { server, url } = await raster(
    t,
    (request, response) => !request.headers["x-key"] && response.writeHead(401).end(),
  );
  const sources = [url, `${server.url}/absent.tif`];
  const done = await batch([box(10, 12)], {
    sources: sources.map((source) => `${source.replace("//", "//me:secret@")}?sig=secret`),
    headers: new Headers({ "x-key": "1" }).entries(),
    errors: "return",
  });
  assert.equal(done.at(0).stats.band_1.mean, 4);
  assert.deepEqual(
    done.toRecords().map((row) => row.source),
    sources,
  );
  assert.doesNotMatch(done.toCSV(), /secret/);
});

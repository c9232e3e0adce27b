// What the viewer's forms and recipes rely on.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { catalog, info, read, readRaster } from "swathe";

import { example, failsWith, native, nativePath, scratch } from "./support.js";

const [WEST, SOUTH] = [500_000, 4_000_000];

/** A point in the middle of every other cell of 1 m, on 1,200 by 20 m, which is wider than a patch. */
function chequers(folder, [west, south] = [WEST, SOUTH]) {
  const cells = Array.from({ length: 1200 * 20 }, (_, at) => [at % 1200, Math.floor(at / 1200)]);
  const lines = cells
    .filter(([x, y]) => (x + y) % 2 === 0)
    .map(([x, y]) => [west + x + 0.5, south + y + 0.5, 7]);
  writeFileSync(join(folder, "points.csv"), ["x,y,z", ...lines].join("\n"));
  return join(folder, "points.csv");
}

test("`fill_within` keeps a fill to its polygons, and valid cells stay", async (t) => {
  const folder = scratch(t);
  const corners = [
    [0, 0],
    [1200, 0],
    [1200, 20],
    [0, 0],
  ];
  const triangle = { type: "Polygon", coordinates: [corners.map(([x, y]) => [WEST + x, SOUTH + y])] };
  const limit = { fill_within: JSON.stringify(triangle), fill_within_srs: "EPSG:32610" };
  const points = () => read(chequers(folder), { src_srs: "EPSG:32610", outdir: folder });
  await points()
    .pipe("grid", { inc: 1, fill: 5, ...limit, output: "a.tif" })
    .run();
  await points()
    .pipe("grid", { inc: 1, output: "bare.tif" })
    .pipe("raster_fill", { ...limit, output: "b.tif" })
    .run();
  for (const name of ["a.tif", "b.tif"]) {
    let seen = 0;
    for await (const { first, size, bands } of readRaster(join(folder, name))) {
      bands[0].valid.forEach((isValid, at) => {
        const [x, y] = [first[0] + (at % size[0]), 19 - first[1] - Math.floor(at / size[0])];
        assert.equal(
          Boolean(isValid),
          (x + y) % 2 === 0 || y + 0.5 <= (x + 0.5) / 60,
          `${name} at ${x}, ${y}`,
        );
        seen++;
      });
    }
    assert.equal(seen, 1200 * 20);
  }
  const unfilled = points().pipe("grid", { inc: 1, ...limit, output: "c.tif" });
  await failsWith(unfilled.run(), "invalid_argument", /no cells are filled/);
});

const polygon = (...corners) => JSON.stringify({ type: "Polygon", coordinates: [[...corners, corners[0]]] });
const command = (cwd, ...words) => execFileSync(nativePath("swathe"), words, { cwd, stdio: "pipe" });

/** The valid cells that the command leaves, first with `grid`'s fill and then with `raster_fill`. */
async function countsWithin(folder, shape, ...words) {
  writeFileSync(join(folder, "area.geojson"), shape);
  const hooks = [
    "grid:inc=1,fill=5,fill_within=area.geojson,output=a.tif",
    "raster_fill:fill_within=area.geojson,output=b.tif",
  ];
  command(folder, "run", "points.csv", ...words, ...hooks.flatMap((hook) => ["--global-hook", hook]));
  const counts = [0, 0];
  for (const [at, name] of ["a.tif", "b.tif"].entries())
    for await (const { bands } of readRaster(join(folder, name)))
      counts[at] += bands[0].valid.filter(Boolean).length;
  return counts;
}

test("`fill_within` takes small numbers as they are beside data with no CRS", async (t) => {
  const folder = scratch(t);
  chequers(folder, [-600, 0]);
  const counts = await countsWithin(folder, polygon([-150, 0], [150, 0], [150, 10], [-150, 10]));
  assert.deepEqual(counts, Array(2).fill((1200 * 20 + 300 * 10) / 2));
});

test("`fill_within` takes polygons in another CRS", async (t) => {
  const folder = scratch(t);
  // Zone 10's meridian, 123° W, has an easting of 500,000.
  chequers(folder, [WEST - 400, SOUTH]);
  const western = polygon([-124, 36], [-123, 36], [-123, 37], [-124, 37]);
  const counts = await countsWithin(folder, western, "--reader-args", "src_srs=EPSG:32610");
  assert.deepEqual(counts, Array(2).fill((1200 * 20 + 400 * 20) / 2));
});

test("the file of `fill_within` is found by a merge in any folder, and is never overwritten", (t) => {
  const [folder, elsewhere] = [scratch(t), scratch(t)];
  chequers(folder);
  const shape = polygon([WEST, SOUTH], [WEST + 1200, SOUTH], [WEST + 1200, SOUTH + 20]);
  writeFileSync(join(folder, "area.json"), shape);
  const job = (name) => [
    "points.csv",
    "--global-hook",
    `grid:inc=1,fill=5,fill_within=area.json,output=${name}`,
  ];
  command(folder, "run", ...job("a.tif"));
  const tasks = Number(command(folder, "plan", ...job("b.tif"), "--tile-size", "1024"));
  for (let task = 0; task < tasks; task++)
    command(elsewhere, "run", join(folder, "plan.json"), "--task", String(task));
  command(elsewhere, "merge", join(folder, "plan.json"));
  assert.ok(readFileSync(join(folder, "a.tif")).equals(readFileSync(join(folder, "b.tif"))));

  const audit = ["--global-hook", "audit:output=area.json", "--overwrite"];
  assert.throws(() => command(folder, "run", ...job("c.tif"), ...audit), /area\.json.*input/);
  assert.equal(readFileSync(join(folder, "area.json"), "utf8"), shape);
});

test("`--label auto` finds what areas are known by", (t) => {
  const folder = scratch(t);
  const [dem, areas, table] = ["dem.tif", "areas.geojson", "table.csv"].map((name) => join(folder, name));
  native("swathe", "grid", example, "--inc", 10, "-q", "-o", dem);
  const geometry = { type: "Point", coordinates: [-123.074, 44.0463] };
  const cases = [
    ["a b", { properties: { kind: "x", NAME: "a" } }, { properties: { kind: "y", NAME: "b" } }],
    ["a 1", { properties: { name: "a" } }, { properties: { name: null } }],
    ["a b", { id: 7, properties: { plot_name: "a" } }, { id: 8, properties: { plot_name: "b" } }],
    ["7 8", { id: 7, properties: { owner: "a" } }, { id: 8, properties: { owner: "b" } }],
    ["a b", { properties: { kind: "x", code: "a" } }, { properties: { kind: "x", code: "b" } }],
    ["4 9", { properties: { area: 1, OBJECTID: 4 } }, { properties: { area: 2, OBJECTID: 9 } }],
    ["0 1", { properties: { area: 1 } }, { properties: { area: 2 } }],
    ["p q", { properties: { name: "a", auto: "p" } }, { properties: { name: "b", auto: "q" } }],
  ];
  for (const [want, ...own] of cases) {
    const features = own.map((feature) => ({ type: "Feature", geometry, ...feature }));
    writeFileSync(areas, JSON.stringify({ type: "FeatureCollection", features }));
    native("swathe", "zonal", areas, "--source", dem, "--label", "auto", "-q", "--overwrite", "-o", table);
    const rows = readFileSync(table, "utf8").trim().split("\n").slice(1);
    assert.equal(rows.map((row) => row.split(",")[0]).join(" "), want);
  }
});

test("the catalog and `info` tell which arguments a file's reader takes, and what they hold", async () => {
  const [readers, hooks] = [await catalog("readers"), await catalog("hooks")];
  const { reader } = await info(example);
  assert.ok(readers.items.find(({ names }) => names[0] === reader).extensions.includes(".laz"));
  assert.equal(readers.shared_arguments.properties.src_srs["x-role"], "crs");
  const crop = hooks.items.find(({ names }) => names.includes("vector_crop"));
  assert.equal(crop.arguments.properties.vector["x-role"], "file");
});

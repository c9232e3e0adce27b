// What the viewer's forms and recipes rely on.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { catalog, info, read, readRaster } from "swathe";

import { example, failsWith, native, scratch } from "./support.js";

const [WEST, SOUTH] = [500_000, 4_000_000];

/** A point in the middle of every other cell of 1 m, on 1,200 by 20 m, which is wider than a patch. */
function chequers(folder) {
  const cells = Array.from({ length: 1200 * 20 }, (_, at) => [at % 1200, Math.floor(at / 1200)]);
  const lines = cells
    .filter(([x, y]) => (x + y) % 2 === 0)
    .map(([x, y]) => [WEST + x + 0.5, SOUTH + y + 0.5, 7]);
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

// Lengths, units and names of CRSs, and reprojection that is the same here as in the command.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { crsInfo, groundLengths, info, read, searchCrs } from "swathe";

import { example, failsWith, native, scratch } from "./support.js";

test("ground lengths are those of PROJ's geod", async () => {
  const lines = [
    ["EPSG:3857", [0, 8399737.8898], [50, 8399737.8898], 25.063],
    [4326, [-20, 10], [60, 50], 8449090.0961],
    [4326, [340, 10, 99], [60, 50], 8449090.0961],
    ["EPSG:2314", [403707.2309, 54292.1885], [331748.1632, 90528.2008], 24556.7752],
  ];
  for (const [crs, from, to, metres] of lines) {
    const [there, back] = await groundLengths(crs, [from, to, from]);
    assert.ok(Math.abs(there - metres) < 1e-3 && Math.abs(back - metres) < 1e-3, `${crs}: ${there}`);
  }
  const [origin, beyond] = [
    [0, 0],
    [0, 91],
  ];
  assert.deepEqual(await groundLengths(4326, [origin, origin, beyond]), [0, null]);
  await failsWith(groundLengths("EPSG:1", []), "crs", /EPSG:1 is unknown/);
  await failsWith(groundLengths(4326, origin), "invalid_argument", /list of positions/);
});

test("a CRS tells its unit, and is found by name or code", async () => {
  const { xy_unit, xy_metres, period } = await crsInfo(2314);
  assert.deepEqual([xy_unit, xy_metres, period], ["Clarke's foot", 0.3047972654, null]);
  assert.equal((await crsInfo("EPSG:4269")).period, 360);
  const best = {
    "nad83 utm 10": 26910,
    "WGS 84 UTM33n": 32633,
    wgs84: 4326,
    "lambert-93": 2154,
    27700: 27700,
    "Web Mercator": 3857,
    "british national": 27700,
  };
  for (const [text, epsg] of Object.entries(best)) assert.equal((await searchCrs(text))[0]?.epsg, epsg, text);
  assert.equal((await searchCrs("utm", { limit: 3 })).length, 3);
  for (const text of ["british national", "amersfoort", "etrs89 utm 32"]) {
    const codes = (await searchCrs(text)).map(({ epsg }) => epsg);
    assert.deepEqual(codes, [...new Set(codes)], text);
  }
  for (const text of ["", " / ", "no such place"]) assert.deepEqual(await searchCrs(text), []);
});

test("info tells a file's decimals, and whether its unit of height is assumed", async () => {
  assert.deepEqual((await info(example)).decimals, [2, 2, 2]);
  const units = async (args) => {
    const found = await info(new File(["1 2 3\n"], "a.xyz"), { src_srs: "EPSG:2992", ...args });
    return [found.z_unit, found.assumed_z_unit, found.z_metres, found.xy_metres, found.decimals];
  };
  assert.deepEqual(await units({}), [null, "foot", 0.3048, 0.3048, null]);
  assert.deepEqual(await units({ z_unit: "m" }), ["metre", null, 1, 0.3048, null]);
});

test("info tells whether a depth could grow either way", async () => {
  const isUnclear = async (name, args) =>
    (await info(new File([`x,y,${name}\n1,2,3\n`], "a.csv"), args)).z_direction_unclear;
  assert.equal(await isUnclear("depth"), true);
  assert.equal(await isUnclear("z"), false);
  for (const args of [{ z_positive: "up" }, { z_positive: "down" }, { z_scale: -1 }])
    assert.equal(await isUnclear("depth", args), false);
});

test("a reprojected DEM has the command's bytes", async (t) => {
  const folder = scratch(t);
  const agrees = async (source, options, crs, inc) => {
    const [ours, theirs] = ["package.tif", "command.tif"].map((name) => join(folder, name));
    await read(source, options).pipe("grid", { inc, crs, output: ours, overwrite: true }).run();
    const words = options.region ? ["-R", options.region] : ["--reader-args", `src_srs=${options.src_srs}`];
    native("swathe", "grid", source, ...words, "--crs", crs, "--inc", inc, "-o", theirs, "--overwrite", "-q");
    assert.ok(readFileSync(ours).equals(readFileSync(theirs)), `${crs} ${JSON.stringify(options)}`);
  };
  const regions = ["494020/494150/4877010/4877120", "-123.0745/-123.0735/44.046/44.0466"];
  const grids = { "EPSG:4326": 0.0001, "EPSG:3857": 5, "EPSG:2992": 15, "EPSG:5070": 5, "EPSG:3413": 5 };
  for (const region of regions) {
    for (const [crs, inc] of Object.entries(grids)) await agrees(example, { region }, crs, inc);
  }

  // Between realisations of one datum coordinates stay as they are, so each of these lies on the corner of a cell.
  const lattice = join(folder, "lattice.xyz");
  const rows = Array.from({ length: 2500 }, (_, at) => [
    494_000 + (at % 50),
    4_877_000 + Math.floor(at / 50),
    at,
  ]);
  writeFileSync(lattice, rows.map((row) => row.join(" ")).join("\n"));
  await agrees(lattice, { src_srs: "EPSG:26910" }, "EPSG:6339", 1);
  const [{ valid }] = (await info(join(folder, "package.tif"), { scan: true })).band_stats;
  assert.ok(valid >= 49 * 49, `${valid} cells have a point`);
});

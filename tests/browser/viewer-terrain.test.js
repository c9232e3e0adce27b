// Bare earth, Canopy, Contours, Change and height above ground, on scenes whose every height is known.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { readRaster } from "swathe";

import { native, scratch } from "../node/support.js";
import { SOUTH, WEST, above, csv, inCrs, lattice, pickAt, startScenes, town } from "./scene-support.js";
import { launch } from "./support.js";
import { Viewer, runCommand } from "./viewer-support.js";

/** The scene is 600 by 500 pixels, with 5 to the metre. */
const ABOVE = above([WEST + 50, SOUTH + 40], 5, 100);
const pixelOf = (east, north) => [300 + 5 * (east - 50), 250 - 5 * (north - 40)];

/** An unlabelled point in the middle of each square metre of 100 by 80, at the height that `zAt` gives. */
const survey = (zAt) =>
  csv(
    "x,y,z",
    lattice(100, 80, (x, y) => [WEST + x + 0.5, SOUTH + y + 0.5, zAt(x + 0.5, y + 0.5).toFixed(2)]),
  );
const isNear = (x, y, [east, north], reach) => Math.abs(x - east) < reach && Math.abs(y - north) < reach;
/** The ground rises by 1 m in 10 to the east. A block 20 m wide and 12 m high stands in the middle. */
const slope = (x) => 100 + x / 10;
const hillside = survey((x, y) => slope(x) + (isNear(x, y, [50, 40], 10) ? 12 : 0));
/** A pit of 10 by 10 by 2 m, and a pile of 20 by 20 by 3 m, on level ground. */
const dug = survey((x, y) => 100 + (isNear(x, y, [20, 40], 5) ? -2 : isNear(x, y, [70, 40], 10) ? 3 : 0));

/** Calls `check` with the east, north and value of each valid cell, and gives their number. */
async function eachCell(bytes, check) {
  let count = 0;
  for await (const { size, geotransform: place, bands } of readRaster(bytes)) {
    bands[0].values.forEach((value, at) => {
      if (!bands[0].valid[at]) return;
      const [column, row] = [(at % size[0]) + 0.5, Math.floor(at / size[0]) + 0.5];
      check(place[0] + column * place[1] - WEST, place[3] + row * place[5] - SOUTH, value);
      count++;
    });
  }
  return count;
}

const assertClose = (got, want, tolerance = 0.02) =>
  assert.ok(Math.abs(got - want) <= tolerance, `${got} is not ${want}`);

test("the viewer's terrain tools", async (t) => {
  const { put, show, folder, context } = await startScenes(t);
  const utm = inCrs("EPSG:32610");
  put("hillside.laz", hillside, ...utm);
  put("town.laz", town, ...utm);
  const level = survey(() => 100);
  for (const [name, text] of Object.entries({ level, dug })) {
    put(`${name}.laz`, text, ...utm);
    native(
      "swathe",
      "grid",
      join(folder, `${name}.laz`),
      "--inc",
      1,
      "-q",
      "-o",
      join(folder, `${name}.tif`),
    );
  }
  const making = async (t, names, product, fragment = "") => {
    const viewer = await show(t, names, `${ABOVE}&${fragment}`);
    await viewer.press("Process");
    await viewer.make(product);
    await viewer.forms();
    return [viewer, viewer.page];
  };
  /** A download, once the copied command has written the same bytes. */
  const agreed = async (t, viewer, name) => {
    await viewer.press("Command");
    const want = await runCommand(scratch(t), await viewer.page.textContent("#recipe"), name);
    const bytes = await viewer.download(name);
    assert.ok(bytes.equals(want), name);
    return bytes;
  };
  const readoutAt = async (viewer, place, name) => {
    await viewer.scene.press("Escape");
    await viewer.clickAt(pixelOf(...place));
    await viewer.page.locator(".readout", { hasText: name }).waitFor();
    return (await viewer.facts(".readout"))[name];
  };

  await t.test("Bare earth finds the ground of an unlabelled file, and shows it on the points", async (t) => {
    const [viewer, page] = await making(t, "hillside.laz", "Bare earth");
    await page.getByLabel("inc", { exact: true }).fill("1");
    await viewer.run();
    assert.match(await page.innerText("#results"), /the ground was found/);
    const dem = await agreed(t, viewer, "dem.tif");
    assert.equal(await eachCell(dem, (x, _, z) => assertClose(z, slope(x))), 100 * 80);

    await viewer.press("Show the ground on the points");
    await page.locator(".legend", { hasText: "Ground" }).waitFor();
    await viewer.idle();
    assert.equal((await pickAt(viewer, pixelOf(20, 20)))["Drawn as"], "Ground");
    assert.equal((await pickAt(viewer, pixelOf(50, 40)))["Drawn as"], "Unclassified");
    await viewer.press("View");
    // The block has 400 of the 8,000 points.
    assert.match(await page.innerText(".classes"), /Ground\s*2\s*95\.0%/);
    await page.getByLabel("Find the ground").uncheck();
    await page.locator(".classes", { hasText: "100.0%" }).waitFor();
  });

  await t.test("Mosaic lays the first source over the second", async (t) => {
    const [viewer] = await making(t, ["dug.laz", "level.tif"], "Mosaic");
    await viewer.page.getByLabel("inc", { exact: true }).fill("1");
    await viewer.run();
    assert.match(await viewer.page.innerText("#results"), /dug\.laz, made 8,000 cells/);
    const dem = await agreed(t, viewer, "dem.tif");
    await eachCell(dem, (x, y, z) => isNear(x, y, [70, 40], 10) && assertClose(z, 103));
  });

  await t.test("Bare earth uses labelled ground, and a link of version 1 still bins it", async (t) => {
    const viewer = await show(t, "town.laz", `${ABOVE}&make=terrain`);
    const binned = /name: grid[^]*classes: "2\/9\/11"\s+fill: 15/;
    assert.match(await viewer.page.textContent("#recipe"), binned);
    const shared = await Viewer.open(t, context, await viewer.copied("Copy a link to this view"));
    await shared.shows("town.laz");
    assert.match(await shared.page.textContent("#recipe"), binned);
    await shared.press("Process");
    await shared.press("Reset");
    await shared.run();
    assert.match(await shared.page.innerText("#results"), /survey's own ground/);
    assert.ok((await eachCell(await shared.download("dem.tif"), (x, y, z) => assert.equal(z, 100))) > 0);
  });

  await t.test("points are coloured by height above ground, labelled or not, also from a link", async (t) => {
    for (const [name, height, remark] of [
      ["hillside.laz", "12.00", "the ground was found"],
      ["town.laz", "24.00", "own ground"],
    ]) {
      const viewer = await show(t, name, ABOVE);
      await viewer.press("Height above ground");
      await viewer.page.locator("#ground", { hasText: remark }).waitFor();
      await viewer.linksTo("ground=1");
      await viewer.page.reload();
      await viewer.page.locator("#ground", { hasText: remark }).waitFor();
      const { at } = await viewer.picture();
      const [west, east, roof] = [10, 90, 50].map((x) => at(...pixelOf(x, 40)));
      west.forEach((level, channel) => assertClose(level, east[channel], 3));
      assert.notDeepEqual(west, roof);
      assertClose(parseFloat((await pickAt(viewer, pixelOf(50, 40)))["Above ground"]), Number(height));
    }
  });

  await t.test("Canopy gives heights above the ground, drawn where the points are", async (t) => {
    const [viewer, page] = await making(t, "hillside.laz", "Canopy");
    await page.getByLabel("inc", { exact: true }).fill("1");
    await viewer.run();
    const check = (x, y, z) => assertClose(z, isNear(x, y, [50, 40], 10) ? 12 : 0);
    assert.equal(await eachCell(await agreed(t, viewer, "canopy.tif"), check), 100 * 80);
    await page.locator(".legend", { hasText: "Canopy height" }).waitFor();
    assertClose(parseFloat(await readoutAt(viewer, [50, 40], "Canopy height")), 12);
    assertClose(parseFloat((await viewer.facts(".readout")).z), slope(50) + 12, 0.2);
  });

  await t.test("Contours suit the ground's range, are drawn, and take another interval", async (t) => {
    const [viewer, page] = await making(t, "hillside.laz", "Contours");
    const interval = page.getByLabel("interval", { exact: true });
    // The ground rises 10 m. An interval of 0.2 would give 50 levels.
    assert.equal(await interval.inputValue(), "0.5");
    await interval.fill("2");
    await viewer.run();
    const { features } = JSON.parse(await agreed(t, viewer, "contours.geojson"));
    assert.deepEqual(features.map(({ properties }) => properties.z).sort(), [102, 104, 106, 108]);
    await page.locator(".legend", { hasText: "DEM" }).waitFor();
    const { at } = await viewer.picture();
    const darkest = (east) => {
      const [x, y] = pixelOf(east, 20);
      return Math.min(...[-1, 0, 1].map((aside) => Math.max(...at(x + aside, y))));
    };
    assert.ok(darkest(40) < 0.7 * darkest(35), `${darkest(40)} on the line, ${darkest(35)} beside it`);
  });

  await t.test("a raster is contoured as it is, and too many contours lead to the interval", async (t) => {
    const [viewer, page] = await making(t, "dug.tif", "Contours");
    const interval = page.getByLabel("interval", { exact: true });
    await interval.fill("0.000001");
    await page.click("#run");
    await page.getByRole("alert").getByRole("button", { name: "Draw fewer" }).click();
    assert.ok(await interval.evaluate((input) => input === document.activeElement));
    await interval.fill("2.5");
    await viewer.run();
    assert.deepEqual(await page.locator(".download span").allInnerTexts(), ["contours.geojson"]);
    await page.locator(".legend", { hasText: "DEM" }).waitFor();
    await agreed(t, viewer, "contours.geojson");
  });

  await t.test("Change gives the volumes between two DEMs, in red and blue, either way round", async (t) => {
    const [viewer, page] = await making(t, ["level.tif", "dug.tif"], "Change");
    await viewer.run();
    const volumes = { Cut: "200 m³", Fill: "1,200 m³", Net: "+1,000 m³", "Area compared": "8,000 m²" };
    assert.deepEqual(await viewer.facts("#volumes"), volumes);
    await agreed(t, viewer, "change.tif");
    await page.locator(".legend", { hasText: "Change" }).waitFor();
    const { at } = await viewer.picture();
    const [pit, pile, rest] = [20, 70, 45].map((x) => at(...pixelOf(x, 40)));
    assert.ok(pit[0] > pit[2] + 40 && pile[2] > pile[0] + 40 && Math.abs(rest[0] - rest[2]) < 10);
    assert.equal(await readoutAt(viewer, [20, 40], "Change"), "-2.00 m");

    await page.getByLabel("Earlier", { exact: true }).selectOption("dug.tif");
    await viewer.linksTo("compare=1,0");
    await page.reload();
    await viewer.shows("level.tif");
    await viewer.press("Process");
    await viewer.run();
    assert.equal((await viewer.facts("#volumes")).Net, "−1,000 m³");
  });

  await t.test("Change compares point clouds, or one with a DEM, within an area", async (t) => {
    const box = `box=${WEST + 40},${WEST + 100},${SOUTH},${SOUTH + 80}`;
    for (const names of [
      ["level.laz", "dug.laz"],
      ["level.tif", "dug.laz"],
      ["level.laz", "dug.tif"],
    ]) {
      const [viewer, page] = await making(t, names, "Change", box);
      await viewer.press("Of the top surface");
      await page.getByLabel("inc", { exact: true }).fill("1");
      await viewer.run();
      const { Cut, Fill, "Area compared": compared } = await viewer.facts("#volumes");
      assert.deepEqual([Cut, Fill, compared], ["0 m³", "1,200 m³", "4,800 m²"], String(names));
      await agreed(t, viewer, "change.tif");
      await page.locator(".legend", { hasText: "Change" }).waitFor();
    }
  });

  await t.test("Change moves no cell of a DEM to fit an area, and converts its feet", async (t) => {
    const inFeet = survey((x) => (slope(x) + 3) / 0.3048);
    put("slope.tif", survey(slope), "grid", "--inc", 1, "--reader-args", "src_srs=EPSG:32610");
    put("feet.tif", inFeet, "grid", "--inc", 1, "--reader-args", "src_srs=EPSG:32610,z_unit=ft");
    const box = `box=${WEST + 40.4},${WEST + 60.4},${SOUTH + 30.3},${SOUTH + 50.3}`;
    const [viewer, page] = await making(t, ["slope.tif", "feet.tif"], "Change", box);
    await viewer.run();
    const check = (x, y, change) => assertClose(change, 3 / 0.3048);
    assert.equal(await eachCell(await agreed(t, viewer, "change.tif"), check), 20 * 20);
    await page.locator(".legend", { hasText: "Change" }).waitFor();
    assert.equal(await readoutAt(viewer, [50, 40], "Change"), "3.00 m");
  });

  await t.test("Change asks for a second survey, by touch and by keyboard", async (t) => {
    const phone = await launch(t, { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true });
    const viewer = await show(t, "level.tif", ABOVE, { within: phone });
    const { page } = viewer;
    const named = (name) => page.getByRole("button", { name, exact: true });
    for (const name of ["Process", "Change"]) await named(name).tap();
    assert.ok(await page.isDisabled("#run"));
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), named("Add the other one").tap()]);
    await chooser.setFiles(join(folder, "dug.tif"));
    await page.getByLabel("Later", { exact: true }).press("ArrowUp");
    await page.locator("#run").press("Enter");
    await page.waitForSelector("#volumes");
    assert.equal((await viewer.facts("#volumes")).Cut, "1,200 m³");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  });
});

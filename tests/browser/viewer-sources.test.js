// Files that are damaged, unreachable or need to be told how to be read, and work that must not be lost.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { example, scratch } from "../node/support.js";
import { SOUTH, WEST, above, csv, inCrs, lattice, measure, startScenes, town } from "./scene-support.js";
import { Viewer, isDrawn, shell } from "./viewer-support.js";

const ABOVE = above([WEST + 50, SOUTH + 40], 5, 100);
const BOX = `box=${WEST + 10},${WEST + 90},${SOUTH + 10},${SOUTH + 70}`;
const tile = readFileSync(example);
const half = tile.length >> 1;
const utm = (zone) =>
  `PROJCS["WGS 84 / UTM zone ${zone}N",GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],
  PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],
  PARAMETER["latitude_of_origin",0],PARAMETER["central_meridian",${6 * zone - 183}],PARAMETER["scale_factor",0.9996],
  PARAMETER["false_easting",500000],PARAMETER["false_northing",0],UNIT["metre",1]]`;

test("the viewer's sources", async (t) => {
  const { folder, server, outages, context, url, put, show } = await startScenes(t);
  put("town.laz", town, ...inCrs("EPSG:32610"));
  put("twin.laz", town.replaceAll("\n500", "\n501"), ...inCrs("EPSG:32610"));
  const local = readFileSync(join(folder, "twin.laz"));
  const empty = (t) => Viewer.open(t, context, `${url}#file=none`);
  const recipeOf = ({ page }) => page.textContent("#recipe");
  const hasPoints = async (viewer) => assert.ok((await viewer.picture()).share(isDrawn) > 0.1);
  const follow = ({ page }, name) => page.locator(".status").getByRole("button", { name }).first().click();

  await t.test("a file that is damaged inside leaves the scene and its download as they were", async (t) => {
    const viewer = await show(t, "town.laz", `${ABOVE}&${BOX}`);
    await viewer.press("Process");
    await viewer.run();
    const [recipe, made] = [await recipeOf(viewer), await viewer.download("dem.tif")];
    const damaged = {
      "inside.laz": Buffer.from(tile).fill("\x55\x7f\x03", half, half + 900),
      "padded.laz": Buffer.from(tile).fill(0, half),
    };
    for (const [name, bytes] of Object.entries(damaged)) {
      await viewer.drop({ [name]: bytes });
      await viewer.alert(name);
      await viewer.shows("town.laz");
      assert.equal(await recipeOf(viewer), recipe);
      assert.ok(made.equals(await viewer.download("dem.tif")));
    }
    await follow(viewer, "Read the whole points");
    await viewer.shows("padded.laz");
    await hasPoints(viewer);
    assert.match(await recipeOf(viewer), /recover: true/);
    assert.equal(await viewer.page.getByRole("alert").count(), 0);
    await viewer.page.goBack();
    await viewer.shows("town.laz");

    const names = Array.from({ length: 7 }, (_, at) => `bad-${at}.laz`);
    await viewer.drop(Object.fromEntries(names.map((name) => [name, "LASF"])));
    for (const name of names) await viewer.alert(name);
  });

  await t.test("a remote source that fails keeps its place, and recovers", async (t) => {
    t.after(() => outages.clear());
    outages.set("/town.laz", 404);
    const urls = ["town.laz", "twin.laz"].map((name) => `url=${server.url}/${name}`).join("&");
    const viewer = await Viewer.open(t, context, `${url}?${urls}#v=1&${ABOVE}&${BOX}`);
    await viewer.alert("town.laz: the server has no such file");
    await viewer.shows("twin.laz");
    assert.match(await viewer.copied("Copy a link to this view"), /town\.laz.*twin\.laz.*box=/);
    outages.clear();
    await follow(viewer, "Try again");
    await viewer.shows("town.laz and 1 more");
    assert.match(await recipeOf(viewer), /region: "500010/);
    await hasPoints(viewer);

    // Another column has to be read afresh.
    outages.set("/town.laz", 403);
    await viewer.page.selectOption("#attribute", "return_number");
    await viewer.alert("town.laz is shown as it was read before");
    await hasPoints(viewer);
    outages.clear();
    await follow(viewer, "Try again");
    await viewer.idle();
    assert.equal(await viewer.page.getByRole("alert").count(), 0);
    await hasPoints(viewer);
  });

  await t.test(
    "a reload keeps the measurement, the profile, the budget and every product's hooks",
    async (t) => {
      const viewer = await show(t, "town.laz", ABOVE);
      const { page } = viewer;
      await page.selectOption("#budget", "1000000");
      const measured = await measure(viewer, [100, 200], [300, 250]);
      await viewer.press("Profile");
      await viewer.clickAt([100, 250], [500, 250]);
      await page.getByLabel("Width").fill("3");
      await page.keyboard.press("Enter");
      await viewer.press("Process");
      await page.getByLabel("inc", { exact: true }).fill("7");
      await viewer.press("Bare earth");
      await page.getByLabel("inc", { exact: true }).fill("9");
      await viewer.linksTo('"inc":9');
      await page.reload();
      await viewer.shows("town.laz");
      await page.locator(".drawer", { hasText: `${81 * 3} points` }).waitFor();
      await page.locator(".readout", { hasText: "Slope" }).waitFor();
      assert.deepEqual(await viewer.facts(".readout"), measured);
      assert.equal(await page.inputValue("#budget"), "1000000");
      assert.match(await recipeOf(viewer), /inc: 9/);
      await viewer.press("Process");
      await viewer.press("Surface");
      assert.match(await recipeOf(viewer), /inc: 7/);
      assert.equal(await page.innerText("#run"), "Make the DEM");

      // To anyone else they are a stranger's hooks, whichever product is chosen and however often it is reloaded.
      const other = await Viewer.open(t, context, await viewer.copied("Copy a link to this view"));
      await other.shows("town.laz");
      await other.press("Bare earth");
      await other.linksTo("make=terrain");
      await other.page.reload();
      await other.page.getByText("Nothing runs until you say so").waitFor();
    },
  );

  await t.test("Back and Forward go between scenes, local ones too", async (t) => {
    const viewer = await show(t, "town.laz", BOX);
    const first = await recipeOf(viewer);
    await viewer.drop({ "local.laz": local });
    await viewer.shows("local.laz");
    await viewer.drop({ "tile.laz": tile });
    await viewer.shows("tile.laz");
    await viewer.page.goBack();
    await viewer.shows("local.laz");
    await viewer.page.goBack();
    await viewer.shows("town.laz");
    assert.equal(await recipeOf(viewer), first);
    await viewer.page.goForward();
    await viewer.shows("local.laz");
    await hasPoints(viewer);
  });

  await t.test("a link of a local and a remote file is restored, in their order", async (t) => {
    const viewer = await empty(t);
    await viewer.drop({ "local.laz": local });
    await viewer.shows("local.laz");
    await viewer.press("Open a URL");
    await viewer.page.getByLabel("Add it to what is open").check();
    await viewer.page.getByLabel("Address").fill(`${server.url}/town.laz`);
    await viewer.page.getByLabel("Address").press("Enter");
    await viewer.shows("local.laz and 1 more");
    await viewer.press("Box");
    await viewer.clickAt([200, 200], [400, 300]);
    const link = await viewer.copied("Copy a link to this view");
    const other = await Viewer.open(t, context, link);
    await other.shows("town.laz");
    await other.page.getByText("This view is of local.laz").waitFor();
    await other.drop({ "local.laz": local });
    await other.shows("local.laz and 1 more");
    assert.match(await recipeOf(other), /region/);
    assert.equal(await recipeOf(other), await recipeOf(viewer));
  });

  await t.test(
    "a text file's remedies are buttons, and its settings reach every way to run it",
    async (t) => {
      const viewer = await empty(t);
      const { page } = viewer;
      const rows = lattice(30, 30, (x, y) => [WEST + x, SOUTH + y, 10 + x]);
      const files = { "survey.csv": csv("x,y,z", rows.toSpliced(500, 0, "battery changed")) };
      await viewer.drop(files);
      await viewer.alert("battery changed");
      await page.locator(".status .remedy[title^=skip_bad_lines]").click();
      await viewer.shows("survey.csv");

      await viewer.press("Data");
      assert.equal((await viewer.facts(".source"))["Heights in"], "metre (guessed)");
      await viewer.press("Import settings of survey.csv");
      await page.locator(".head", { hasText: `x,y,z\n${WEST},${SOUTH},10` }).waitFor();
      await page.getByLabel("src_srs").fill("wgs 84 utm 10n");
      await page.getByRole("button", { name: "EPSG:32610" }).click();
      await page.getByLabel("z_unit").selectOption("foot");
      await page.locator(".import summary").click();
      await page.getByLabel("z_scale").fill("-1");
      await page.locator(".as-read td", { hasText: /^-10$/ }).waitFor();
      await viewer.press("Apply");
      await viewer.shows("UTM zone 10N");
      const { "Heights in": unit, z } = await viewer.facts(".source");
      assert.deepEqual([unit, z], ["foot", "-39.00 to -10.00"]);

      await viewer.press("Process");
      await viewer.run();
      const made = await viewer.download("dem.tif");
      for (const way of ["Recipe", "Command"]) {
        const own = scratch(t);
        await viewer.press(way);
        for (const [name, text] of Object.entries({ ...files, "copied.yaml": await recipeOf(viewer) }))
          writeFileSync(join(own, name), text);
        assert.ok(
          made.equals(shell(own, `${way === "Recipe" ? "swathe run" : "sh"} copied.yaml`, "dem.tif")),
          way,
        );
      }
      await viewer.press("JavaScript");
      assert.match(
        await recipeOf(viewer),
        /read\(\{ source: "survey.csv", skip_bad_lines: true, src_srs: "EPSG:32610"/,
      );

      await page.reload();
      await page.getByText("This view is of survey.csv").waitFor();
      await viewer.drop(files);
      await viewer.shows("UTM zone 10N");
    },
  );

  await t.test("text is previewed from gzip and from a URL, and settings go to its like", async (t) => {
    put("plain.csv", town);
    put("packed.csv.gz", gzipSync(town.replaceAll("\n500", "\n501")));
    const viewer = await show(t, ["plain.csv", "packed.csv.gz"]);
    const { page } = viewer;
    await viewer.drop({ "local.csv.gz": gzipSync(town.replaceAll("\n500", "\n502")) }, { shiftKey: true });
    await viewer.shows("plain.csv and 2 more");
    await viewer.press("Data");
    const wests = { "plain.csv": 500_000, "packed.csv.gz": 501_000, "local.csv.gz": 502_000 };
    for (const [name, west] of Object.entries(wests)) {
      await page.keyboard.press("Escape");
      await viewer.press(`Import settings of ${name}`);
      await page.locator(".head", { hasText: `x,y,z,classification\n${west},${SOUTH},100,2` }).waitFor();
    }
    await page.getByLabel("src_srs").fill("EPSG:32610");
    await page.locator(".matches", { hasText: "UTM zone 10N" }).waitFor();
    await page.getByLabel("The 2 other files of its format too").check();
    await viewer.press("Apply");
    await viewer.shows("UTM zone 10N");
    assert.equal((await recipeOf(viewer)).match(/src_srs: EPSG:32610/g).length, 3);
  });

  await t.test("a .prj counts whether it is dropped with its file or after it", async (t) => {
    const viewer = await empty(t);
    await viewer.drop({ "a.csv": town, "a.prj": utm(10) });
    await viewer.shows("UTM zone 10N");
    await viewer.drop({ "b.csv": town });
    await viewer.shows("b.csv");
    for (const zone of [11, 12]) {
      await viewer.drop({ "b.prj": utm(zone) });
      await viewer.shows(`UTM zone ${zone}N`);
    }
    await viewer.drop({ "c.prj": utm(10) });
    await viewer.alert("no points");
  });

  await t.test("a link of the first release is restored whole", async (t) => {
    const hooks = JSON.stringify([{ name: "grid", args: { inc: 4, classes: "2/9/11", output: "old.tif" } }]);
    const look = "colour=classification&ramp=grey&stretch=5&pointSize=2&lighting=0&exaggeration=3&hide=6";
    const camera = `camera=${WEST + 50},${SOUTH + 40},300,200,0,0&top=1`;
    const work = `${BOX}&make=terrain&hooks=${hooks}`;
    const viewer = await show(t, "town.laz", `${camera}&${look}&${work}`);
    await viewer.page.getByText("Nothing runs until you say so").waitFor();
    const [given, kept] = [`${camera}&${look}&${work}`, await viewer.copied("Copy a link to this view")];
    const view = new URLSearchParams(new URL(kept).hash.slice(1));
    for (const [name, value] of new URLSearchParams(given)) assert.equal(view.get(name), value, name);
    await viewer.run();
    assert.match(await viewer.page.innerText("#results"), /old\.tif[^]*20 × 15 cells/);
  });

  await t.test("soundings in degrees are asked for their CRS, in either order", async (t) => {
    const viewer = await empty(t);
    const rows = lattice(60, 60, (x, y) => [-124 + x / 1e4, 44 + y / 1e4, -20 - x / 2]);
    const orders = { "Longitude, latitude": [0, 1, 2], "Latitude, longitude": [1, 0, 2] };
    for (const [answer, order] of Object.entries(orders)) {
      const name = `${answer.slice(0, 3)}.xyz`;
      await viewer.drop({
        [name]: rows.map((row) => order.map((at) => row[at].toFixed(4)).join(" ")).join("\n"),
      });
      await viewer.shows(name);
      await follow(viewer, answer);
      await viewer.shows("WGS 84");
      await hasPoints(viewer);
      assert.match((await viewer.facts(".source")).x, /^-124\.0+ to -123\.99410*$/);
    }
  });

  await t.test("depths are asked which way they grow, those of one sign at once", async (t) => {
    const viewer = await show(t, "town.laz");
    const { page } = viewer;
    const seabed = (sign) =>
      csv(
        "x,y,Depth (m)",
        lattice(11, 11, (x, y) => [WEST + x, SOUTH + y, sign * (10 + x)]),
      );
    await viewer.drop({ "a.csv": seabed(1), "b.csv": seabed(-1), "c.csv": seabed(1) }, { shiftKey: true });
    await page.getByText("The depths of a.csv and c.csv").waitFor();
    await follow(viewer, "Down: deeper is positive");
    await page.getByText("The depths of b.csv").waitFor();
    await follow(viewer, "Up: deeper is negative");
    await page.getByText("Which way does z grow?").waitFor({ state: "detached" });
    for (const name of ["a.csv", "b.csv", "c.csv"])
      assert.equal((await viewer.facts(`.source:has([title="${name}"])`)).z, "-20.00 to -10.00");
    assert.deepEqual((await recipeOf(viewer)).match(/(?<=z_positive: )\w+/g), ["down", "up", "down"]);
  });

  await t.test("declining one question leaves the other, and is remembered", async (t) => {
    const viewer = await empty(t);
    const rows = lattice(11, 11, (x, y) => [x / 10, y / 10, 10 + x]);
    await viewer.drop({ "tank.csv": csv("x,y,depth", rows) });
    await follow(viewer, "Not degrees");
    await follow(viewer, "Down: deeper is positive");
    await viewer.linksTo("z_positive");
    assert.equal(await viewer.page.locator(".troubles .card").count(), 0);
  });

  await t.test(
    "notes of a missing CRS and a distant source go with the answer that mends them",
    async (t) => {
      const viewer = await empty(t);
      const { page } = viewer;
      await page.setViewportSize({ width: 375, height: 667 });
      // Notes must not go merely because their time is up.
      await page.evaluate(() => {
        const later = setTimeout;
        window.setTimeout = (act, delay, ...rest) => (delay >= 5000 ? 0 : later(act, delay, ...rest));
      });
      const rows = lattice(20, 20, (x, y) => [
        (45.1535 + y / 1e5).toFixed(5),
        (-123 + x / 1e5).toFixed(5),
        90,
      ]);
      await viewer.drop({ "deg.txt": rows.map((row) => row.join(" ")).join("\n") });
      await viewer.shows("deg.txt");
      await viewer.drop({ "town.laz": readFileSync(join(folder, "town.laz")) }, { shiftKey: true });
      for (const note of ["Some files have no CRS", "far from the rest"])
        await page.getByText(note).waitFor({ state: "attached" });
      await follow(viewer, "Latitude, longitude");
      await viewer.shows("WGS 84");
      assert.deepEqual(await page.locator(".notice").allTextContents(), []);
    },
  );

  await t.test("a run that lacks one file's CRS leads to that file's field", async (t) => {
    const viewer = await show(t, "town.laz");
    await viewer.drop({ "plain.csv": town }, { shiftKey: true });
    await viewer.shows("town.laz and 1 more");
    await viewer.press("Process");
    await viewer.page.click("#run");
    await viewer.page.getByRole("alert").locator(".remedy[title^=src_srs]").click();
    await viewer.page.locator(".import", { hasText: "plain.csv" }).locator("[name=src_srs]:focus").waitFor();
    await viewer.page.keyboard.type("EPSG:32610");
    await viewer.page.keyboard.press("Enter");
    await viewer.page.locator("#recipe", { hasText: "src_srs: EPSG:32610\nglobal" }).waitFor();
    await viewer.run();
  });
});

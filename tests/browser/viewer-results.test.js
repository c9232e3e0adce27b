// What the viewer offers is what the recipe on show makes.
import assert from "node:assert/strict";
import { test } from "node:test";

import { readRaster } from "swathe";

import { SOUTH, WEST, above, inCrs, startScenes, town } from "./scene-support.js";
import { isDrawn, runRecipe } from "./viewer-support.js";

/** The scene is 600 by 500 pixels, with 5 to the metre. */
const ABOVE = above([WEST + 50, SOUTH + 40], 5, 100);
const pixelOf = (east, north) => [300 + 5 * (east - 50), 250 - 5 * (north - 40)];
const BOX = `box=${WEST + 10},${WEST + 90},${SOUTH + 10},${SOUTH + 70}`;

/** Squares of 10 m, each given by its name and its middle. */
function squares(...named) {
  const features = named.map(([name, x, y]) => {
    const corners = [
      [-5, -5],
      [5, -5],
      [5, 5],
      [-5, 5],
      [-5, -5],
    ];
    const ring = corners.map(([east, north]) => [WEST + x + east, SOUTH + y + north]);
    return {
      type: "Feature",
      properties: { use: "any", Name: name },
      geometry: { type: "Polygon", coordinates: [ring] },
    };
  });
  return JSON.stringify({ type: "FeatureCollection", features });
}
const zones = { "zones.geojson": squares(["Hall", 50, 40], ["Yard", 18, 18]) };

test("the viewer's results", async (t) => {
  const { put, show } = await startScenes(t);
  put("town.laz", town, ...inCrs("EPSG:32610"));
  const processing = async (t, fragment = "") => {
    const viewer = await show(t, "town.laz", `${ABOVE}&${fragment}`);
    await viewer.press("Process");
    return [viewer, viewer.page];
  };
  const field = (page, name) => page.locator("#steps").getByLabel(name, { exact: true });

  await t.test("zones have their names, and the figures of the DEM on show or none", async (t) => {
    const [viewer, page] = await processing(t, BOX);
    const means = async (title) => {
      await page.locator(".drawer h2", { hasText: title }).waitFor();
      const rows = (await viewer.download("the table")).toString().trim().split("\n").slice(1);
      const written = rows.map((row) => row.split(",")).map(([label, , mean]) => [label, Number(mean)]);
      const shown = await page.locator(".drawer td:nth-child(-n+2)").allInnerTexts();
      assert.deepEqual(
        shown.map((text) => Number(text) || text),
        written.flat(),
      );
      return written.flat();
    };
    const hasNone = async () => {
      await page.getByText("has made no DEM yet").waitFor();
      assert.equal(await page.locator(".drawer td, [aria-label='Download the table']").count(), 0);
    };
    await viewer.press("Bare earth");
    await viewer.drop(zones);
    assert.deepEqual(await means("bare earth"), ["Hall", 100, "Yard", 100]);
    await viewer.press("Surface");
    await hasNone();
    await viewer.run();
    assert.deepEqual(await means("surface"), ["Hall", 124, "Yard", 100]);

    await page
      .locator("#run")
      .evaluate((button) => [button.click(), document.querySelector("#cancel").click()]);
    await hasNone();
    await viewer.press("Make it and measure");
    await means("surface");
    await viewer.press("Clear");
    await hasNone();
    await viewer.run();
    await viewer.drop({ "more.csv": town }, { shiftKey: true });
    await hasNone();
    await page.click("#run");
    await viewer.alert("no CRS");
    await hasNone();
  });

  await t.test("a download goes when its recipe changes, and returns with it", async (t) => {
    const [viewer, page] = await processing(t, BOX);
    await viewer.run();
    const made = await viewer.download("dem.tif");
    const changes = [
      [
        () => page.getByLabel("West").fill(`${WEST + 20}`),
        () => page.getByLabel("West").fill(`${WEST + 10}`),
      ],
      [() => viewer.make("Points"), () => viewer.press("Surface")],
      [() => field(page, "inc").fill("7"), () => viewer.press("Reset")],
      [
        () => page.selectOption("#hook", "drop-class").then(() => viewer.press("Add the hook")),
        () => viewer.press("Remove drop-class"),
      ],
      [
        () => viewer.drop({ "more.csv": town }, { shiftKey: true }),
        async () => {
          for (const name of ["Data", "Close more.csv", "Process"]) await viewer.press(name);
        },
      ],
    ];
    for (const [change, undo] of changes) {
      await change();
      await page.getByText("Out of date").waitFor();
      assert.equal(await page.locator(".download, .legend:has-text('DEM')").count(), 0);
      await undo();
      await page.locator(".legend", { hasText: "DEM" }).waitFor();
    }
    assert.ok(made.equals(await viewer.download("dem.tif")));
  });

  await t.test("typed edges replace the old ones, and crossed ones run nothing", async (t) => {
    const [viewer, page] = await processing(t, BOX);
    const edges = [WEST + 92, WEST + 98, SOUTH + 72, SOUTH + 78];
    await page.locator(".page .row > button", { hasText: "Polygon" }).focus();
    for (const edge of edges) {
      await page.keyboard.press("Tab");
      await page.keyboard.type(String(edge));
    }
    assert.ok((await page.textContent("#recipe")).includes(`region: "${edges.join("/")}"`));
    await viewer.run();
    assert.match(await page.innerText("#results"), /3 × 3 cells/);
    for (const [text, fault] of [
      [`${WEST + 99}`, "West must be less than East"],
      ["", "West needs a number"],
    ]) {
      await page.getByLabel("West").fill(text);
      await viewer.alert(fault);
      assert.ok(await page.isDisabled("#run"));
      assert.equal(await page.textContent("#recipe"), "");
      assert.equal(await page.locator(".download").count(), 0);
    }
    await viewer.press("Clear");
    assert.ok(await page.isEnabled("#run"));
  });

  await t.test("a box is typed with none drawn, and one half typed is cleared", async (t) => {
    const [viewer, page] = await processing(t);
    const west = page.getByLabel("West");
    for (const undo of [
      () => viewer.press("Clear"),
      () => west.fill(""),
      () => viewer.drop({ "next.csv": town }),
    ]) {
      await west.fill(String(WEST));
      await viewer.alert("East needs a number");
      assert.ok(await page.isDisabled("#run"));
      await undo();
      await page.waitForSelector("#run:enabled");
      assert.equal(await west.inputValue(), "");
    }
    const edges = [WEST + 10, WEST + 30, SOUTH + 10, SOUTH + 20];
    await page.locator(".page .row > button", { hasText: "Polygon" }).focus();
    for (const edge of edges) {
      await page.keyboard.press("Tab");
      await page.keyboard.type(String(edge));
    }
    await viewer.run();
    assert.ok((await page.textContent("#recipe")).includes(`region: "${edges.join("/")}"`));
    assert.match(await page.innerText("#results"), /10 × 5 cells/);
  });

  await t.test("the zones' CSV has a column of errors only if a zone fails", async (t) => {
    const [viewer, page] = await processing(t);
    const lines = async (title) => {
      await page.locator(".drawer h2", { hasText: `${title} on dem.tif` }).waitFor();
      return (await viewer.download("the table")).toString().trim().split("\n");
    };
    await viewer.drop(zones);
    const [header, hall] = await lines("zones.geojson");
    assert.match(header, /^label,source,.*,band_1_count$/);
    assert.match(hall, /^Hall,dem\.tif,124,/);

    const crossed = JSON.parse(zones["zones.geojson"]);
    const [ring] = crossed.features[1].geometry.coordinates;
    [ring[1], ring[2]] = [ring[2], ring[1]];
    await viewer.drop({ "crossed.geojson": JSON.stringify(crossed) });
    const [longer, sound, failed] = await lines("crossed.geojson");
    assert.deepEqual([longer, sound], [`${header},error`, `${hall},`]);
    assert.match(failed, /^Yard,dem\.tif,,.*cross/);
  });

  await t.test("a fill stays within the polygon", async (t) => {
    const corners = [WEST, SOUTH, WEST + 100, SOUTH, WEST, SOUTH + 50];
    const [viewer, page] = await processing(t, `make=terrain&polygon=${corners}`);
    const isWithin = async (name) => {
      await viewer.run();
      for await (const { size, bands } of readRaster(await viewer.download(name))) {
        assert.deepEqual(size, [50, 25]);
        bands[0].valid.forEach((isValid, at) => {
          const beyond = 2 * (at % 50) + 1 + 2 * (49 - 2 * Math.floor(at / 50)) - 100;
          // A cell that the edge cuts may have points of its own.
          if (beyond < 0 || beyond > 3) assert.equal(Boolean(isValid), beyond < 0, `${name}, cell ${at}`);
        });
      }
    };
    await isWithin("dem.tif");
    await field(page, "fill").fill("");
    await page.selectOption("#hook", "raster_fill");
    await viewer.press("Add the hook");
    await isWithin("dem_filled.tif");
  });

  await t.test(
    "a stray point leaves the cells' size, and too large a grid leads to the box tool",
    async (t) => {
      put("stray.csv", `${town}\n0,0,0,1`);
      const viewer = await show(t, "stray.csv", ABOVE);
      const { page } = viewer;
      await viewer.press("Process");
      assert.equal(await field(page, "inc").inputValue(), "2");
      await page.click("#run");
      await page.getByRole("alert").getByRole("button", { name: "Take a smaller area" }).click();
      await viewer.clickAt(pixelOf(20, 20), pixelOf(60, 50));
      await viewer.run();
      assert.match(await page.innerText("#results"), /20 × 15 cells/);
    },
  );

  await t.test("a hook takes a file, and the points outside its DEM stay in view", async (t) => {
    const [viewer, page] = await processing(t);
    await page.selectOption("#hook", "vector_crop");
    await viewer.press("Add the hook");
    const [chooser] = await Promise.all([
      page.waitForEvent("filechooser"),
      viewer.press("Choose a file for vector"),
    ]);
    await chooser.setFiles({
      name: "zones.geojson",
      mimeType: "text/plain",
      buffer: Buffer.from(zones["zones.geojson"]),
    });
    await viewer.run();
    const outputs = await runRecipe(t, await page.textContent("#recipe"), zones);
    assert.ok((await viewer.download("dem.tif")).equals(outputs("dem.tif")));
    await page.locator(".legend", { hasText: "DEM" }).waitFor();
    const { at } = await viewer.picture();
    // Beyond the DEM's extent, among its empty cells, and on it.
    for (const place of [
      [90, 70],
      [45, 18],
      [50, 40],
    ])
      assert.ok(isDrawn(at(...pixelOf(...place))), `${place}`);
  });

  await t.test(
    "a run's error has its remedy, and goes once it is mended; a double click runs once",
    async (t) => {
      const [viewer, page] = await processing(t);
      await page.locator("#steps summary").click();
      await field(page, "classes").fill("9");
      await page.click("#run");
      await page.getByRole("alert").getByRole("button", { name: "Take every class" }).click();
      assert.equal(await field(page, "classes").inputValue(), "all");
      assert.equal(await page.getByRole("alert").count(), 0);
      await page.dblclick("#run");
      await page.waitForSelector(".download");
      assert.equal(await page.getByRole("alert").count(), 0);
      await viewer.idle();
    },
  );
});

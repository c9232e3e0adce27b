// What the viewer's tools say, against arithmetic and PROJ's geod.
import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { native, survey } from "../node/support.js";
import {
  SOUTH,
  WEST,
  above,
  csv,
  inCrs,
  lattice,
  measure,
  pickAt,
  startScenes,
  town,
} from "./scene-support.js";

const OVER_TOWN = above([WEST + 50, SOUTH + 40], 5);
const isRoof = ([red, green, blue]) => red === 0xee && green === 0x6a && blue === 0x55;

test("the viewer's numbers", async (t) => {
  const { folder, put, show } = await startScenes(t);
  put("town.csv", town);
  const says = (viewer, text) =>
    viewer.page.locator(".drawer [role=status]").getByText(text, { exact: true }).waitFor();

  await t.test("a click on a roof takes the roof, and not the ground behind it", async (t) => {
    for (const distance of [110, 220]) {
      const camera = `camera=${WEST + 50},${SOUTH + 40},124,${distance},20,50`;
      const viewer = await show(t, "town.csv", `colour=classification&lighting=0&${camera}`);
      const { at } = await viewer.picture();
      const step = 2200 / distance;
      const pixels = lattice(5, 3, (x, y) => [300 + (x - 2) * (2 * step + 1), 250 + (y - 1) * (step + 3)]);
      const onRoof = pixels.filter((pixel) => isRoof(at(...pixel)));
      assert.ok(onRoof.length >= 12, `${onRoof.length}`);
      for (const pixel of onRoof) assert.equal((await pickAt(viewer, pixel)).z, "124.00", `${pixel}`);
      assert.equal((await measure(viewer, onRoof[0], onRoof.at(-1))).Rise, "0.00");
    }
  });

  await t.test("a profile follows the DEM, the files and its own failure", async (t) => {
    const viewer = await show(t, "town.csv", OVER_TOWN);
    const { page } = viewer;
    const middle = async () => {
      await page.locator(".plot canvas").hover();
      return page.locator(".reading").innerText();
    };
    await viewer.press("Profile");
    await viewer.clickAt([100, 250], [500, 250]);
    await page.getByLabel("Width").fill("1");
    await page.keyboard.press("Enter");
    await says(viewer, "81 points");
    assert.match(await middle(), /^Top 124\.00 at 3\d\.\d+$/);

    const wire = csv(
      "x,y,z",
      lattice(11, 1, (x) => [WEST + 44.5 + x, SOUTH + 40, 150]),
    );
    await viewer.drop({ "wire.csv": wire }, { shiftKey: true });
    await says(viewer, "92 points");
    await viewer.press("Data");
    await viewer.press("Close wire.csv");
    await says(viewer, "81 points");

    renameSync(join(folder, "town.csv"), join(folder, "away.csv"));
    await page.getByLabel("Width").fill("3");
    await page.keyboard.press("Enter");
    await page.locator(".drawer").getByRole("alert").getByText("town.csv").waitFor();
    assert.doesNotMatch(await page.locator(".drawer header").innerText(), /points/);
    renameSync(join(folder, "away.csv"), join(folder, "town.csv"));
    await viewer.press("Read them again");
    await says(viewer, "243 points");

    await viewer.press("Process");
    await viewer.press("Bare earth");
    await page.click("#run");
    await says(viewer, "DEM");
    assert.match(await middle(), /^DEM 100\.00 at/);
    await page.getByRole("group", { name: "Show" }).getByText("Points").click();
    await says(viewer, "243 points");
  });

  await t.test("a measurement goes with the file that it was made on", async (t) => {
    put(
      "mast.csv",
      csv("x,y,z", [
        [WEST, SOUTH, 1],
        [WEST + 1, SOUTH + 1, 1],
      ]),
    );
    const viewer = await show(t, ["town.csv", "mast.csv"], OVER_TOWN);
    await viewer.scene.press("Escape");
    assert.equal((await measure(viewer, [100, 250], [300, 250])).Rise, "24.00");
    await viewer.press("Data");
    await viewer.press("Close town.csv");
    await viewer.page.locator(".readout").waitFor({ state: "hidden" });
  });

  await t.test("lengths are on the ground, in the CRS's own unit", async (t) => {
    const ramp = (west, south) =>
      csv(
        "x,y,z",
        lattice(101, 81, (x, y) => [west + x, south + y, x / 2]),
      );
    put("mercator.laz", ramp(-50, 8_399_698), ...inCrs("EPSG:3857"));
    let viewer = await show(t, "mercator.laz", above([0, 8_399_738], 5));
    assert.deepEqual(await measure(viewer, [100, 250], [350, 250]), {
      ...{ Length: "35.40 m", Horizontal: "25.06 m", "On the map": "50.00 m" },
      ...{ Rise: "25.00 m", Slope: "44.9°" },
    });
    const bar = viewer.page.locator(".scale");
    const [metres, { width }] = [parseFloat(await bar.innerText()), await bar.boundingBox()];
    assert.ok(Math.abs(metres / width - 25.06 / 250) < 1e-3, `${metres} m in ${width} px`);
    await viewer.press("Profile");
    await viewer.clickAt([100, 200], [350, 200]);
    await viewer.page.getByText("Profile of 25.1 m").waitFor();
    await viewer.press("Close the profile");
    await viewer.press("Box");
    await viewer.clickAt([100, 200], [350, 325]);
    await viewer.page.getByText(/A box of 25\.\d m × 12\.\d m/).waitFor();

    // Its origin is at 283,800 by 214,500, where the map is true to scale.
    put("clarke.laz", ramp(283_750, 214_460), "convert", "--reader-args", "src_srs=EPSG:2314,z_unit=m");
    viewer = await show(t, "clarke.laz", above([283_800, 214_500], 5));
    const { Horizontal, Rise, Slope } = await measure(viewer, [100, 250], [350, 250]);
    assert.deepEqual([Horizontal, Rise, Slope], ["50.00 Clarke's foot", "25.00 m", "58.6°"]);

    put(
      "ocean.csv",
      csv(
        "lon,lat,z",
        lattice(2, 2, (x, y) => [80 * x - 20, 40 * y + 10, 0]),
      ),
    );
    viewer = await show(t, "ocean.csv", above([20, 30], 5e-5));
    // At 30° a degree is 96,486 m from west to east, and 110,852 m from south to north.
    const [across, up] = [40 * 96_486 * 5e-5, 20 * 110_852 * 5e-5];
    const { Length } = await measure(viewer, [300 - across, 250 + up], [300 + across, 250 - up]);
    assert.equal(Length, "8449.090 km");
  });

  await t.test("a picked point has the digits and the unit of its file", async (t) => {
    const fine = csv(
      "x,y,z",
      lattice(3, 3, (x, y) => [1000.1234 + 20 * x, 2000.5678 + 20 * y, 7.0001]),
    );
    put("fine.laz", fine, ...inCrs("EPSG:32610"));
    let { x, y, z } = await pickAt(await show(t, "fine.laz", above([1020, 2020], 5)), [300, 250]);
    assert.deepEqual([x, y, z], ["1020.1234", "2020.5678", "7.0001 m"]);

    put(
      "tiny.csv",
      csv(
        "x,y,z,flux",
        lattice(3, 3, (x, y) => [20 * x, 20 * y, 3.25e-8, 1.5e-9]),
      ),
    );
    const tiny = await pickAt(await show(t, "tiny.csv", above([20, 20], 5)), [300, 250]);
    assert.deepEqual([tiny.z, tiny.flux], ["3.25e-8", "1.5e-9"]);

    // A grid in kilometres declares no unit of height, beside soundings in metres.
    const kilometres = "+proj=utm +zone=10 +datum=WGS84 +units=km";
    put(
      "shelf.laz",
      csv(
        "x,y,z",
        lattice(2, 2, (x, y) => [500 + 40 * x, 5000 + 40 * y, -1]),
      ),
      ...inCrs(kilometres),
    );
    put(
      "deep.tif",
      csv("x,y,z", [[520_000.5, 5_020_000.5, -2024.3]]),
      "grid",
      "--inc",
      1,
      "--reader-args",
      "src_srs=EPSG:32610",
    );
    const viewer = await show(t, ["shelf.laz", "deep.tif"], above([520, 5020], 5));
    ({ z } = await pickAt(viewer, [300, 250]));
    assert.equal(z, "-2024.30 m");
  });

  await t.test("the classes' shares are called estimates until every point is counted", async (t) => {
    const path = join(folder, "survey.copc.laz");
    native("swathe", "convert", survey(folder, 400, 400), "-q", "-o", path);
    const { classes, count } = JSON.parse(native("swathe", "info", path, "--scan", "--json"));
    const viewer = await show(t, "survey.copc.laz");
    const shares = () => viewer.page.locator(".class .figure").allInnerTexts();
    const want = Object.values(classes).map((own) =>
      own < count / 1000 ? "<0.1%" : `${((100 * own) / count).toFixed(1)}%`,
    );
    await viewer.page.getByText("These are estimates").waitFor({ state: "hidden" });
    assert.deepEqual(await shares(), want);

    await viewer.page.selectOption("#budget", "250000");
    await viewer.idle();
    await viewer.page.getByText("These are estimates").waitFor();
    assert.ok((await shares()).every((text) => /^[≈<]/.test(text)));
    await viewer.press("Data");
    await viewer.press("Count every point by class");
    await viewer.idle();
    await viewer.press("View");
    assert.deepEqual(await shares(), want);
    assert.ok(await viewer.page.getByText("These are estimates").isHidden());
  });
});

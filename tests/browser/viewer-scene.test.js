// What the viewer puts in view, and how it explains the colours.
import assert from "node:assert/strict";
import { test } from "node:test";

import { SOUTH, WEST, above, csv, lattice, measure, pickAt, startScenes, town } from "./scene-support.js";
import { isDrawn } from "./viewer-support.js";

const filled = async (viewer) => (await viewer.picture()).share(isDrawn);

test("the viewer's scene", async (t) => {
  const { put, show } = await startScenes(t);
  put("town.csv", town);

  await t.test("longitudes from 0 to 360 meet those within 180", async (t) => {
    const patch = (west, z) =>
      csv(
        "lon,lat,z",
        lattice(11, 11, (x, y) => [(west + x / 1e4).toFixed(4), y / 1e4, z]),
      );
    put("east.csv", patch(236, 1));
    put("west.csv", patch(-123.999, 2));
    put("before.csv", patch(179.999, 1));
    put("after.csv", patch(-180, 2));
    put("across.csv", patch(179.999, 1) + patch(-180, 2).replace("lon,lat,z", ""));
    put("greenwich.csv", patch(359.999, 1) + patch(0, 2).replace("lon,lat,z", ""));
    const pairs = [
      [["across.csv"], 180, "-179.9995"],
      [["greenwich.csv"], 0, "0.0005"],
      [["east.csv", "west.csv"], 236.001, "-123.9985"],
      [["west.csv", "east.csv"], -123.999, "-123.9985"],
      [["before.csv", "after.csv"], 180, "-179.9995"],
    ];
    for (const [names, seam, x] of pairs) {
      const viewer = await show(t, names, above([seam, 0.0005], 2));
      // 0.0005° along the equator is 55.66 m.
      const [left, right] = [
        [300 - 111, 250],
        [300 + 111, 250],
      ];
      assert.equal((await pickAt(viewer, right)).x, x);
      assert.equal((await measure(viewer, left, right)).Horizontal, "111.32 m");
      await viewer.press("Profile");
      await viewer.clickAt([300 - 223, 250], [300 + 223, 250]);
      await viewer.page.getByLabel("Width").fill("5");
      await viewer.page.keyboard.press("Enter");
      await viewer.page.locator(".drawer", { hasText: /2[0-2] points/ }).waitFor();
    }
  });

  await t.test("a stray point leaves the view, and the points' places, as they were", async (t) => {
    const alone = await filled(await show(t, "town.csv"));
    const strays = {
      first: town.replace("\n", "\n0,0,0,1\n"),
      around: `${town}\n9e6,9e6,5e3,1\n-4e5,5e6,0,1`,
    };
    for (const [name, text] of Object.entries(strays)) {
      put(`${name}.csv`, text);
      const share = await filled(await show(t, `${name}.csv`));
      assert.ok(alone > 0.15 && Math.abs(share / alone - 1) < 0.05, `${name}: ${share} for ${alone}`);
    }
    const viewer = await show(t, "first.csv", above([WEST + 50, SOUTH + 40], 5));
    assert.equal((await measure(viewer, [100, 250], [115, 230])).Horizontal, "5.00");
  });

  await t.test("a distant source is told of, and can be zoomed to", async (t) => {
    put(
      "islet.csv",
      csv(
        "x,y,z",
        lattice(41, 41, (x, y) => [WEST + 9e4 + x, SOUTH + y, 3]),
      ),
    );
    const listen = (page) =>
      page.addInitScript(() => {
        const look = () => (window.wasTold ||= /islet.csv lies far/.test(document.body?.textContent));
        new MutationObserver(look).observe(document, { childList: true, subtree: true });
      });
    const viewer = await show(t, ["town.csv", "islet.csv"], "", { prepare: listen });
    assert.ok(await viewer.page.evaluate(() => window.wasTold));
    await viewer.press("Data");
    const views = {
      "Fit the data": "town.csv",
      "Zoom to islet.csv": "islet.csv",
      "Zoom to town.csv": "town.csv",
    };
    for (const [control, name] of Object.entries(views)) {
      await viewer.press(control);
      assert.ok((await filled(viewer)) > 0.15, control);
      assert.equal((await pickAt(viewer, [300, 310])).File, name);
    }
  });

  await t.test(
    "legends name every class and keep their labels apart, and grey stays with intensity",
    async (t) => {
      const rows = lattice(30, 30, (x, y) => [
        WEST + x,
        SOUTH + y,
        x,
        x,
        9 * y,
        1.3e9 + 0.001 * y,
        1e30 * (x + 1),
        1e-9 * (y + 1),
      ]);
      put("many.csv", csv("x,y,z,classification,intensity,time,huge,tiny", rows));
      const viewer = await show(t, "many.csv");
      const { page } = viewer;
      await viewer.press("Class");
      assert.equal(await page.locator(".legend .key").count(), 30);
      await page.locator(".legend .key").last().scrollIntoViewIfNeeded();

      for (const column of ["time", "huge", "tiny"]) {
        await page.selectOption("#attribute", column);
        await page.locator(".legend h2", { hasText: column }).waitFor();
        await viewer.idle();
        for (const width of [932, 360]) {
          await page.setViewportSize({ width, height: 500 });
          const fault = await page.locator(".legend").evaluate((legend) => {
            const labels = [...legend.querySelectorAll(".ticks span")].filter(
              (label) => label.offsetWidth > 0,
            );
            if (labels.length < 2 || labels[0].textContent === labels[1].textContent) return "too few";
            return [legend, ...labels].find((each) => each.scrollWidth > each.clientWidth)?.textContent;
          });
          assert.equal(fault, undefined, `${column} at ${width}`);
        }
        await page.setViewportSize({ width: 932, height: 500 });
      }

      const ramp = () =>
        page.getByRole("group", { name: "Ramp" }).locator("[aria-pressed=true] .ramp").getAttribute("title");
      await viewer.press("Intensity");
      assert.equal(await ramp(), "grey");
      await viewer.drop({ "next.csv": town });
      await viewer.shows("next.csv");
      assert.equal(await ramp(), "terrain");
    },
  );
});

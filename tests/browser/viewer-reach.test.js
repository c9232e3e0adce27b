// The viewer with no mouse: by the keyboard alone, and by touch on a phone.
import assert from "node:assert/strict";
import { test } from "node:test";

import { SOUTH, WEST, above, startScenes, town } from "./scene-support.js";
import { launch } from "./support.js";

/** Runs in the page. The controls that cover one another, or that stick out of the scene. */
function collisions() {
  const parts = ".tools > *, .readout, .legend, .scale, .views .segments, .status";
  const shown = [...document.querySelectorAll(parts)].filter(
    (part) => part.offsetWidth * part.offsetHeight > 0,
  );
  const stage = document.querySelector(".stage").getBoundingClientRect();
  return shown.flatMap((part, at) => {
    const a = part.getBoundingClientRect();
    const covers = (b) =>
      a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
    const isOut =
      a.left < stage.left || a.right > stage.right || a.top < stage.top || a.bottom > stage.bottom;
    const other = shown.slice(at + 1).find((each) => covers(each.getBoundingClientRect()));
    return isOut || other ? [`${part.className} and ${other?.className ?? "the edge"}`] : [];
  });
}

test("the viewer without a mouse", async (t) => {
  const { put, show } = await startScenes(t);
  put("town.csv", town);

  await t.test("measures, and draws and reads a profile, by keyboard", async (t) => {
    const viewer = await show(t, "town.csv", above([WEST + 50, SOUTH + 40], 4.8));
    const { page } = viewer;
    const type = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement);
    const tabTo = async (locator) => {
      for (let tabs = 0; !(await hasFocus(locator)); tabs++) {
        assert.ok(tabs < 40, String(locator));
        await type("Tab");
      }
    };
    const named = (name) => page.getByRole("button", { name, exact: true }).first();

    await tabTo(named("Measure"));
    await type("Enter");
    assert.ok(await hasFocus(viewer.scene));
    // Each arrow moves 24 pixels, which are 5 m.
    await type("Enter", ...Array(6).fill("ArrowRight"), "Enter");
    await page.locator(".readout", { hasText: "Slope" }).waitFor();
    const { Horizontal, Rise } = await viewer.facts(".readout");
    assert.deepEqual([Horizontal, Rise], ["30.00", "-24.00"]);
    await tabTo(page.locator(".readout button"));
    await type("Enter");
    assert.ok((await hasFocus(viewer.scene)) && (await page.locator(".readout").isHidden()));

    await tabTo(named("Profile"));
    await type("Space", "Enter", ...Array(6).fill("ArrowLeft"), "Enter");
    await page.locator(".drawer", { hasText: /\d points/ }).waitFor();
    const chart = page.getByRole("slider", { name: "Heights along the line" });
    await tabTo(chart);
    const readings = [];
    for (const key of ["Home", "ArrowRight", "PageUp", "End"]) {
      await type(key);
      readings.push(await chart.getAttribute("aria-valuetext"));
    }
    assert.deepEqual(readings, [
      "Top 100.00 at 0.00",
      "Top 100.00 at 1.00",
      "Top 124.00 at 11.00",
      "Top 124.00 at 30.00",
    ]);
    await tabTo(named("Close the profile"));
    await type("Enter");
    assert.ok(await hasFocus(viewer.scene));

    await type("5", "Enter", "ArrowRight", "Enter", "ArrowUp", "Enter", "Enter");
    await page.getByText("A polygon of 3 corners").waitFor();
  });

  const phone = await launch(t, { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true });

  await t.test("pans, pinches, reads a profile and makes a DEM by touch", async (t) => {
    const viewer = await show(t, "town.csv", above([WEST + 50, SOUTH + 40], 3), { within: phone });
    const { page } = viewer;
    const tap = (name) => page.getByRole("button", { name, exact: true }).first().tap();
    const tapAt = async (...offsets) => {
      for (const [east, south] of offsets) {
        const { width, height } = await viewer.scene.boundingBox();
        await viewer.scene.tap({ position: { x: width / 2 + east, y: height / 2 + south } });
      }
    };
    const touches = await phone.newCDPSession(page);
    /** Each finger goes from one offset from the scene's centre to another. */
    const slide = async (...fingers) => {
      const { x, y, width, height } = await viewer.scene.boundingBox();
      const send = (type, end) => {
        const at = (finger, id) => ({
          id,
          x: x + width / 2 + finger[end][0],
          y: y + height / 2 + finger[end][1],
        });
        return touches.send("Input.dispatchTouchEvent", {
          type,
          touchPoints: type === "touchEnd" ? [] : fingers.map(at),
        });
      };
      await send("touchStart", 0);
      await send("touchMove", 1);
      // A finger that lifts while moving starts a fling, and the browser spends the next tap on stopping it.
      await page.waitForTimeout(200);
      await send("touchMove", 1);
      await send("touchEnd");
    };
    const eastAt = async (offset) => {
      await tapAt([offset, 0]);
      await page.locator(".readout", { hasText: "File" }).waitFor();
      const { x } = await viewer.facts(".readout");
      await page.locator(".readout button").tap();
      return x - WEST;
    };
    const assertRoomy = async (least) => {
      // A new size is taken in with the next frame, and may start a read whose card comes and goes.
      await page.evaluate(
        () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
      );
      await viewer.idle();
      assert.ok((await viewer.scene.boundingBox()).height >= least);
      assert.deepEqual(await page.evaluate(collisions), []);
    };

    const span = (await eastAt(60)) - (await eastAt(0));
    await slide([
      [0, 0],
      [-60, 0],
    ]);
    assert.ok(span > 10 && Math.abs((await eastAt(0)) - 50 - span) <= 1);
    await slide(
      [
        [-30, 0],
        [-60, 0],
      ],
      [
        [30, 0],
        [60, 0],
      ],
    );
    assert.ok(Math.abs((await eastAt(60)) - (await eastAt(0)) - span / 2) <= 1.5);
    await tap("Fit the data");

    await tap("Profile");
    await tapAt([-120, 0], [120, 0]);
    await page.locator(".drawer", { hasText: /\d points/ }).waitFor();
    await page.locator(".plot canvas").tap();
    assert.match(await page.locator(".reading").innerText(), /^Top 124\.00 at/);
    await assertRoomy(250);

    await tap("Box");
    await slide([
      [-70, -50],
      [70, 30],
    ]);
    await page.getByText("A box of").waitFor();
    await viewer.forms();
    await assertRoomy(250);
    await page.locator("#run").tap();
    await page.locator(".legend", { hasText: "DEM" }).waitFor();
    await viewer.idle();
    await assertRoomy(250);
    const [saved] = await Promise.all([page.waitForEvent("download"), tap("Download dem.tif")]);
    assert.equal(saved.suggestedFilename(), "dem.tif");

    await tapAt([0, 0]);
    await page.locator(".readout", { hasText: "DEM" }).waitFor();
    await viewer.drop({ "bad.laz": "LASF" });
    await page.getByRole("alert").getByText("bad.laz").first().waitFor();
    for (const [width, height] of [
      [375, 667],
      [320, 568],
      [667, 375],
      [844, 390],
      [768, 1024],
      [1210, 800],
      [1400, 800],
    ]) {
      await page.setViewportSize({ width, height });
      await t.test(`at ${width} by ${height}`, () => assertRoomy(200));
    }
  });
});

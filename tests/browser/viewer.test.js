import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { corpus, example, native, needsCorpus, root, scratch, survey } from "../node/support.js";
import { Viewer, isDrawn, shell, startViewer } from "./viewer-support.js";

const tile = readFileSync(example);

/** A point every metre on 100 by 80 m, far from the origin. It rises 1 in 4 eastwards, and its east half is water. */
const [WEST, SOUTH] = [9_000_000, 7_000_000];
const slope = ["x,y,z,classification,depth"]
  .concat(
    Array.from({ length: 101 * 81 }, (_, at) => {
      const [x, y] = [at % 101, Math.floor(at / 101)];
      return [WEST + x, SOUTH + y, x / 4, x < 50 ? 2 : 9, 1e9 + y].join();
    }),
  )
  .join("\n");

/** From above, with the slope's middle at the scene's and 5 pixels to the metre. */
const ABOVE = `top=1&lighting=0&camera=${WEST + 50},${SOUTH + 40},0,${50 / Math.tan(Math.PI / 10)},0,0`;
const pixelOf = (east, north) => [300 + 5 * (east - 50), 250 - 5 * (north - 40)];

test("the viewer", async (t) => {
  const { folder, server, context, url } = await startViewer(t);
  writeFileSync(join(folder, "slope.csv"), slope);
  writeFileSync(join(folder, "tile.laz"), tile);
  /** A link to a local file opens nothing, which spares drawing the sample. */
  const empty = (t, prepare) => Viewer.open(t, context, `${url}#file=none`, prepare);
  const linked = async (t, name, fragment = "") => {
    const viewer = await Viewer.open(t, context, `${url}?url=${server.url}/${name}#v=1&${fragment}`);
    await viewer.shows(name);
    return viewer;
  };

  await t.test("opens on the sample, in colour, and fits a narrow screen", async (t) => {
    const viewer = await Viewer.open(t, context, url, (page) =>
      page.setViewportSize({ width: 360, height: 520 }),
    );
    await viewer.shows("valley.laz");
    const { share } = await viewer.picture();
    assert.ok(share(([red, green, blue]) => green > red + 20 && green > blue + 20) > 0.03, "woods");
    assert.ok(share(([red, , blue]) => blue > red + 70) > 0.003, "water");
    assert.equal(await viewer.page.evaluate(() => performance.getEntriesByName("first-points").length), 1);
    await viewer.press("Process");
    await viewer.forms();
    await viewer.page.locator("#run").scrollIntoViewIfNeeded();
    for (const control of await viewer.page.locator("button:visible, input:visible, select:visible").all()) {
      const { x, width } = await control.boundingBox();
      assert.ok(x >= 0 && x + width <= 360, await control.innerText());
    }
  });

  await t.test("draws, colours, picks and measures what arithmetic says", async (t) => {
    const viewer = await linked(t, "slope.csv", `${ABOVE}&ramp=grey&stretch=0`);
    const grey = (share) => 0x22 + share * (0xff - 0x22);
    let { at } = await viewer.picture();
    for (const east of [10, 50, 90])
      assert.ok(Math.abs(at(...pixelOf(east, 40))[0] - grey(east / 100)) < 6, `${east}`);
    for (const outside of [pixelOf(-3, 40), pixelOf(103, 40), pixelOf(50, 83)])
      assert.ok(!isDrawn(at(...outside)));
    assert.deepEqual(await viewer.page.locator(".legend .ticks span").allInnerTexts(), ["0", "13", "25"]);

    await viewer.page.selectOption("#attribute", "depth");
    ({ at } = await viewer.picture());
    for (const north of [8, 72])
      assert.ok(Math.abs(at(...pixelOf(30, north))[0] - grey(north / 80)) < 6, `${north}`);

    await viewer.press("Class");
    await viewer.page.locator(".classes").getByLabel("Ground").uncheck();
    ({ at } = await viewer.picture());
    assert.deepEqual(
      [at(...pixelOf(20, 40)), at(...pixelOf(80, 40))],
      [
        [0, 0, 0],
        [0x45, 0x9b, 0xe8],
      ],
    );
    await viewer.press("Show all");

    await viewer.clickAt(pixelOf(20, 30));
    await viewer.page.locator(".readout", { hasText: "File" }).waitFor();
    assert.deepEqual(await viewer.facts(".readout"), {
      ...{ x: "9000020.00", y: "7000030.00", z: "5.00" },
      ...{ classification: "2 · Ground", depth: "1000000030", File: "slope.csv" },
    });
    await viewer.press("Measure");
    await viewer.clickAt(pixelOf(10, 20), pixelOf(50, 50));
    await viewer.page.locator(".readout", { hasText: "Slope" }).waitFor();
    assert.deepEqual(await viewer.facts(".readout"), {
      Length: "50.99",
      Horizontal: "50.00",
      Rise: "10.00",
      Slope: "11.3°",
    });

    await viewer.press("Profile");
    await viewer.clickAt(pixelOf(10, 40), pixelOf(90, 40));
    await viewer.page.getByLabel("Width").fill("3");
    await viewer.page.keyboard.press("Enter");
    await viewer.page.locator(".drawer", { hasText: `${81 * 3} points` }).waitFor();
  });

  await t.test("clips and grids a dropped file as the command does with the copied recipe", async (t) => {
    const viewer = await empty(t);
    const { page } = viewer;
    const own = scratch(t);
    writeFileSync(join(own, "tile.laz"), tile);
    /** Runs it in the page, and then by each way that it can be copied. */
    const agrees = async (output) => {
      await page.click("#run");
      const made = await viewer.download(output);
      const ways = {
        Recipe: "swathe run copied",
        Command: "sh copied",
        JavaScript: "node --input-type=module < copied",
      };
      for (const [way, command] of Object.entries(ways)) {
        await viewer.press(way);
        const text = (await viewer.copied("Copy")).replace(
          '"swathe"',
          JSON.stringify(join(root, "pkg/dist/node.js")),
        );
        const name = way === "Recipe" ? "copied.yaml" : "copied";
        writeFileSync(join(own, name), text);
        rmSync(join(own, output), { force: true });
        assert.ok(made.equals(shell(own, command.replace("copied", name), output)), `${output} by\n${text}`);
      }
      return JSON.parse(native("swathe", "info", "--json", join(own, output)));
    };
    await viewer.drop({ "tile.laz": tile });
    await viewer.shows("tile.laz");
    assert.ok((await viewer.picture()).share(isDrawn) > 0.15);

    await viewer.press("Polygon");
    await viewer.clickAt([150, 150], [450, 180], [300, 380], [150, 150]);
    await viewer.press("Points");
    await page.selectOption("#hook", "range-z");
    await viewer.press("Add the hook");
    await page.getByLabel("min_z").fill("100");
    const clip = await agrees("clip.laz");
    assert.ok(clip.count > 5000 && clip.count < 20_000 && clip.bounds[4] >= 100, JSON.stringify(clip));

    await viewer.press("Box");
    const { x, y } = await viewer.scene.boundingBox();
    await page.mouse.move(x + 200, y + 150);
    await page.mouse.down();
    await page.mouse.move(x + 420, y + 330, { steps: 2 });
    await page.mouse.up();
    await viewer.press("Bare earth");
    await page.getByLabel("inc", { exact: true }).fill("1");
    const edges = await page
      .locator(".edges input")
      .evaluateAll((inputs) => inputs.map((input) => input.valueAsNumber));
    const { extent } = await agrees("dem.tif");
    extent.forEach((edge, at) => assert.ok(Math.abs(edge - edges[at]) <= 0.5, `${extent} for ${edges}`));
    await page.locator(".legend", { hasText: "DEM" }).waitFor();
    const shaded = await viewer.picture();
    await page.getByRole("group", { name: "Show" }).getByText("Points").click();
    assert.ok(isDrawn(shaded.at(310, 240)));
    assert.notDeepEqual(shaded.at(310, 240), (await viewer.picture()).at(310, 240));
  });

  await t.test("measures zones, and makes the DEM for them", async (t) => {
    const viewer = await empty(t);
    const own = scratch(t);
    const ring = [
      [-123.0745, 44.046],
      [-123.0735, 44.046],
      [-123.0735, 44.0466],
      [-123.0745, 44.046],
    ];
    const features = [
      {
        type: "Feature",
        id: "<b>yard</b>",
        properties: {},
        geometry: { type: "Polygon", coordinates: [ring] },
      },
    ];
    const zones = JSON.stringify({ type: "FeatureCollection", features });
    await viewer.drop({ "tile.laz": tile, "zones.geojson": zones });
    const table = await viewer.download("the table");
    writeFileSync(join(own, "zones.geojson"), zones);
    const hooks =
      "--hook grid:inc=2,output=dem.tif --hook zonal:aois=zones.geojson,stats=mean/min/max/std/median/count";
    const want = shell(own, `swathe run ${example} ${hooks}`, "zonal.csv").toString();
    assert.equal(table.toString(), want);
    const [label, , mean] = want.split("\n")[1].split(",");
    assert.deepEqual((await viewer.page.locator("td").allInnerTexts()).slice(0, 2), [
      label,
      Number(mean).toFixed(2),
    ]);
    assert.ok(
      (await viewer.picture()).share((colour) => colour.every((level) => level > 235)) > 0,
      "an outline",
    );
  });

  await t.test("keeps hostile names as text, on the page and in a command", async (t) => {
    const viewer = await empty(t);
    const own = scratch(t);
    const [name, column] = [
      "-<img src=x onerror=alert(1)> '$(touch owned)' `touch owned`: [a].csv",
      "<svg/onload=alert(1)>",
    ];
    const text = slope.replace("depth", column);
    await viewer.drop({ [name]: text, "<h1>bad.laz": "LASF" });
    await viewer.shows(name);
    await viewer.page.getByRole("alert").getByText("<h1>bad.laz").waitFor();
    assert.ok((await viewer.page.locator("#attribute option").allTextContents()).includes(column));
    assert.equal(await viewer.page.locator("img[src=x], [onload], h1:not(.top h1)").count(), 0);
    await viewer.press("Process");
    await viewer.page.click("#run");
    const made = await viewer.download("dem.tif");
    await viewer.press("Command");
    writeFileSync(join(own, name), text);
    assert.ok(made.equals(shell(own, await viewer.copied("Copy"), "dem.tif")));
    assert.ok(!existsSync(join(own, "owned")));
  });

  await t.test("runs no recipe of a link until it is asked to", async (t) => {
    const hooks = [
      { name: "vector_crop", args: { vector: `${server.url}/bait.geojson` } },
      { name: "write", args: { output: "a.csv" } },
    ];
    const viewer = await linked(t, "slope.csv", `hooks=${encodeURIComponent(JSON.stringify(hooks))}`);
    const isBaited = () => server.requests.some((request) => request.url.includes("bait"));
    await viewer.page.getByText("Nothing runs until you say so").waitFor();
    assert.equal(await viewer.page.getByLabel("vector", { exact: true }).inputValue(), hooks[0].args.vector);
    // Zones would start a run, but never of these hooks.
    await viewer.drop({ "zones.geojson": "{" });
    await viewer.page.getByText("has made no DEM yet").waitFor();
    await viewer.idle();
    assert.ok(!isBaited());
    await viewer.press("Run the link’s recipe");
    await viewer.page.getByRole("alert").getByText("bait.geojson").waitFor();
  });

  await t.test("survives links that make no sense", async (t) => {
    const viewer = await linked(
      t,
      "slope.csv",
      "camera=NaN,1&ramp=constructor&colour=__proto__&box=4,3,2,1&pointSize=1e9&hooks=[null]",
    );
    await viewer.page.getByRole("alert").getByText("recipe is damaged").waitFor();
    assert.ok((await viewer.picture()).share(isDrawn) > 0.15);
    await viewer.page.goto(`${url}?url=javascript:alert(1)`);
    await viewer.page.getByRole("alert").getByText("not an http or https address").waitFor();
  });

  await t.test("a link restores the view", async (t) => {
    const first = await linked(t, "tile.laz");
    await first.press("Class");
    await first.page.getByLabel("High vegetation").uncheck();
    await first.page.getByLabel("Height scale").fill("2");
    await first.press("Box");
    await first.clickAt([200, 200], [400, 300]);
    await first.press("3D");
    for (const key of ["+", "Shift+ArrowLeft", "ArrowUp"]) await first.scene.press(key);
    const [link, before] = [await first.copied("Copy a link to this view"), await first.picture()];
    const second = await Viewer.open(t, context, link);
    await second.shows("tile.laz");
    const after = await second.picture();
    assert.ok(before.share(isDrawn) > 0.15);
    assert.ok(after.share((colour, at) => Math.abs(colour[0] - before.all[at][0]) > 30) < 0.005);
    assert.equal(await second.page.textContent("#recipe"), await first.page.textContent("#recipe"));
  });

  await t.test("goes from a box to a download by keyboard alone", async (t) => {
    const viewer = await linked(t, "slope.csv", ABOVE);
    const { page } = viewer;
    const tabTo = async (selector) => {
      for (
        let tabs = 0;
        !(await page.evaluate((own) => document.activeElement.matches(own), selector));
        tabs++
      ) {
        assert.ok(tabs < 40, selector);
        await page.keyboard.press("Tab");
      }
    };
    await tabTo("#scene");
    for (const key of ["4", "Enter", "ArrowRight", "ArrowRight", "ArrowUp", "Enter"])
      await page.keyboard.press(key);
    // Each arrow moves 24 pixels.
    assert.match(
      await page.textContent("#recipe"),
      /region: "9000050\/9000059\.[56]\/7000040\/700004(4\.8|5)"/,
    );
    await viewer.forms();
    await tabTo("#run");
    await page.keyboard.press("Enter");
    await page.waitForSelector(".download");
    await tabTo(".download");
    const [saved] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Enter")]);
    assert.equal(saved.suggestedFilename(), "dem.tif");
  });

  await t.test("stays usable after a damaged file, a crashed worker and a cancelled run", async (t) => {
    // The first worker is the real one, but dies on its second message: the first is its module.
    const sabotage = async (route) => {
      const fault = `let seen = 0; addEventListener("message", () => { if (++seen > 1) throw new Error("boom"); });`;
      const response = await route.fetch();
      await route.fulfill({ response, body: fault + (await response.text()) });
    };
    const viewer = await empty(t, (page) => page.route("**/web-worker*", sabotage, { times: 1 }));
    const { page } = viewer;
    const large = { "large.laz": readFileSync(join(root, "web/viewer/public/valley.laz")) };
    await page.selectOption("#budget", "250000", { force: true });
    await viewer.drop(large);
    await page
      .getByRole("alert")
      .getByText(/worker/)
      .waitFor();

    await viewer.drop({ "tile.laz": tile });
    await viewer.shows("tile.laz");
    await viewer.drop({ "cut.laz": tile.subarray(0, 200) });
    await page.getByRole("alert").getByText("cut.laz").waitFor();
    await viewer.shows("tile.laz");
    assert.ok((await viewer.picture()).share(isDrawn) > 0.15);

    await viewer.press("Process");
    await page
      .locator("#run")
      .evaluate((button) => [button.click(), document.querySelector("#cancel").click()]);
    await viewer.idle();
    assert.equal(await page.locator(".download").count(), 0);
    await page.click("#run");
    assert.ok((await viewer.download("dem.tif")).length > 1000);
  });

  await t.test(
    "refines what the camera sees within the budget, and fetches only that of a COPC",
    async (t) => {
      const plain = survey(folder, 600, 600);
      native("swathe", "convert", plain, "-q", "-o", join(folder, "survey.copc.laz"));
      for (const name of ["survey.laz", "survey.copc.laz"]) {
        const viewer = await empty(t);
        const held = async () => parseInt((await viewer.page.textContent("#held")).replaceAll(",", ""));
        await viewer.page.selectOption("#budget", "250000", { force: true });
        await viewer.press("Open a URL");
        await viewer.page.getByLabel("Address").fill(`${server.url}/${name}`);

        await viewer.page.keyboard.press("Enter");
        await viewer.shows(name);
        const overview = await held();
        assert.ok(overview > 10_000 && overview <= 140_000, `${overview}`);
        const ranges = () =>
          server.requests
            .filter((request) => request.url === `/${name}`)
            .map(({ headers }) => headers.range.match(/\d+/g));
        const fetched = () =>
          ranges().reduce((sum, [first, last]) => sum + (last - first), 0) /
          statSync(join(folder, name)).size;
        if (name.includes("copc")) assert.ok(fetched() < 0.5, `${fetched()}`);
        const distance = 50 / Math.tan(Math.PI / 10);
        await viewer.page.evaluate(
          (hash) => (location.hash = hash),
          `v=1&top=1&camera=494100,4877100,120,${distance},0,0`,
        );
        await viewer.page.waitForFunction(
          (before) => !document.querySelector("#held").textContent.startsWith(before),
          overview.toLocaleString("en"),
        );
        await viewer.idle();
        // Two points to the square metre, over at least the 120 by 100 m in view.
        assert.ok((await held()) > overview + 24_000 && (await held()) <= 280_000, `${await held()}`);
        if (name.includes("copc")) assert.ok(fetched() < 1, `${fetched()}`);
      }
    },
  );

  await t.test("opens every format, and mixes CRSs", needsCorpus, async (t) => {
    const viewer = await empty(t);
    const of = (path) => ({ [path.split("/").at(-1)]: readFileSync(join(corpus, path)) });
    const tree = join(corpus, "points/ept/bad-pointcount-laszip");
    const ept = readdirSync(tree, { recursive: true }).filter((name) => name.includes("."));
    const drops = [
      ...[
        "points/mvk-thin.las",
        "points/autzen_trim.laz",
        "hdf5/autzen.h5",
        "hdf5/sample-2.0.1.bag",
        "rasters/small_dem_3m_merged.tif",
      ].map(of),
      Object.fromEntries(
        ept
          .sort((a, b) => a.length - b.length)
          .map((name) => [`tree/${name}`, readFileSync(join(tree, name))]),
      ),
    ];
    for (const files of drops) {
      await viewer.drop(files);
      await viewer.shows(Object.keys(files)[0]);
      assert.ok((await viewer.picture()).share(isDrawn) > 0.01, Object.keys(files)[0]);
    }
    // Room for colours that holds only black is not what a file is first shown by.
    await viewer.drop({
      "black.laz": shell(
        scratch(t),
        `swathe run ${example} --hook write:point_format=3,output=a.laz`,
        "a.laz",
      ),
    });
    await viewer.shows("black.laz");
    assert.ok((await viewer.picture()).share(isDrawn) > 0.15);

    // The same points in degrees fall on those in metres, so the picture's outline stays.
    const degrees = shell(
      scratch(t),
      `swathe run ${example} --hook stream_reproject:dst_srs=EPSG:4326 --hook write:output=a.laz`,
      "a.laz",
    );
    await viewer.drop({ "degrees.laz": degrees });
    await viewer.shows("degrees.laz");
    const alone = (await viewer.picture()).share(isDrawn);
    await viewer.drop({ "metres.laz": tile }, { shiftKey: true });
    await viewer.shows("degrees.laz and 1 more");
    assert.ok(alone > 0.15 && Math.abs((await viewer.picture()).share(isDrawn) / alone - 1) < 0.05);
    assert.deepEqual(await viewer.page.getByRole("alert").allInnerTexts(), []);
  });
});

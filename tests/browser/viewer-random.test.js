// Seeded random steps, after each of which whatever is on offer must be what the command makes of the recipe on show.
import assert from "node:assert/strict";
import { test } from "node:test";

import { SOUTH, WEST, csv, lattice, startScenes, town } from "./scene-support.js";
import { Viewer, runRecipe } from "./viewer-support.js";

const STEPS = Number(process.env.SWATHE_STEPS ?? 36);
const SEED = Number(process.env.SWATHE_SEED ?? 1);

const hill = (height) =>
  csv(
    "x,y,z,classification",
    lattice(51, 41, (x, y) => [WEST + 2 * x, SOUTH + 2 * y, height + (x * y) / 50, x % 3 ? 2 : 5]),
  );
const corners = [
  [20, 20],
  [80, 25],
  [50, 65],
  [20, 20],
].map(([x, y]) => [WEST + x, SOUTH + y]);
const zones = JSON.stringify({
  type: "Feature",
  properties: { name: "Park" },
  geometry: { type: "Polygon", coordinates: [corners] },
});
const ZONAL = "zonal:aois=zones.geojson,label=auto,stats=mean/min/max/std/median/count";

test(`what is on offer after each of ${STEPS} random steps from seed ${SEED} is the command's`, async (t) => {
  const { server, context, url, put } = await startScenes(t);
  put("town.csv", town);
  let seed = (SEED * 7919) % 2_147_483_647;
  const random = (below) => (seed = (seed * 48_271) % 2_147_483_647) % below;
  const any = (choices) => choices[random(choices.length)];
  const viewer = await Viewer.open(t, context, `${url}?url=${server.url}/town.csv`);
  const { page } = viewer;
  await viewer.shows("town.csv");
  /** The local files that are open. A name comes back with other contents. */
  let files = {};
  const names = () => page.locator(".source h3").allTextContents();
  const tab = async (name) =>
    (await page.locator(".tabs [aria-pressed=true]").innerText()) === name || viewer.press(name);
  const inProcess = (act) => async () => {
    await tab("Process");
    // Which steps are taken must not depend on how soon the forms arrive.
    await viewer.forms();
    await act();
  };
  const place = () => [150 + random(300), 120 + random(160)];

  const run = inProcess(async () => (await page.isEnabled("#run")) && page.click("#run"));
  const steps = {
    async open() {
      files = { [any(["a.csv", "b.csv"])]: hill(random(50)) };
      await viewer.drop(files);
    },
    async add() {
      const name = ["a.csv", "b.csv", "c.csv"].find((each) => !(each in files));
      if (name) await viewer.drop({ [name]: (files[name] = hill(random(50))) }, { shiftKey: true });
    },
    async close() {
      const open = await names();
      if (open.length < 2) return;
      const name = any(open);
      await tab("Data");
      await viewer.press(`Close ${name}`);
      delete files[name];
    },
    async draw() {
      const [[x, y], shape] = [place(), any(["Box", "Polygon"])];
      await page.locator(".tools").getByRole("button", { name: shape }).click();
      const rest =
        shape === "Box"
          ? [[x + 60, y + 40]]
          : [
              [x + 70, y],
              [x, y + 50],
              [x, y],
            ];
      await viewer.clickAt([x, y], ...rest);
    },
    edge: inProcess(async () => {
      const west = page.getByLabel("West");
      if ((await west.isVisible()) && (await west.inputValue())) await west.fill(String(WEST + random(90)));
    }),
    clear: inProcess(async () => (await page.getByText("Clear").isVisible()) && viewer.press("Clear")),
    product: inProcess(() => viewer.make(any(["Surface", "Bare earth", "Points"]))),
    edit: inProcess(async () => {
      const size = page.getByLabel("inc", { exact: true });
      if (await size.isVisible()) await size.fill(any(["2", "3", "5", "wide"]));
    }),
    zones: () => viewer.drop({ "zones.geojson": zones }),
    run,
    cancel: inProcess(() =>
      page.locator("#run").evaluate((button) => [button.click(), document.querySelector("#cancel")?.click()]),
    ),
    /** The recipe changes while it runs. */
    race: inProcess(() =>
      page.locator("#run").evaluate((button) => {
        button.click();
        document.querySelector("[aria-label='What to make'] [aria-pressed=false]").click();
      }),
    ),
    async reload() {
      const before = await page.textContent("#recipe");
      await page.reload();
      if (Object.keys(files).length > 0) {
        await page.getByText("This view is of").waitFor();
        await viewer.drop(files);
      }
      await page.waitForFunction(
        (before) => !before || document.querySelector("#recipe").textContent === before,
        before,
      );
      await page.waitForSelector(".source dl", { state: "attached" });
    },
  };

  const taken = [];
  const compared = { files: 0, tables: 0 };
  const expected = new Map();
  async function check() {
    await viewer.idle();
    const [offers, hasTable] = [
      await page.locator(".download span").allTextContents(),
      await page.locator(".drawer td").count(),
    ];
    if (offers.length === 0) return assert.equal(hasTable, 0, `a table of no DEM after ${taken}`);
    const recipe = await page.textContent("#recipe");
    const key = JSON.stringify([recipe, files]);
    if (!expected.has(key))
      expected.set(key, await runRecipe(t, recipe, { ...files, "zones.geojson": zones }));
    const outputs = expected.get(key);
    await tab("Process");
    for (const name of offers) {
      assert.ok((await viewer.download(name)).equals(outputs(name)), `${name} after ${taken}`);
      compared.files++;
    }
    if (!hasTable) return;
    const table = (await viewer.download("the table")).toString();
    const measure = `swathe run dem.tif --overwrite --hook ${ZONAL}`;
    const want = outputs("zonal.csv", `${measure} || ${measure},errors=return`).toString();
    const figures = (text) => text.replace(/[^,]*dem\.tif/g, "");
    assert.equal(figures(table), figures(want), `the table after ${taken}`);
    compared.tables++;
  }

  // Each kind of step comes once before any comes again, and every other one is followed by a run.
  let bag = [];
  while (taken.length < STEPS) {
    if (bag.length === 0) bag = [...Object.keys(steps), "zones", "draw"];
    for (const name of [bag.splice(random(bag.length), 1)[0], ...(random(2) ? ["run"] : [])]) {
      taken.push(name);
      await steps[name]();
      await check();
    }
  }
  t.diagnostic(JSON.stringify(compared));
  assert.ok(compared.files > 0, `nothing was on offer in ${taken}`);
});

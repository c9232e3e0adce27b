// The package and the viewer in Chromium, on Linux: `node tests/bench/browser.js LAZ_PERF_FOLDER FILE.laz [PART...]`.
/* global swathe, files, createLazPerf */
import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";

import { info } from "swathe";

import { launch, open, site } from "../browser/support.js";
import { root } from "../node/support.js";
import { scope } from "./scope.js";

const RUNS = 5;
const [lazPerf, source] = process.argv.slice(2, 4).map((path) => resolve(path));
const parts = process.argv.length > 4 ? process.argv.slice(4) : ["dem", "viewer"];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const show = (label, value, unit) =>
  console.log(`${label.padEnd(52)}${value.toFixed(0).padStart(6)} ${unit}`);

/** Runs in the page, as do the next two. */
function watchTasks() {
  window.longest = 0;
  new PerformanceObserver((tasks) => {
    window.longest = Math.max(window.longest, ...tasks.getEntries().map((task) => task.duration));
  }).observe({ type: "longtask" });
}

async function gridWithSwathe() {
  const start = performance.now();
  await swathe.read(files[0]).pipe("grid", { inc: 1, output: "dem.tif" }).run();
  return performance.now() - start;
}

/** It writes no file. */
async function gridWithLazPerf([west, east, south, north]) {
  const start = performance.now();
  const [wasm, file] = await Promise.all([createLazPerf(), files[0].arrayBuffer()]);
  const [sx, sy, sz, ox, oy, oz] = new Float64Array(file.slice(131, 179));
  const [bytes, laz] = [wasm._malloc(file.byteLength), new wasm.LASZip()];
  wasm.HEAPU8.set(new Uint8Array(file), bytes);
  laz.open(bytes, file.byteLength);
  const [point, cols] = [wasm._malloc(laz.getPointLength()), Math.ceil(east - west) + 1];
  const sums = new Float64Array(2 * cols * Math.ceil(north - south + 1));
  for (let left = laz.getCount(), at = point >> 2; left > 0; left--) {
    laz.getPoint(point);
    const heap = wasm.HEAP32;
    const cell = Math.floor(north - (heap[at + 1] * sy + oy)) * cols + Math.floor(heap[at] * sx + ox - west);
    sums[2 * cell] += heap[at + 2] * sz + oz;
    sums[2 * cell + 1] += 1;
  }
  return performance.now() - start;
}

function gridInNode(output) {
  const code = `import { read } from "swathe"; const start = performance.now();
    await read(process.argv[1]).pipe("grid", { inc: 1, output: process.argv[2], overwrite: true }).run();
    console.log(String(performance.now() - start));`;
  return Number(
    execFileSync(process.execPath, ["--input-type=module", "-e", code, source, output], { cwd: root }),
  );
}

/** Each run is a new page or process, timed from the call, so it includes loading the WebAssembly. */
async function dem(t) {
  const [context, { url, folder }, { bounds }] = await Promise.all([launch(t), site(t), info(source)]);
  symlinkSync(join(lazPerf, "lib/web"), join(folder, "peer"));
  const times = { Node: [], Chromium: [], "laz-perf": [] };
  const longest = [];
  for (let run = 0; run < RUNS; run++) {
    times.Node.push(gridInNode(join(folder, "dem.tif")));
    const page = await open(context, url, [source]);
    // A new tab goes on starting for a moment, on the same cores.
    await page.waitForTimeout(1000);
    await page.evaluate(watchTasks);
    times.Chromium.push(await page.evaluate(gridWithSwathe));
    longest.push(await page.evaluate(() => window.longest));
    await page.addScriptTag({ url: "peer/laz-perf.js" });
    times["laz-perf"].push(await page.evaluate(gridWithLazPerf, bounds));
    await page.close();
  }
  for (const [name, values] of Object.entries(times)) show(`DEM, ${name}`, median(values), "ms");
  show("Longest task of any run, 0 if under 50 ms", Math.max(...longest), "ms");
}

/** The greatest resident memory so far of any of the browser's processes of one type. */
async function peakOf(context, type) {
  const { processInfo } = await (
    await context.browser().newBrowserCDPSession()
  ).send("SystemInfo.getProcessInfo");
  const peak = ({ id }) => /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8"))[1] / 1024;
  return Math.max(...processInfo.filter((each) => each.type === type).map(peak));
}

/** A user's visit: the sample, then the file, then its DEM. */
async function viewer(t) {
  const [context, { url, folder }] = await Promise.all([launch(t), site(t)]);
  symlinkSync(join(root, "web/viewer/dist"), join(folder, "viewer"));
  const page = await context.newPage();
  page.setDefaultTimeout(600_000);
  const until = (test) => page.waitForFunction(test, null, { polling: 200 });
  const isIdle = () =>
    !document.querySelector(".task") && document.querySelector("#scene").ariaBusy === "false";
  const firstPoints = async () =>
    (await until(() => performance.getEntriesByName("first-points")[0]?.startTime)).jsonValue();
  await page.goto(`${url}/viewer/`);
  show("The sample's first points, from navigation", await firstPoints(), "ms");
  await until(isIdle);

  await page.evaluate(watchTasks);
  await page.evaluate(() => {
    performance.clearMarks();
    addEventListener("change", () => (window.chosen ??= performance.now()), { capture: true });
  });
  const sinceChosen = (time) => page.evaluate((time) => (time ?? performance.now()) - window.chosen, time);
  await page.setInputFiles("#files", source);
  show("The file's first points, from choosing it", await sinceChosen(await firstPoints()), "ms");
  await until(isIdle);
  show("Its whole preview, drawn in software", await sinceChosen(), "ms");
  show("Longest task so far, 0 if under 50 ms", await page.evaluate(() => window.longest), "ms");

  await page.getByRole("button", { name: "Process", exact: true }).click();
  await page.click("#run");
  await page.waitForSelector(".download");
  await until(isIdle);
  console.log(await page.innerText("#results p"));
  show("Longest task so far", await page.evaluate(() => window.longest), "ms");
  show("Peak memory of the tab", await peakOf(context, "renderer"), "MiB");
  show("Peak memory of the GPU process", await peakOf(context, "GPU"), "MiB");
}

/** The terrain tools, one after another in one tab. A file with no ground labelled is the harder case. */
async function terrain(t) {
  const [context, { url, folder }] = await Promise.all([launch(t), site(t)]);
  symlinkSync(join(root, "web/viewer/dist"), join(folder, "viewer"));
  const page = await context.newPage();
  page.setDefaultTimeout(600_000);
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const finish = async (label, selector) => {
    const start = performance.now();
    // A process's recorded peak can be reset during a long run, so it is read throughout.
    let peak = 0;
    do {
      await page.waitForTimeout(300);
      peak = Math.max(peak, await peakOf(context, "renderer"));
    } while ((await page.locator(selector).count()) === 0 || (await page.locator(".task").count()) > 0);
    show(label, performance.now() - start, "ms");
    show("  Peak memory of the tab", peak, "MiB");
  };
  await page.goto(`${url}/viewer/`);
  await page.waitForSelector(".summary:has-text('valley.laz')");
  await page.setInputFiles("#files", source);
  await finish("Preview", ".summary:not(:has-text('valley.laz'))");
  await press("Process");
  for (const product of ["Contours", "Canopy"]) {
    await press(product);
    await page.click("#run");
    await finish(product, ".download");
  }
  await press("View");
  await press("Height above ground");
  await finish("Height above ground", "#ground p:not(:empty)");
}

for (const part of parts) await scope({ dem, viewer, terrain }[part]);

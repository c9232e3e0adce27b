// A page fetches a part of the wasm only for a job that needs it.
/* global swathe, files */
import assert from "node:assert/strict";
import { test } from "node:test";

import { example } from "../node/support.js";
import { browsers, open, site } from "./support.js";

for (const [name, launch] of browsers)
  test(`${name} fetches each part once, and need not wait for it to cancel`, (t) => testParts(t, launch));

async function testParts(t, launch) {
  const isPart = (request) => request.url.includes("/parts/");
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  const own = await site(t, (request, response) => {
    const isFirst = isPart(request) && own.requests.filter(isPart).length === 1;
    if (isFirst) hold(response);
    return isFirst;
  });
  const page = await open(await launch(t), own.url, [example]);
  await page.evaluate(async () => {
    const dem = (await swathe.read(files).pipe("grid:inc=2,output=dem.tif").run()).outputs["dem.tif"];
    window.describe = (signal) =>
      swathe.info(dem, { scan: true, signal }).then(
        ({ size }) => String(size),
        (error) => `${error.code}: ${error.message}`,
      );
  });
  assert.equal(own.requests.filter(isPart).length, 0);

  await page.evaluate(() => {
    window.abort = new AbortController();
    window.waiting = [window.describe(window.abort.signal), window.describe()];
  });
  const response = await held;
  assert.match(await page.evaluate(() => (window.abort.abort(), window.waiting[0])), /^cancelled/);
  response.writeHead(503).end();
  assert.match(
    await page.evaluate(() => window.waiting[1]),
    /^internal.*parts\/[\w-]+\.wasm answered HTTP 503/,
  );

  const again = () => Promise.all([window.describe(), window.describe()]);
  assert.deepEqual(await page.evaluate(again), ["100,75", "100,75"]);
  const fetched = own.requests.filter(isPart).map((request) => request.url);
  assert.equal(fetched.length, new Set(fetched).size + 1);
}

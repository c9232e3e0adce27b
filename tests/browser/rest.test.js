// A page fetches the rest of the wasm only for a job that needs it.
/* global swathe, files */
import assert from "node:assert/strict";
import { test } from "node:test";

import { example } from "../node/support.js";
import { browsers, open, site } from "./support.js";

for (const [name, launch] of browsers)
  test(`${name} fetches the rest once, and need not wait for it to cancel`, (t) => testRest(t, launch));

async function testRest(t, launch) {
  const isRest = (request) => request.url.endsWith("swathe-rest.wasm");
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  const own = await site(t, (request, response) => {
    const isFirst = isRest(request) && own.requests.filter(isRest).length === 1;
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
  assert.equal(own.requests.filter(isRest).length, 0);

  await page.evaluate(() => {
    window.abort = new AbortController();
    window.waiting = [window.describe(window.abort.signal), window.describe()];
  });
  const response = await held;
  assert.match(await page.evaluate(() => (window.abort.abort(), window.waiting[0])), /^cancelled/);
  response.writeHead(503).end();
  assert.match(
    await page.evaluate(() => window.waiting[1]),
    /^internal.*swathe-rest\.wasm answered HTTP 503/,
  );

  const again = () => Promise.all([window.describe(), window.describe()]);
  assert.deepEqual(await page.evaluate(again), ["100,75", "100,75"]);
  assert.equal(own.requests.filter(isRest).length, 2);
}

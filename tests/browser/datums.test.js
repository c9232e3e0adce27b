// A page reads a grid from its publisher only when a run allows it.
/* global swathe */
import assert from "node:assert/strict";
import { test } from "node:test";

import { launch, open, site } from "./support.js";

/** Runs in the page. Its own `fetch` stands in for the publisher, who has no grids. */
async function shift(options) {
  const asked = [];
  const fetch = async (url) => {
    asked.push(url);
    return new Response("", { status: 404 });
  };
  const failure = await swathe
    .read(new File(["8 48 100\n"], "p.xyz"), { src_srs: 4979, fetch, ...options })
    .pipe("stream-reproject", { dst_srs: "EPSG:4326+5773" })
    .pipe("write", { output: "out.xyz" })
    .run()
    .catch((error) => error);
  return { asked, remedies: failure.remedies.map(({ name }) => name) };
}

test("a page asks before it fetches a grid", async (t) => {
  const page = await open(await launch(t), (await site(t)).url, []);
  assert.deepEqual(await page.evaluate(shift, {}), { asked: [], remedies: ["fetchGrids", "grids"] });
  assert.deepEqual(await page.evaluate(shift, { fetchGrids: true }), {
    asked: ["https://cdn.proj.org/us_nga_egm96_15.tif"],
    remedies: ["grids"],
  });
});

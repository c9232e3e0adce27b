import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";

import { run } from "swathe";

import { serve } from "./server.js";
import { example, failsWith, root, scratch } from "./support.js";

/** Whatever the mirrors do, no request leaves this machine. */
function onLoopback(url, options) {
  assert.equal(new URL(url).hostname, "127.0.0.1");
  return fetch(url, options);
}

test("a STAC search of a place is paged by POST, and its assets are fetched", async (t) => {
  const bodies = [];
  const item = (id) => ({ id, collection: "lidar", assets: { data: { href: `/survey.laz?${id}` } } });
  const next = { rel: "next", href: "search", method: "POST", merge: true, body: { page: 2 } };
  const answers = {
    "/geocoder/search": () => [{ lon: "-123", lat: "44", display_name: "Eugene, Oregon" }],
    "/stac/v1": () => ({ links: [{ rel: "search", href: "v1/search", method: "POST" }] }),
    "/stac/v1/search": async (request) =>
      bodies.push(await json(request)) === 1
        ? { features: [item("a")], links: [next] }
        : { features: [item("b")] },
  };
  const server = await serve(t, join(root, "examples"), (request, response) => {
    const answer = answers[request.url.split("?")[0]];
    if (answer) void Promise.resolve(answer(request)).then((body) => response.end(JSON.stringify(body)));
    return Boolean(answer);
  });
  const outdir = scratch(t);
  const mirrors = {
    "https://earth-search.aws.element84.com/v1": `${server.url}/stac/v1`,
    "https://earth-search.aws.element84.com/survey.laz": `${server.url}/survey.laz`,
    "https://nominatim.openstreetmap.org": `${server.url}/geocoder`,
  };
  writeFileSync(join(outdir, "mirrors.yaml"), JSON.stringify({ swathe: 1, mirrors }));

  const recipe = { region: "loc:eugene", modules: [{ module: "stac", args: { collections: ["lidar"] } }] };
  const { summary } = await run(recipe, { outdir, config: [outdir], fetch: onLoopback });
  const search = { collections: ["lidar"], bbox: [-123.125, 43.875, -122.875, 44.125], limit: 100 };
  assert.deepEqual(bodies, [search, { ...search, page: 2 }]);
  assert.match(server.requests[0].headers["user-agent"], /^swathe/);
  assert.match(summary.warnings[0], /Eugene, Oregon/);
  assert.equal(summary.entries.length, 2);
  for (const entry of summary.entries) assert.deepEqual(readFileSync(entry.dst_fn), readFileSync(example));
});

test("a test that forgets its mirrors sends nothing", async (t) => {
  const fetch = t.mock.fn(() => Promise.resolve(new Response("")));
  await failsWith(run(["copernicus"], { outdir: scratch(t), fetch }), "denied", /SWATHE_OFFLINE/);
  assert.equal(fetch.mock.callCount(), 0);
});

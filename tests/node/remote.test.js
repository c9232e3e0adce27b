import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { index, info, read } from "swathe";

import { serve } from "./server.js";
import { failsWith, native, scratch, survey } from "./support.js";

const heights = async (source, options) =>
  (await info(source, { scan: true, columns: ["z"], ...options })).columns.z;

test("passing faults change nothing", async (t) => {
  const folder = scratch(t);
  const path = survey(folder, 400, 300);
  const want = await heights(path);
  const faults = {
    dropped: (request) => request.socket.destroy(),
    cut: (request) => void (request.isCut = true),
    busy: (_, response) => response.writeHead(429, { "retry-after": "0" }).end(),
    down: (_, response) => response.writeHead(503).end(),
    "no ranges": (request) => void delete request.headers.range,
  };
  const check = async ([name, fault], phase) => {
    const server = await serve(
      t,
      folder,
      (request, response, number) => number % 3 === phase && fault(request, response),
    );
    assert.deepEqual(await heights(`${server.url}/survey.laz`), want, name);
  };
  await Promise.all(Object.entries(faults).flatMap((fault) => [check(fault, 0), check(fault, 1)]));

  const packed = await serve(t, folder, (_, response) =>
    response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(readFileSync(path))),
  );
  assert.deepEqual(await heights(new URL(`${packed.url}/survey.laz`)), want);
});

test("lasting faults are named, with no credential", async (t) => {
  const server = await serve(
    t,
    scratch(t),
    (request) => request.url.includes("drop") && request.socket.destroy(),
  );
  await failsWith(
    info(`${server.url}/a.laz?key=secret`),
    "not_found",
    /\/a\.laz: the server has no such file/,
  );
  await failsWith(
    info(`${server.url}/drop.laz`, { retries: 1 }),
    "io",
    /drop\.laz: cannot reach .* \(tried 2 times\)/,
  );
  const fetch = (url) => Promise.reject(new Error(`failed to fetch ${url}`));
  await failsWith(
    info(`${server.url}/a.laz?key=secret`, { retries: 0, fetch }),
    "io",
    /failed to fetch \(tried/,
  );
});

test("headers go through the user's fetch, and not to where a redirect leads", async (t) => {
  const folder = scratch(t);
  survey(folder, 20, 10);
  const other = await serve(t, folder);
  const own = await serve(t, folder, (_, response) =>
    response.writeHead(302, { location: `${other.url}/survey.laz` }).end(),
  );
  let calls = 0;
  const counting = (...request) => (calls++, fetch(...request));
  const { count } = await info(`${own.url}/a.laz`, {
    headers: new Headers({ "X-Key": "secret" }),
    fetch: counting,
  });
  assert.deepEqual([count, calls], [400, 2]);
  assert.deepEqual(
    [own, other].map((server) => server.requests[0].headers["x-key"]),
    ["secret", undefined],
  );
});

test("an abort ends a request that is never answered", async (t) => {
  const abort = new AbortController();
  const { promise, resolve } = deferred();
  const server = await serve(
    t,
    scratch(t),
    (request) => (abort.abort(), request.socket.on("close", resolve)),
  );
  await failsWith(read(`${server.url}/a.laz`, { signal: abort.signal }).run(), "cancelled", /aborted/);
  await promise;
});

test("a sidecar made here serves the command and a server's clients", async (t) => {
  const folder = scratch(t);
  const path = survey(folder, 500, 600);
  assert.deepEqual((await index(path)).sidecars, [`${path}.inf`]);
  const text = readFileSync(`${path}.inf`, "utf8");
  native("swathe", "index", path, "--quiet");
  assert.equal(readFileSync(`${path}.inf`, "utf8"), text);

  const server = await serve(t, folder);
  const region = [494_000, 494_500, 4_877_110, 4_877_120];
  const { summary } = await read(`${server.url}/survey.laz`, { region, sidecars: "beside" }).run();
  assert.deepEqual([summary.pointsRead, summary.pointsUsed], [100_000, 10_000]);
  assert.ok(server.bytes < readFileSync(path).length / 3);
});

function deferred() {
  let resolve;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}

// Streams in and out, as a server uses them.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { test } from "node:test";

import { info, read, spool } from "swathe";

import { example, failsWith, native, root, scratch } from "./support.js";

const bytesOf = (text) => new TextEncoder().encode(text);
const streamOf = (text) => new Blob([text]).stream();

function commandsDem(t, inc) {
  const path = join(scratch(t), "dem.tif");
  native("swathe", "grid", example, "--inc", inc, "--mode", "max", "-o", path, "--quiet");
  return readFileSync(path);
}

test("either kind of stream is a source, and an output is bytes or a stream", async (t) => {
  const want = commandsDem(t, 2);
  const dem = (source) => read(source).pipe("grid", { inc: 2, mode: "max", output: "dem.tif" });
  const [one, other] = await Promise.all([
    dem(createReadStream(example)).run({ as: "bytes" }),
    dem(Readable.toWeb(createReadStream(example))).run({ as: "stream" }),
  ]);
  assert.ok(want.equals(one.outputs["dem.tif"]));
  assert.ok(want.equals(new Uint8Array(await new Response(other.outputs["dem.tif"]).arrayBuffer())));
  assert.deepEqual([one.summary.outputs, Object.keys(other.outputs)], [["dem.tif"], ["dem.tif"]]);
});

test("a stream is read once, unless it is spooled", async () => {
  const stream = streamOf("1 2 3\n4 5 6\n");
  assert.equal((await info(stream, { scan: true })).count, 2);
  await failsWith(info(stream), "invalid_argument", /spool/);
  const spooled = await spool(streamOf("1 2 3\n"), { name: "a.xyz" });
  for (let run = 0; run < 2; run++) assert.equal((await info(spooled, { scan: true })).count, 1);
  await spooled.close();
});

test("a stream that is too long, breaks, stalls or names a file fails clearly", async () => {
  await failsWith(spool(streamOf("1 2 3\n"), { maxBytes: 5 }), "too_large", /maxBytes/);
  await failsWith(info(Readable.from(["1 2 3\n"])), "invalid_argument", /bytes/);
  async function* broken() {
    yield bytesOf("1 2 3\n");
    throw new Error("reset");
  }
  await failsWith(info(broken()), "io", /reset/);
  const stop = new AbortController();
  await failsWith(
    info(new ReadableStream({ pull: () => stop.abort() }), { signal: stop.signal }),
    "cancelled",
    /./,
  );
  const source = `<SimpleSource><SourceFilename>${example}</SourceFilename></SimpleSource>`;
  const vrt = `<VRTDataset rasterXSize="1" rasterYSize="1"><VRTRasterBand>${source}</VRTRasterBand></VRTDataset>`;
  await failsWith(info(streamOf(vrt)), "denied", /may refer only/);
});

test("a Node stream that fails before its turn fails the run, and not the process", async (t) => {
  const folder = scratch(t);
  const missing = () => createReadStream(join(folder, "missing.xyz"));
  await failsWith(read([createReadStream(example), missing()]).toArrow(), "io", /ENOENT/);
  const source = missing();
  const early = read({ source });
  await new Promise((resolve) => source.on("close", resolve));
  await failsWith(early.run({ as: "bytes" }), "io", /ENOENT/);
  await failsWith(info([createReadStream(example), missing()]), "io", /ENOENT/);
});

test("points become an Arrow table", async () => {
  const table = await read([bytesOf("1 2 3\n"), bytesOf("4 5 6.5\n")], { columns: ["x", "z"] }).toArrow();
  assert.deepEqual(JSON.parse(JSON.stringify(table.toArray())), [
    { x: 1, z: 3 },
    { x: 4, z: 6.5 },
  ]);
  const unlike = read([bytesOf("1 2 3\n"), bytesOf("x,y,z,w\n4,5,6,1\n")]);
  await failsWith(unlike.toArrow(), "invalid_argument", /columns/);
});

test("the example server answers uploads side by side, and leaves no file", async (t) => {
  const [folder, body] = [scratch(t), readFileSync(example)];
  const env = { ...process.env, TMPDIR: folder, MAX_UPLOAD_BYTES: body.length };
  const server = spawn("node", [join(root, "examples/upload-server.js"), "0"], { env, cwd: folder });
  t.after(() => server.kill());
  const port = parseInt((await once(server.stdout, "data"))[0]);
  const post = (inc, body) => fetch(`http://127.0.0.1:${port}/?inc=${inc}`, { method: "POST", body });
  const replies = await Promise.all([post(2, body), post(5, body), post(1, body.subarray(0, 900))]);
  for (const [place, inc] of [2, 5].entries())
    assert.ok(commandsDem(t, inc).equals(new Uint8Array(await replies[place].arrayBuffer())));
  assert.equal(replies[2].status, 400);
  assert.match(await replies[2].text(), /^upload: /);
  assert.equal((await post(1, Buffer.concat([body, body.subarray(0, 1)]))).status, 413);
  assert.deepEqual(readdirSync(folder), []);
});

// Hooks written in JavaScript, and plugins loaded by a program.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { catalog, loadPlugin, read, registerHook, run } from "swathe";

import { example, failsWith, root, scratch, survey } from "./support.js";

const three = new File(["1 1 3\n2 1 12\n3 1 9.5\n"], "three.xyz");

async function column(stream, name) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(Array.from(chunk[name]));
  return chunks.flat();
}

test("a function changes, filters or adds to chunks in any of its forms", async () => {
  const cases = [
    [(chunk) => void chunk.z.fill(5), "z", [5, 5, 5]],
    [async (chunk) => ({ ...chunk, z: chunk.z.map((z) => -z) }), "z", [-3, -12, -9.5]],
    [(chunk) => ({ ...chunk, keep: [...chunk.z].map((z) => z < 10) }), "x", [1, 3]],
    [({ x, y }) => ({ x: [x[0], 9], y: [y[0], 9], z: [0, 0] }), "x", [1, 9]],
    [(chunk) => ({ ...chunk, twice: chunk.z.map((z) => 2 * z) }), "twice", [6, 24, 19]],
    [() => null, "x", []],
  ];
  for (const [hook, name, want] of cases) assert.deepEqual(await column(read(three).pipe(hook), name), want);
});

test("a slow function sees every point once and in order, and a grid follows it", async (t) => {
  const folder = scratch(t);
  const [path, seen] = [survey(folder, 900, 500), []];
  let busy = false;
  const watch = async ({ x, source, epsg }) => {
    assert.deepEqual([busy, source, epsg], [false, path, 26910]);
    busy = true;
    await sleep(seen.length % 3);
    seen.push(Array.from(x));
    busy = false;
  };
  const grid = async (stream, output) => {
    await stream.pipe("grid", { inc: 5, classes: "all", output: join(folder, output) }).run();
    return readFileSync(join(folder, output));
  };
  const hooked = await grid(read(path, { workers: 3 }).pipe(watch, { columns: [] }), "hooked.tif");
  assert.ok(hooked.equals(await grid(read(path), "plain.tif")));
  const all = await column(read(path, { columns: ["x"] }), "x");
  assert.ok(seen.flat().length === all.length && seen.flat().every((x, row) => x === all[row]));

  let calls = 0;
  const stream = read(path, { workers: 1 }).pipe(() => void calls++);
  const chunks = stream[Symbol.asyncIterator]();
  await chunks.next();
  await sleep(100);
  await chunks.return();
  assert.ok(calls <= 5 && calls < seen.length, `it ran ${calls} chunks ahead`);
});

test("a throw fails the run, shows in the audit and keeps its cause", async (t) => {
  const [outdir, cause] = [scratch(t), new RangeError("no tide table")];
  for (const stage of ["manifest", "file", "stream", "collection"]) {
    registerHook({ name: "sulk", stage, run: () => Promise.reject(cause) });
    await assert.rejects(run([example, "sulk", "audit"], { outdir, ignoreFailures: true }), (error) => {
      assert.match(error.message, /sulk: no tide table/);
      return error.code === "hook_failed" && error.cause === cause;
    });
    const [entry] = JSON.parse(readFileSync(join(outdir, "audit.json")));
    assert.deepEqual([entry.error.stage, entry.error.type], [stage, "hook_failed"]);
  }
});

test("a function that gives something else is told so, and one that never ends can be aborted", async (t) => {
  const piped = (hook, options) => read(three, options).pipe(hook);
  await failsWith(piped(({ z }) => z.map((z) => z > 5)).run(), "hook_failed", /chunk\.keep/);
  await failsWith(piped((chunk) => ({ ...chunk, z: "high" })).run(), "hook_failed", /`z` should be/);
  await failsWith(piped((chunk) => ({ ...chunk, z: [1] })).run(), "hook_failed", /1 values of `z`/);
  const [output, controller] = [join(scratch(t), "out.csv"), new AbortController()];
  const stuck = piped(() => new Promise(() => controller.abort()), { signal: controller.signal });
  await failsWith(stuck.pipe("write", { output }).run(), "cancelled", /aborted/);
  assert.ok(!existsSync(output));
});

test("a hook of entries gets its arguments and stage, and can put another file in an entry's place", async (t) => {
  const outdir = scratch(t);
  registerHook({
    name: "stand-in",
    stage: "file",
    argNames: ["z"],
    run(entries, { z }, context) {
      const path = join(context.outdir, "made.xyz");
      writeFileSync(path, `1 1 ${z}\n`);
      return entries.map((entry) => ({ ...entry, dst_fn: path, made_at: context.stage }));
    },
  });
  const stream = read(example, { outdir }).pipe("stand-in:z=4");
  assert.deepEqual(await column(stream, "z"), [4]);
  assert.equal(stream.summary.entries[0].made_at, "file");
  await failsWith(run([example, "stand-in:zz=1"]), "invalid_argument", /did you mean `z`/);
});

test("a faulty definition is refused at once", () => {
  const good = { name: "good", stage: "stream", run() {} };
  const faults = { name: "a:b", stage: "later", run: 1, argNames: "z", adds: { a: "text" }, columns: "z" };
  for (const [key, value] of Object.entries(faults)) {
    const message = new RegExp(`\`${key}\``);
    assert.throws(() => registerHook({ ...good, [key]: value }), { code: "invalid_argument", message });
  }
});

test("a program loads a plugin once, and the catalog names it", async (t) => {
  const plugin = join(root, "examples/swathe-plugin-tides");
  await Promise.all([loadPlugin(plugin), loadPlugin(plugin)]);
  for (const [kind, count] of Object.entries({ hooks: 2, readers: 1, presets: 1, profiles: 1 })) {
    const { items } = await catalog(kind);
    assert.equal(items.filter(({ origin }) => origin.includes("swathe-plugin-tides")).length, count, kind);
  }
  assert.deepEqual(await column(read(three).pipe("underwater", { level: 10 }), "depth"), [7, 0.5]);
  assert.deepEqual(await column(read(three, { profile: "echo-sounder" }), "y"), [1, 2, 3]);

  const folder = scratch(t);
  await failsWith(loadPlugin("swathe-plugin-absent"), "not_found", /install it/);
  writeFileSync(join(folder, "none.mjs"), "export const hook = {};");
  for (const [swathe, pattern] of [
    [undefined, /not a plugin/],
    [{ hoks: [] }, /unknown key `swathe.hoks`/],
    [{ presets: "gone.yaml" }, /gone.yaml, which is missing/],
    [{ hooks: "none.mjs" }, /none.mjs: .*no default export/],
  ]) {
    writeFileSync(join(folder, "package.json"), JSON.stringify({ swathe }));
    await failsWith(loadPlugin(folder), "invalid_argument", pattern);
  }
});

test("a column cannot hide a chunk's length, and keeps its own name in a file", async (t) => {
  const table = new File(["x,y,z,length\n1,2,3,40\n2,2,3,50\n"], "table.csv");
  const double = (chunk) => void (chunk.length_ = chunk.length_.map((value) => value * chunk.length));
  assert.deepEqual(await column(read(table).pipe(double), "length_"), [80, 100]);
  const output = join(scratch(t), "out.csv");
  await read(table).pipe(double).pipe("write", { output, columns: "all" }).run();
  assert.match(readFileSync(output, "utf8"), /^x,y,z,length\n1,2,3,80\n/);
});

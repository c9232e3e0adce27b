import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

import { info, read } from "swathe";

import { example, failsWith, native, scratch, survey } from "./support.js";

test("any number of workers writes the bytes that the CLI writes", async (t) => {
  const folder = scratch(t);
  const [input, output] = [survey(folder, 600, 300), join(folder, "dem.tif")];
  for (const [inc, mode] of [
    [1, "stddev"],
    ["0.1s", "mean"],
  ]) {
    native("swathe", "grid", input, "-o", output, "--inc", inc, "--mode", mode, "--overwrite", "--quiet");
    const want = readFileSync(output);
    for (const workers of [1, 2, 8]) {
      const stream = read(input, { workers }).pipe("grid", { inc, mode, output, overwrite: true });
      const { outputs, summary } = await stream.run();
      assert.deepEqual([outputs, summary.pointsRead], [{ [output]: output }, 360_000]);
      assert.ok(readFileSync(output).equals(want), `${inc} with ${workers}`);
    }
  }
});

test("iterating a stack yields its sums and then writes it", async (t) => {
  const output = join(scratch(t), "stack.tif");
  const stream = read(example, { classes: "all" })
    .pipe("points2pixels", { x_inc: 10, y_inc: 10, want_sums: true })
    .pipe("multi_stack", { output });
  const counts = [];
  for await (const chunk of stream) counts.push(...chunk.count);
  assert.deepEqual(counts, Array(20 * 15).fill(200));
  assert.deepEqual(
    [stream.summary.grid.size, stream.summary.grid.bytes],
    [[20, 15], readFileSync(output).length],
  );
});

test("chunks hold just the columns asked for, and stay valid", async (t) => {
  const input = survey(scratch(t), 500, 300);
  const chunks = [];
  for await (const chunk of read(input, { columns: ["y", "classification"] })) chunks.push(chunk);
  assert.deepEqual(Object.keys(chunks[0]), ["length", "source", "epsg", "y", "classification"]);
  assert.deepEqual(
    [chunks[0].source, chunks[0].epsg, chunks[0].classification.constructor],
    [input, 26910, Uint8Array],
  );
  const lines = chunks.flatMap(({ y }) => Array.from(y, Math.floor));
  assert.equal(lines.length, 300_000);
  assert.ok(lines.every((line, point) => line === 4_877_000 + Math.floor(point / 1000)));
});

test("a slow consumer holds the reader back, and breaking out cancels", async (t) => {
  const folder = scratch(t);
  const bytes = readFileSync(survey(folder, 1000, 1000));
  let furthest = 0;
  class Watched extends Blob {
    slice(start, end) {
      if (end - start > 20_000) furthest = Math.max(furthest, end);
      return super.slice(start, end);
    }
  }
  const stream = read(new Watched([bytes]), { workers: 1 }).pipe("grid", {
    inc: 1,
    output: join(folder, "dem.tif"),
  });
  for await (const chunk of stream) {
    assert.ok(chunk.mean.length > 0);
    await sleep(300);
    break;
  }
  assert.ok(furthest > 0 && furthest < bytes.length / 3, `${furthest} of ${bytes.length}`);
  assert.deepEqual([readdirSync(folder), stream.summary], [["survey.laz"], undefined]);
});

test("an abort or a throwing callback leaves the old output alone", async (t) => {
  const folder = scratch(t);
  const output = join(folder, "dem.tif");
  writeFileSync(output, "old");
  const grid = (options) => read(example, options).pipe("grid", { inc: 0.2, output, overwrite: true }).run();
  await failsWith(grid({ signal: AbortSignal.abort() }), "cancelled", /aborted/);
  for (const stage of ["opening", "reading", "writing"]) {
    const controller = new AbortController();
    const onProgress = (progress) => progress.stage === stage && controller.abort("why");
    await assert.rejects(grid({ signal: controller.signal, onProgress }), {
      name: "AbortError",
      cause: "why",
    });
    await assert.rejects(
      grid({ onProgress: (progress) => assert.notEqual(progress.stage, stage) }),
      assert.AssertionError,
    );
  }
  assert.deepEqual([readdirSync(folder), readFileSync(output, "utf8")], [["dem.tif"], "old"]);
});

test("every kind of source reads alike, also in concurrent runs", async () => {
  const bytes = readFileSync(example);
  const offset = new Uint8Array([0, ...bytes]).subarray(1);
  const sources = [
    pathToFileURL(example),
    bytes,
    offset,
    new Blob([bytes]),
    new File([bytes], "a.laz"),
    [{ source: bytes }],
  ];
  const want = await info(example, { scan: true });
  for (const got of await Promise.all(sources.map((source) => info(source, { scan: true }))))
    assert.deepEqual(got, want);
  assert.equal((await info([bytes, { source: bytes, classes: 7 }])).count, 60_000 + want.classes[7]);
});

test("errors have a code and name the file and the cause", async (t) => {
  const output = join(scratch(t), "dem.tif");
  const cut = new File([readFileSync(example).subarray(0, 9000)], "cut.laz");
  await failsWith(info(cut), "damaged", /^cut\.laz: .*cut short/);
  await failsWith(info("absent.laz"), "not_found", /^absent\.laz/);
  await failsWith(info(7), "invalid_argument", /a source is/);
  await failsWith(read(example, { onprogress() {} }).run(), "invalid_argument", /onprogress/);
  await failsWith(read(example, { workers: 0 }).run(), "invalid_argument", /workers/);
  await failsWith(read(example, { region: [1, 0, 0, 1] }).run(), "invalid_region", /reversed/);
  await failsWith(read(example, { region: [0, NaN, 0, 1] }).run(), "invalid_region", /finite/);
  await failsWith(read(example, { src_srs: "EPSG:99999" }).run(), "crs", /99999/);
  await failsWith(read(example).pipe("grid", { inc: 1e-4, output }).run(), "too_large", /survey\.laz.*limit/);
  await failsWith(
    read(example)
      .pipe("grid", { inc: 1, output: join(output, "a") })
      .run(),
    "io",
    /dem\.tif.*folder/,
  );

  const appears = ({ stage }) => stage === "writing" && writeFileSync(output, "theirs");
  await failsWith(
    read(example, { onProgress: appears }).pipe("grid", { inc: 0.2, output }).run(),
    "output_exists",
    /dem/,
  );
  assert.equal(readFileSync(output, "utf8"), "theirs");
});

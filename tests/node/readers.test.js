import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { BaseReader, info, read, registerReader } from "swathe";

import "../../examples/custom-reader.js";
import { serve } from "./server.js";
import { failsWith, scratch } from "./support.js";

const line = (west) =>
  new Float64Array(Array.from({ length: 120_000 }, (_, step) => [west + step, 5000, 7]).flat());

test("the example's files are found, clipped and skipped like any other", async (t) => {
  const folder = scratch(t);
  writeFileSync(join(folder, "a.xyzb"), line(1000));
  writeFileSync(join(folder, "b.XYZB"), line(200_000));
  const clip = async () => {
    const { summary } = await read(folder, { region: [1000, 1099, 0, 9000], sidecars: "beside" }).run();
    return [summary.pointsRead, summary.pointsUsed, summary.passedOver.onSidecar];
  };
  assert.deepEqual(
    [await clip(), await clip()],
    [
      [240_000, 100, 0],
      [120_000, 100, 1],
    ],
  );

  const server = await serve(t, folder);
  for (const source of [`${server.url}/a.xyzb`, new File([line(1000)], "a.xyzb")]) {
    assert.deepEqual((await info(source)).bounds, [1000, 120_999, 5000, 5000, 7, 7]);
  }
  await failsWith(
    info(new File(["short"], "c.xyzb")),
    "damaged",
    /c\.xyzb: its reader failed: the last point is cut short/,
  );
});

test("a reader has arguments, a CRS, bounds and columns of its own", async () => {
  let open = 0;
  registerReader(
    class extends BaseReader {
      static name = "notes";
      static extensions = ["notes"];
      static argNames = ["z"];
      crs = 32610;

      extractBounds() {
        return this.file.name === "far.notes" ? [9000, 9001, 9000, 9001] : undefined;
      }

      async *readChunks() {
        open++;
        try {
          const x = this.file.name === "far.notes" ? 9000 : 1000;
          const [first, second] = await Promise.all([this.file.read(0, 1), this.file.read(1)]);
          yield { length: 1, x: [x], y: [x], z: [this.args.z], note: Int16Array.of(first[0] - second[0]) };
        } finally {
          open--;
        }
      }
    },
  );
  const files = ["near.notes", "far.notes"].map((name) => new File(["ad"], name));
  const stream = read(files, { z: 4, region: [900, 1100, 900, 1100] });
  const chunks = [];
  for await (const { epsg, z, note } of stream) chunks.push([epsg, z, note]);
  assert.deepEqual(chunks, [[32610, Float64Array.of(4), Int16Array.of(-3)]]);
  assert.deepEqual([stream.summary.pointsRead, open], [1, 0]);
});

test("a reader's mistakes are named", async () => {
  let chunks;
  registerReader({ name: "faulty", extensions: [".faulty"], readChunks: () => chunks });
  const point = { x: [1], y: [2], z: [3] };
  for (const [given, pattern] of [
    [[{ x: [1], y: [2] }], /no `z`/],
    [[{ ...point, x: [1, 2] }], /1 values of `y` in a chunk of 2/],
    [[{ ...point, z: [NaN] }], /not a finite number/],
    [[{ ...point, z: ["3"] }], /`z` should be an array of numbers/],
    [[point, { ...point, w: [1] }], /columns differ/],
  ]) {
    chunks = given;
    await failsWith(info(new File(["?"], "a.faulty")), "damaged", pattern);
  }
  assert.throws(() => registerReader(class extends BaseReader {}), /needs a `name`/);
});

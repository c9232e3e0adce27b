// The packed tarball, installed outside the checkout.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { example, installPackage, root } from "./support.js";

test("the packed package", async (t) => {
  const { folder, installed, run } = installPackage(t);

  await t.test("makes a DEM, and lets Node exit", () => {
    const script = `
      import { read } from "swathe";
      const { summary } = await read(${JSON.stringify(example)}).pipe("grid:inc=2,output=dem.tif").run();
      console.log(String(summary.grid.size));
      await read(${JSON.stringify(example)})[Symbol.asyncIterator]().next();
      setTimeout(() => process.exit(1), 5000).unref();`;
    assert.equal(run(process.execPath, "--input-type=module", "-e", script), "100,75\n");
    assert.ok(existsSync(join(folder, "dem.tif")));
  });

  await t.test("passes publint and attw", () => {
    assert.match(run(join(root, "node_modules/.bin/publint"), "run", "swathe.tgz", "--strict"), /All good/);
    assert.doesNotThrow(() =>
      run(join(root, "node_modules/.bin/attw"), "swathe.tgz", "--profile", "esm-only"),
    );
  });

  await t.test("resolves for require", () => {
    assert.match(run(process.execPath, "-p", `require.resolve("swathe")`), /node_modules.swathe.pkg/);
  });

  await t.test("has types that accept good programs and refuse bad ones", () => {
    writeFileSync(
      join(folder, "use.mts"),
      `
      import { info, read, registerHook, SwatheError, type Summary } from "swathe";
      for await (const { length, x, intensity } of read("a", { columns: ["x", "intensity"], region: [0, 1, 0, 1] as const })) {
        const typed: [number, Float64Array, Uint16Array] = [length, x, intensity];
      }
      for await (const sums of read("a").pipe("points2pixels", { x_inc: "1s" }).pipe("multi_stack")) sums.weight_sum.at(0);
      const summary: Summary = (await read(new Blob()).pipe("grid", { inc: 1, output: "a" }).run()).summary;
      const epsg: number | null = (await info("a", { scan: true })).epsg;
      const path: string | undefined = (await read("a").run()).outputs["dem.tif"];
      const isDamage = (error: SwatheError) => error.code === "damaged";
      registerHook({ name: "a", stage: "file", run: (entries) => entries.filter((entry) => entry.dst_fn.endsWith("z")) });
      registerHook({ name: "b", stage: "stream", run: async (chunk) => ({ ...chunk, z: chunk.z.map((z) => -z) }) });
      for await (const { x } of read("a").pipe((chunk) => { chunk.keep = chunk.classification; })) x.at(0);
      // @ts-expect-error
      read("a").pipe("grid", { inc: 1, output: "a", mode: true });
      // @ts-expect-error
      for await (const { z } of read("a", { columns: ["x"] }));`,
    );
    assert.equal(
      run(join(root, "node_modules/.bin/tsc"), "--strict", "--noEmit", "--module", "nodenext", "use.mts"),
      "",
    );
  });

  await t.test("has a main wasm module of at most 1.3 MB gzipped", () => {
    const { length } = gzipSync(readFileSync(join(installed, "pkg/dist/swathe.wasm")));
    assert.ok(length <= 1.3e6, `it has ${length} bytes, and \`npm run build\` lists them by crate`);
  });
});

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as swathe from "swathe";

import { example, failsWith, scratch } from "./support.js";

const { BatchStream, batch, read, zonalStats } = swathe;
const site = [-123, 44];
const same = (value) => value;

async function demIn(t) {
  const output = join(scratch(t), "dem.tif");
  await read(example).pipe("grid", { inc: 20, output }).run();
  return output;
}

test("every call refuses an option that it does not know", async (t) => {
  const url = await demIn(t);
  const typo = { max_wrokers: 2 };
  const recipe = [example, "--hook", "list"];
  const calls = {
    read: () => read(example, typo).run(),
    source: () => read({ source: example, ...typo }).run(),
    hook: () => read(example).pipe("range-z", typo).run(),
    closure: () => read(example).pipe(same, typo).run(),
    "stream.run": () => read(example).run(typo),
    "a module's hook": () => read({ module: example, hooks: [{ name: "list", ...typo }] }).run(),
    readRaster: () => swathe.readRaster(url, typo)[Symbol.asyncIterator]().next(),
    info: () => swathe.info(example, typo),
    index: () => swathe.index(example, typo),
    run: () => swathe.run(recipe, typo),
    explain: () => swathe.explain(recipe, typo),
    catalog: () => swathe.catalog("hooks", typo),
    batch: () => batch([1], same, typo),
    toCSV: async () => (await batch([1], same)).toCSV(typo),
    BatchStream: () => new BatchStream([1], same, typo),
    registerHook: () => swathe.registerHook({ name: "mine", stage: "stream", run: same, ...typo }),
    stats: () => zonalStats.raster.stats(site, { url, ...typo }),
    prepare: () => zonalStats.raster.prepare([site], { url, ...typo }),
    "job.run": async () => (await zonalStats.raster.prepare([site], { url })).run(typo),
    search: () => swathe.resolveSources({ search: { url: "http://127.0.0.1:9", ...typo } }),
    resolveSources: () => swathe.resolveSources({ url, ...typo }),
    sourceFromItem: () => swathe.sourceFromItem({ assets: { data: { href: url } } }, typo),
  };
  for (const [name, call] of Object.entries(calls)) {
    await t.test(name, () => failsWith((async () => call())(), "invalid_argument", /max_wrokers/));
  }
});

test("an error's remedies are data, and following them works", async (t) => {
  const folder = scratch(t);
  const [bare, output] = [join(folder, "bare.xyz"), join(folder, "all.csv")];
  writeFileSync(bare, "500000 4870000 1\n");
  writeFileSync(output, "old");
  const [own, options] = [{}, {}];
  const attempt = () =>
    read([example, { source: bare, ...own }], options)
      .pipe("write", { output })
      .run();
  const followed = [];
  for (let done; !done && followed.length < 3;) {
    done = await attempt().catch(({ message, reason, remedies: [remedy] }) => {
      assert.ok(message.includes(`\`${remedy.name}\``) && !reason.includes(remedy.name), message);
      followed.push([remedy.kind, remedy.name, remedy.file]);
      if (remedy.kind === "option") options[remedy.name] = JSON.parse(remedy.value);
      else own[remedy.name] = "EPSG:26910";
    });
  }
  assert.deepEqual(followed.sort(), [
    ["option", "overwrite", null],
    ["reader_argument", "src_srs", bare],
  ]);
});

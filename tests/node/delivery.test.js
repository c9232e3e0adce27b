// Tiling a survey and checking it, against the command's output.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";

import { read } from "swathe";

import { example, native, scratch } from "./support.js";

test("tiles have the command's bytes", async (t) => {
  const folder = scratch(t);
  native("swathe", "convert", example, "--tile", 100, "-o", join(folder, "theirs/{x}_{y}.laz"), "--quiet");
  const output = join(folder, "ours/{x}_{y}.laz");
  const { summary } = await read(example).pipe("write", { tile: 100, output }).run();
  assert.ok(summary.outputs.length > 1);
  for (const ours of summary.outputs) {
    assert.ok(readFileSync(ours).equals(readFileSync(join(folder, "theirs", basename(ours)))), ours);
  }
});

test("a check has the command's bytes", async (t) => {
  const folder = scratch(t);
  for (const ending of ["json", "html"]) {
    const [ours, theirs] = ["ours", "theirs"].map((name) => join(folder, `${name}.${ending}`));
    native("swathe", "check", example, "-o", theirs, "--quiet");
    await read(example).pipe("check", { output: ours }).run();
    assert.equal(readFileSync(ours, "utf8"), readFileSync(theirs, "utf8"));
  }
  assert.equal(JSON.parse(readFileSync(join(folder, "ours.json"), "utf8")).summary.count, 60000);
});

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

import { SwatheError } from "swathe";

import { serve } from "./server.js";

// Tests read files that are not theirs to write beside. Those of sidecars turn them on.
process.env.SWATHE_SIDECARS = "off";
process.env.SWATHE_OFFLINE = "1";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const example = join(root, "examples/survey.laz");
export const corpus = join(root, "../shared/corpus");

/** Options for a test that reads the corpus. Under CI it runs, and so fails, without one. */
export const needsCorpus = {
  skip: !existsSync(corpus) && process.env.CI !== "true" && "there is no corpus beside the checkout",
};

/** Runs `check(name, location, want)` as a subtest for each public file of a kind, on disk and on a server. */
export async function eachInCorpus(t, kind, check) {
  const expected = Object.entries(JSON.parse(readFileSync(join(corpus, "expected.json"))));
  const files = expected.filter(([, want]) => want.kind === kind);
  assert.ok(files.length > 0);
  for (const base of [corpus, (await serve(t, corpus)).url]) {
    for (const [name, want] of files) await t.test(name, () => check(name, `${base}/${name}`, want));
  }
}

/** A program that `cargo build --workspace` made. */
export function nativePath(name) {
  return join(process.env.CARGO_TARGET_DIR ?? join(root, "target"), "debug", name);
}

export function native(name, ...words) {
  return execFileSync(nativePath(name), words.map(String), { encoding: "utf8" });
}

export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "swathe-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Packs the package, and installs it in a folder of its own with no Rust on the path. */
export function installPackage(t) {
  const folder = scratch(t);
  const PATH = process.env.PATH.split(delimiter)
    .filter((each) => !existsSync(join(each, "cargo")))
    .join(delimiter);
  // A process that idle workers kept alive would never end, and so would hit the timeout.
  const options = { cwd: folder, encoding: "utf8", timeout: 120_000, env: { ...process.env, PATH } };
  const run = (program, ...words) => execFileSync(program, words, options);
  const [{ filename }] = JSON.parse(run("npm", "pack", root, "--ignore-scripts", "--json"));
  renameSync(join(folder, filename), join(folder, "swathe.tgz"));
  writeFileSync(join(folder, "package.json"), `{ "private": true, "type": "module" }`);
  run("npm", "install", "./swathe.tgz", "--offline", "--no-audit", "--silent");
  return { folder, installed: join(folder, "node_modules/swathe"), run };
}

/** A generated survey of two points to the square metre. */
export function survey(folder, width, height) {
  const path = join(folder, "survey.laz");
  native("swathe-fixtures", path, width, height);
  return path;
}

export function failsWith(promise, code, pattern) {
  return assert.rejects(promise, (error) => {
    assert.ok(error instanceof SwatheError, String(error));
    assert.equal(error.code, code, error.message);
    assert.match(error.message, pattern);
    return true;
  });
}

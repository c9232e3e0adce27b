// The package's declarations, as strict TypeScript sees them from a project that has installed it.
import assert from "node:assert/strict";
import { cpSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as swathe from "swathe";
import ts from "typescript";

import { root, scratch } from "./support.js";

const BUNDLER = { module: "esnext", moduleResolution: "bundler" };

/** Checks that `sources`, which maps names to TypeScript modules, compiles in a project that also has `packages`. */
function compiles(t, sources, settings, packages = []) {
  const folder = scratch(t);
  for (const path of ["package.json", "pkg/dist/types"])
    cpSync(join(root, path), join(folder, "node_modules/swathe", path), { recursive: true });
  for (const name of ["@types", ...packages])
    symlinkSync(join(root, "node_modules", name), join(folder, "node_modules", name));
  const paths = Object.keys(sources).map((name) => join(folder, `${name}.mts`));
  Object.values(sources).forEach((code, index) => writeFileSync(paths[index], code));
  const common = { strict: true, skipLibCheck: true, target: "es2023", typeRoots: ["node_modules/@types"] };
  const { options, errors } = ts.convertCompilerOptionsFromJson({ ...common, ...settings }, folder);
  const faults = [...errors, ...ts.getPreEmitDiagnostics(ts.createProgram(paths, options))];
  const host = { getCanonicalFileName: String, getCurrentDirectory: () => folder, getNewLine: () => "\n" };
  assert.equal(ts.formatDiagnostics(faults, host), "");
}

test("every `js` example in the docs passes strict TypeScript", (t) => {
  const pages = readdirSync(join(root, "docs"), { recursive: true }).filter((name) => name.endsWith(".md"));
  const examples = ["README.md", ...pages.map((name) => join("docs", name))].flatMap((page) =>
    [...readFileSync(join(root, page), "utf8").matchAll(/^```js\n(.*?)^```$/gms)].map(([, code], index) => [
      `${page.replace(/\W/g, "-")}-${index + 1}`,
      code,
    ]),
  );
  assert.ok(examples.length > 10);
  // Short examples leave out their import.
  const declared = Object.keys(swathe).map((name) => `const ${name}: typeof swathe.${name};`);
  const globals = `import * as swathe from "swathe"; declare global { ${declared.join("\n")} }`;
  compiles(t, { ...Object.fromEntries(examples), globals }, { module: "nodenext", types: ["node"] });
});

test("results and hooks have exact types", (t) => {
  const program = `
    import { batch, info, read, registerHook } from "swathe";
    const described = await info("a");
    if (described.kind === "points") described.count satisfies number;
    // @ts-expect-error A raster has no count.
    described.count satisfies number;

    const table = await (await batch([1], (item) => item)).toArrow();
    table.numRows satisfies number;
    // @ts-expect-error
    table.rowCount;

    registerHook({ name: "a", stage: "file", argNames: { by: "How far" }, run: (_, { by }: { by?: number }) => {} });
    // @ts-expect-error It has no such argument.
    registerHook({ name: "b", stage: "stream", argNames: ["by"], run: (_, { bye }) => {} });
    read("a").pipe((chunk) => {
      chunk.keep = chunk.classification.map((code) => code === 2);
      chunk.z = new Float64Array(chunk.length);
    });`;
  compiles(t, { program }, { module: "nodenext", types: ["node"] }, ["apache-arrow"]);
});

test("under `moduleResolution: bundler`, an output has the type of the program's runtime", (t) => {
  const program = (check) => ({
    program: `import { loadPlugin, read } from "swathe"; const output = (await read("a").run()).outputs.a; ${check}`,
  });
  const inNode = `output satisfies string; await loadPlugin("a");`;
  const inBrowser = "output satisfies File;";
  const refused = (code) => `\n// @ts-expect-error\n${code}`;
  compiles(t, program(inNode + refused("output.size")), { ...BUNDLER, lib: ["es2023"], types: ["node"] });
  // This project also checks the declarations themselves, which must not need the optional `apache-arrow`.
  const checkingDeclarations = { ...BUNDLER, types: [], skipLibCheck: false, skipDefaultLibCheck: true };
  compiles(t, program(inBrowser + refused("output satisfies string")), checkingDeclarations);
  compiles(t, program(inNode + inBrowser), { ...BUNDLER, types: ["node"] });
});

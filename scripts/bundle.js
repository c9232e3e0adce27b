// Writes the TypeScript types of the Rust options, then the package's JavaScript and wasm.
import { copyFile, cp, writeFile } from "node:fs/promises";

import { build } from "esbuild";
import { compile } from "json-schema-to-typescript";

import { action, definitions, hooks, readers } from "./schemas.js";

const properties = Object.fromEntries(
  hooks.flatMap((hook) => hook.names.map((name) => [name, hook.arguments])),
);
const hookArgs = {
  description: "The arguments of each hook.",
  type: "object",
  properties,
  required: Object.keys(properties),
};

for (const {
  stages,
  arguments: { $ref },
} of hooks.filter((hook) => hook.stages.length > 1)) {
  const definition = definitions[$ref.split("/").pop()];
  definition.properties = { ...definition.properties, stage: { description: "When it runs.", enum: stages } };
}

definitions.Spelling = { tsType: "number | string | readonly (number | string)[]" };

// One set of arguments serves a directory of several formats, so a name has the type of any format that takes it.
for (const reader of readers) {
  const { properties = {} } = definitions[reader.arguments.$ref.split("/").pop()];
  for (const [name, type] of Object.entries(properties)) {
    const known = definitions.ReaderArgs.properties[name];
    definitions.ReaderArgs.properties[name] = known
      ? { description: known.description, anyOf: [known, type] }
      : type;
  }
}

// Each kind of `Info` has the other's fields as undefined, so that either can be destructured without a test of `kind`.
const infoKinds = [definitions.PointInfo, definitions.RasterInfo];
for (const name of infoKinds.flatMap((kind) => Object.keys(kind.properties))) {
  for (const kind of infoKinds) kind.properties[name] ??= { tsType: "undefined" };
}

// Beside a description, a reference would be expanded into a numbered copy of its type.
const schema = JSON.parse(JSON.stringify({ ...hookArgs, definitions }), (_, value) => {
  const reference = value?.allOf?.[0].$ref;
  return reference ? { description: value.description, tsType: reference.split("/").pop() } : value;
});
const style = { additionalProperties: false, unreachableDefinitions: true, bannerComment: "", format: false };
await writeFile("pkg/generated/types.ts", await compile(schema, "HookArgs", style));
await writeFile("pkg/generated/action.ts", await compile(action, "Action", style));

// A single file for each thread starts faster than a tree of modules, and a CommonJS worker faster still.
const common = { bundle: true, external: ["apache-arrow"], outdir: "pkg/dist", logLevel: "warning" };
const node = { ...common, platform: "node", target: "node20" };
await build({ ...node, entryPoints: { node: "node/src/index.ts" }, format: "esm" });
await build({
  ...node,
  entryPoints: { "node-worker": "node/src/worker.ts" },
  format: "cjs",
  outExtension: { ".js": ".cjs" },
});
await build({
  ...common,
  entryPoints: {
    web: "web/src/index.ts",
    "web-worker": "web/src/worker.ts",
    "web-disk": "web/src/opfs-worker.ts",
  },
  alias: { "#runtime": "./web/src/runtime.ts" },
  target: "es2022",
  format: "esm",
});
await copyFile("pkg/generated/swathe_wasm_bg.wasm", "pkg/dist/swathe.wasm");
await cp("pkg/generated/parts", "pkg/dist/parts", { recursive: true });
await copyFile("pkg/generated/swathe_batch_wasm_bg.wasm", "pkg/dist/swathe-batch.wasm");
await copyFile("pkg/generated/swathe_command_wasm_bg.wasm", "pkg/dist/swathe-command.wasm");

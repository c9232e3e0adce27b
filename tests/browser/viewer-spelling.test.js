import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { buildSync } from "esbuild";

import { root, scratch } from "../node/support.js";
import { shell } from "./viewer-support.js";

const [bundle] = buildSync({
  entryPoints: [join(root, "web/viewer/src/process/recipe-text.ts")],
  format: "esm",
  write: false,
}).outputFiles;
const { asCommand, asJavaScript, asYaml } = await import(
  `data:text/javascript,${encodeURIComponent(bundle.text)}`
);

const PIECES = [
  ..."'\"`$\\,:=#&;|*?[]!~@-() \n\té\u2028\u0085",
  "a",
  "1",
  "true",
  "null",
  "END",
  "\nEND\n",
  "$(exit 1)",
  ": ",
  " #",
  "charts",
];

test("a copied recipe reads and writes exactly the names that it was given", async (t) => {
  let seed = 1;
  const random = (below) => (seed = (seed * 48_271) % 2_147_483_647) % below;
  const word = () => Array.from({ length: 1 + random(4) }, () => PIECES[random(PIECES.length)]).join("");
  for (let round = 0; round < 60; round++) {
    const [folder, path, output] = [scratch(t), `${word()}.csv`, `${word()}.xyz`];
    const recipe = {
      swathe: 1,
      modules: [{ path }],
      global_hooks: [{ name: "write", args: { output, fmt: "%.0f" } }],
    };
    writeFileSync(join(folder, path), `x,y,z\n1000,2000,${round}\n`);
    writeFileSync(join(folder, "recipe.yaml"), asYaml(recipe));
    for (const text of ["swathe run recipe.yaml", asCommand(recipe)]) {
      assert.equal(shell(folder, text, output).toString(), `1000 2000 ${round}\n`, text);
      rmSync(join(folder, output));
    }
    const body = asJavaScript(recipe).replace(/^import.*/, "");
    const read = (source) => ({ pipe: (name, args) => ({ run: () => ({ outputs: [source, name, args] }) }) });
    const given = await new Function("read", `return (async () => { ${body} return outputs; })()`)(read);
    assert.deepEqual(given, [path, "write", recipe.global_hooks[0].args]);
  }
});

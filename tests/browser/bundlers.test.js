// The packed package in pages that are built with no configuration.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { build, createServer } from "vite";
import webpack from "webpack";

import { serve } from "../node/server.js";
import { example, installPackage, native, root } from "../node/support.js";
import { download, launch } from "./support.js";

// The first output needs parts, and is large enough for the worker that writes to OPFS.
const program = (from) => `
  import { read } from "${from}";
  window.make = async () => {
    const [file] = document.querySelector("input").files;
    await read(Array(11).fill(file)).pipe("write", { output: "large.las" }).run();
    return (await read(file).pipe("grid", { inc: 1, output: "dem.tif" }).run()).outputs["dem.tif"];
  };`;

test("the packed package", async (t) => {
  const { folder, run } = installPackage(t);
  const context = await launch(t);
  const write = (name, text) => writeFileSync(join(folder, name), text);
  const writePage = (name, script) => write(name, `<input type="file"><script ${script}</script>`);
  native("swathe", "grid", example, "--inc", 1, "-o", join(folder, "dem.tif"), "--quiet");
  mkdirSync(join(folder, "src"));
  write("src/index.js", program("swathe"));
  writePage("index.html", `type="module" src="/src/index.js">`);

  async function makesDem(url) {
    const page = await context.newPage();
    await page.goto(url);
    await page.waitForFunction(() => window.make);
    await page.setInputFiles("input", example);
    assert.ok(readFileSync(join(folder, "dem.tif")).equals(await download(page, () => window.make())));
    assert.ok(await page.evaluate(async () => (await navigator.storage.estimate()).usage > 16 << 20));
    await page.close();
  }

  await t.test("makes a DEM from a bare module script", async (t) => {
    writePage("bare.html", `type="module">${program("./node_modules/swathe/pkg/dist/web.js")}`);
    await makesDem(`${(await serve(t, folder)).url}/bare.html`);
  });

  await t.test("makes a DEM in Vite's development server", async (t) => {
    const server = await createServer({
      root: folder,
      logLevel: "error",
      server: { host: "127.0.0.1", port: 0 },
    });
    t.after(() => server.close());
    await makesDem((await server.listen()).resolvedUrls.local[0]);
  });

  await t.test("makes a DEM in Vite's build", async (t) => {
    await build({ root: folder, logLevel: "error" });
    await makesDem((await serve(t, join(folder, "dist"))).url);
  });

  await t.test("makes a DEM in webpack's build", async (t) => {
    const stats = await promisify(webpack)({
      context: folder,
      mode: "production",
      output: { path: join(folder, "packed") },
    });
    assert.ok(!stats.hasErrors(), String(stats));
    writePage("packed/index.html", `src="main.js">`);
    await makesDem((await serve(t, join(folder, "packed"))).url);
  });

  await t.test("tells a bundler's TypeScript that outputs are Files", () => {
    write(
      "use.ts",
      `import { read } from "swathe"; const file: File | undefined = (await read("a").run()).outputs.a;`,
    );
    assert.equal(
      run(join(root, "node_modules/.bin/tsc"), "--strict", "--noEmit", "--module", "preserve", "use.ts"),
      "",
    );
  });
});

// `npx swathe`, installed from the packed package, beside the native command.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { example, nativePath, root, scratch } from "./support.js";

test("the packed command", async (t) => {
  const project = scratch(t);
  const npm = (...words) => execFileSync("npm", words, { cwd: project, encoding: "utf8", stdio: "pipe" });
  const packed = JSON.parse(
    npm("pack", root, join(root, "examples/swathe-plugin-tides"), "--ignore-scripts", "--json"),
  );
  writeFileSync(join(project, "package.json"), "{}");
  npm(
    "install",
    "--offline",
    "--no-audit",
    "--ignore-scripts",
    ...packed.map(({ filename }) => `./${filename}`),
  );
  const bin = join(project, "node_modules/.bin/swathe");

  /** A working directory within the project, with a home of its own. */
  function place(name) {
    const cwd = join(project, name);
    const options = { cwd, env: { PATH: process.env.PATH, HOME: join(cwd, "home") }, encoding: "utf8" };
    const write = (file, text) => {
      mkdirSync(dirname(join(cwd, file)), { recursive: true });
      writeFileSync(join(cwd, file), text);
    };
    write("bad.yaml", "modules: [a.laz]\nglobal_hooks: [audti]");
    copyFileSync(example, join(cwd, "a.laz"));
    const swathe = (words, program = bin) => {
      const { status, stdout, stderr } = spawnSync(program, words.split(" ").filter(Boolean), options);
      const steady = (text) => text.replaceAll(cwd, "").replace(/in [\d.]+ s/, "in time");
      return { status, stdout: steady(stdout), stderr: steady(stderr) };
    };
    return { cwd, options, write, swathe, read: (file) => readFileSync(join(cwd, file)) };
  }

  await t.test("shares a plan's tasks with the native one", () => {
    const { swathe, read } = place("plan");
    const native = nativePath("swathe");
    const recipe = "a.laz --hook grid:inc=1,mode=stddev,output=dem.tif --hook raster_fill";
    assert.equal(swathe(`plan ${recipe} --tile-size 128`).stdout, "4\n");
    for (const [task, program] of [bin, native, native, bin].entries())
      assert.match(swathe(`run plan.json --task ${task}`, program).stderr, /^Did task/);
    assert.equal(swathe("run plan.json --task 1").stderr, "Task 1 was done already\n");
    assert.match(swathe("merge plan.json").stderr, /^Merged 4 tasks/);
    swathe(`run ${recipe} -D single`, native);
    for (const name of ["dem.tif", "dem_filled.tif"]) assert.deepEqual(read(name), read(`single/${name}`));
  });

  await t.test("says and writes what the native one does", () => {
    const [ours, theirs] = [place("node"), place("native")];
    for (const words of [
      "",
      "--version",
      "run --help",
      "gird",
      "grid a.laz --inc 1",
      "grid a.laz -o dem.tif --inc 2 --classes 2 --threads 2",
      "grid a.laz -o dem.tif --inc 2",
      "convert a.laz -o out.laz --min-z 120.0 --export r.yaml",
      "run r.yaml --explain",
      "run r.yaml -D out --pipe",
      "run a.laz -H secret",
      "info a.laz --scan",
      "info dem.tif --json",
      "info gone.laz --json",
      "index a.laz",
      "recipes validate r.yaml",
      "recipes validate r.yaml bad.yaml",
      "presets list",
      "hooks info gird",
    ]) {
      assert.deepEqual(ours.swathe(words), theirs.swathe(words, nativePath("swathe")), words);
    }
    for (const file of ["dem.tif", "r.yaml", "out/out.laz"])
      assert.ok(ours.read(file).equals(theirs.read(file)), file);
    assert.ok(JSON.parse(ours.swathe("recipes schema").stdout).properties.modules);
  });

  await t.test("loads a plugin only when it is named", () => {
    const { write, swathe, read } = place("plugin");
    write(
      "in/a.snd",
      JSON.stringify([
        { east: 1, north: 2, depth: 3 },
        { east: 4, north: 5, depth: -200 },
      ]),
    );
    write("empty.snd", "");
    assert.match(swathe("run in/a.snd --hook underwater").stderr, /unknown hook `underwater`/);
    assert.equal(swathe("run in/a.snd empty.snd --flooded --plugin swathe-plugin-tides").status, 0);
    assert.equal(String(read("flooded.csv")), "x,y,depth\n1,2,118\n");
    assert.match(
      swathe("hooks list --plugin swathe-plugin-tides").stdout,
      /^underwater +stream +swathe-plugin-tides +Keeps/m,
    );
    assert.match(swathe("hooks info underwater --plugin swathe-plugin-tides").stdout, /level\n +The height/);
    const thrown = swathe("run a.laz underwater:level=high --plugin swathe-plugin-tides");
    assert.deepEqual(thrown, {
      status: 1,
      stdout: "",
      stderr: "error: a.laz: underwater: `level` must be a number\n",
    });
  });

  await t.test("loads the user's own hooks and readers, and nothing from the working directory", () => {
    const { write, swathe } = place("own");
    write(
      "home/.swathe/hooks/hello.mjs",
      `export default { name: "hello", stage: "post", run: (all) => console.log(all.length) };`,
    );
    write(
      "home/.swathe/readers/one.cjs",
      `module.exports = { name: "one", extensions: ["yaml"], readChunks: () => [{ x: [1], y: [2], z: [3] }] };`,
    );
    for (const file of [".swathe/hooks/a.js", "hooks/a.js"]) write(file, "process.exit(9);");
    assert.deepEqual(swathe("run a.laz hello -q --config ."), { status: 0, stdout: "1\n", stderr: "" });
    assert.match(swathe("readers list").stdout, /^one +\/home\/.swathe\/readers\/one.cjs/);
    assert.equal(JSON.parse(swathe("info bad.yaml --json").stdout).count, 1);
    write("home/.swathe/hooks/torn.mjs", "export default {");
    assert.match(swathe("hooks list").stderr, /^error: .*torn.mjs: cannot load its hooks/);
  });

  await t.test("cleans up when it is interrupted", async () => {
    const { cwd, options, write } = place("stopped");
    const stall = `() => { console.log("stalled"); return new Promise((end) => setTimeout(end, 60_000)); }`;
    write(
      "home/.swathe/hooks/stall.mjs",
      `export default { name: "stall", stage: "stream", run: ${stall} };`,
    );
    const child = spawn(bin, ["run", "a.laz", "stall", "write:output=o.csv", "-D", "out"], options);
    await once(child.stdout, "data");
    child.kill("SIGINT");
    assert.deepEqual(await once(child, "close"), [130, null]);
    assert.deepEqual(readdirSync(join(cwd, "out")), []);
  });
});

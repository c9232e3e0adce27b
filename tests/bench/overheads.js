// What reprojection and start-up cost: `node tests/bench/overheads.js LARGE.laz`.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const [large] = process.argv.slice(2);
const small = "examples/survey.laz";
const folder = mkdtempSync(join(tmpdir(), "swathe-bench-"));
const output = join(folder, "dem.tif");

const swathe = (...words) => ["target/release/swathe", ...words];
const node = (code) => [process.execPath, "--input-type=module", "--eval", code];
const gridInCli = (inc) => swathe("grid", large, "--inc", inc, "-o", output, "--overwrite", "--quiet");
const gridInNode = (source, inc) =>
  node(`const start = performance.now();
    const { read } = await import("swathe");
    await read(${JSON.stringify(source)}).pipe("grid", ${JSON.stringify({ inc, output, overwrite: true })}).run();
    console.log(performance.now() - start);`);

/** Runs the commands in turn, so that a drift in the machine's speed reaches all alike. */
function race(runs, commands) {
  const samples = commands.map(() => []);
  for (let run = 0; run < runs; run++) {
    commands.forEach(([program, ...words], index) => {
      const start = performance.now();
      const printed = execFileSync(program, words, { encoding: "utf8" });
      samples[index].push({ process: performance.now() - start, own: Number(printed) });
    });
  }
  const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
  return samples.map((times) => ({
    process: median(times.map((time) => time.process)),
    own: median(times.map((time) => time.own)),
  }));
}

const show = (label, milliseconds) => console.log(`${label.padEnd(48)}${milliseconds.toFixed(0)} ms`);

for (const [name, grid] of [
  ["CLI", gridInCli],
  ["Node", (inc) => gridInNode(large, inc)],
]) {
  const [own, reprojected] = race(9, [grid("1"), grid("1s")]);
  show(`${name}, 1 m cells in the survey's CRS`, own.process);
  show(
    `${name}, 1s cells in EPSG:4326 (${(reprojected.process / own.process).toFixed(2)} times)`,
    reprojected.process,
  );
}
const [info, first, bare] = race(21, [swathe("info", small), gridInNode(small, 1), node("")]);
show("swathe info, whole process", info.process);
show("Node, from import to the first DEM", first.own);
show("Node, whole process", first.process);
show("Node doing nothing, whole process", bare.process);
rmSync(folder, { recursive: true });

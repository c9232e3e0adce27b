// Makes the calls that `swathe-damage print` writes to stdin, and reports as `swathe-damage run` does.
import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { createInterface } from "node:readline";

import { SwatheError, info, read } from "swathe";

async function call({ action, words: [path, ...hooks], options }, mostTiles) {
  const controller = new AbortController();
  const onProgress = ({ stage, total }) => stage === "writing" && total > mostTiles && controller.abort();
  const all = { ...options, workers: 1, signal: controller.signal, onProgress };
  if (action === "scan") return info(path, { ...all, scan: true });
  const stream = hooks.reduce((stream, hook) => stream.pipe(hook), read(path, all));
  if (action === "run") return stream.run();
  for await (const chunk of stream) void chunk;
}

const [home, faulty] = [process.cwd(), []];
for await (const line of createInterface({ input: process.stdin })) {
  const { number, target, sample, files, modified, mostTiles, ...rest } = JSON.parse(line);
  console.log(`case ${number} ${target} ${sample}`);
  const folder = mkdtempSync(resolve("case-"));
  process.chdir(folder);
  for (const [name, base64] of Object.entries(files)) {
    mkdirSync(dirname(name), { recursive: true });
    writeFileSync(name, base64, "base64");
    utimesSync(name, modified, modified);
  }
  try {
    await call(rest.call, mostTiles);
    console.log(`outcome ${target} read`);
  } catch (error) {
    if (error instanceof SwatheError && !["internal", "io"].includes(error.code))
      console.log(`outcome ${target} ${error.code}`);
    else faulty.push(`case ${number} ${target} ${sample}: ${error}`);
  }
  process.chdir(home);
  rmSync(folder, { recursive: true });
}
if (faulty.length > 0) throw new Error(faulty.join("\n"));

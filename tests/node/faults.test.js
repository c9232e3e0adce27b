// Kills, a full disk and a read-only folder, through both commands. `SWATHE_TRIES` sets how many of each.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { Bench } from "./faults-support.js";
import { serve } from "./server.js";
import { example, nativePath, root, scratch, survey } from "./support.js";

const PRIVATE_MOUNTS = ["--map-root-user", "--mount"];
const works = (program, ...words) => spawnSync(program, words).status === 0;

// The file runs itself again where the mounts that it makes are its own, and go when it ends.
const canMount = process.argv.includes("--in-namespace");
if (!canMount && works("unshare", ...PRIVATE_MOUNTS, "true")) {
  const words = [...PRIVATE_MOUNTS, process.execPath, process.argv[1], "--in-namespace"];
  process.exit(spawnSync("unshare", words, { stdio: "inherit" }).status ?? 1);
}
const needsMounts = { skip: !canMount && "it needs a private mount namespace" };
const needsStrace = { skip: !works("strace", "true") && "it needs strace" };

const COMMANDS = {
  native: { command: [nativePath("swathe")], tries: 4 },
  node: { command: [process.execPath, join(root, "node/bin/swathe.js")], tries: 1 },
};

/** The words of each, and of an earlier job that leaves other contents under the same names. */
const JOBS = {
  "grid and fill": [
    "run in grid:inc=1,output=a.tif raster_fill audit",
    "run in grid:inc=9,output=a.tif raster_fill audit",
  ],
  stack: ["run in multi_stack:res=2,state=a.state", "run in/b.laz multi_stack:res=2,state=a.state"],
  laz: ["run in write:output=a.laz", "run in/b.laz write:output=a.laz"],
  copc: ["run in write:output=a.copc.laz", "run in/b.laz write:output=a.copc.laz"],
  export: ["grid in --inc 1 -o a.tif --export out/a.yaml", "grid in --inc 9 -o a.tif --export out/a.yaml"],
  download: ["run URL/a.tgz checksum"],
  unzip: ["run in/a.tgz unzip"],
};

function inputsIn(folder) {
  fs.copyFileSync(example, join(folder, "a.laz"));
  const [a, b] = [example, survey(folder, 40, 30)].map((path) => fs.readFileSync(path));
  const archive = gzipSync(execFileSync("tar", ["-c", "-C", folder, "a.laz", "survey.laz"]), { level: 0 });
  fs.writeFileSync(join(folder, "a.tgz"), Buffer.concat(Array(20).fill(archive)));
  return { points: { "in/a.laz": a, "in/b.laz": b }, archive: { "in/a.tgz": archive } };
}

async function killAtRandom(bench, tries, { milliseconds, changes }, random) {
  for (let round = 0; round < tries; round++) {
    bench.resetResults();
    // Most of a run is reading, so most kills wait for a change to a file instead.
    let left = round % 4 === 3 ? Infinity : Math.ceil(random() * changes);
    const { child, ended } = bench.start({ onChange: (child) => --left === 0 && child.kill("SIGKILL") });
    const timer = left === Infinity && setTimeout(() => child.kill("SIGKILL"), random() * milliseconds);
    const { status, stderr } = await ended;
    clearTimeout(timer);
    assert.ok(status === null || status === 0, stderr);
    bench.check(`kill ${round}`, status === 0);
  }
  await bench.checkRerun("kills");
}

/** The moments between one file and the next are too brief for a random kill to find. */
async function killAtEachRename(bench) {
  for (const call of ["rename", "renameat", "renameat2"]) {
    for (let count = 1, status = null; status !== 0; count++) {
      bench.resetResults();
      const wrapper = [
        "strace",
        "-o/dev/null",
        `-etrace=?${call}`,
        `-einject=?${call}:signal=KILL:when=${count}`,
      ];
      ({ status } = await bench.start({ wrapper }).ended);
      assert.ok(status === null || status === 0);
      bench.check(`a kill at ${call} ${count}`, status === 0);
      if (status !== 0) await bench.checkRerun(`a kill at ${call} ${count}`);
    }
  }
}

async function fillTheDisk(bench, tries, random) {
  const isNew = ([name, bytes]) => !bench.before.get(name)?.equals(bytes);
  const needed = [...bench.after].filter(isNew).reduce((sum, [, bytes]) => sum + bytes.length, 0);
  for (let round = 0; round < tries; round++) {
    bench.resetResults();
    const { blocks, bfree, bsize } = fs.statfsSync(bench.folder);
    const free = round === 1 ? 0 : Math.floor((random() * needed) / bsize);
    remount(bench, `size=${(blocks - bfree + free) * bsize}`);
    const outcome = await bench.start().ended;
    remount(bench, "size=100m");
    bench.checkFailure(`${free} free blocks`, outcome);
  }
  await bench.checkRerun("a full disk");
}

async function forbidWriting(bench) {
  bench.reset();
  remount(bench, "ro");
  const outcome = await bench.start().ended;
  remount(bench, "rw");
  assert.equal(outcome.status, 1);
  bench.checkFailure("read-only", outcome);
  assert.deepEqual(bench.files(), bench.before);
}

/** Every result is synced under its temporary name, and only then takes its own. */
async function checkSyncs(bench) {
  bench.reset();
  const wrapper = ["strace", "-fyqs999", "--seccomp-bpf", "-etrace=/^(fdatasync|rename|link)"];
  const { stderr } = await bench.start({ wrapper }).ended;
  const [synced, placed] = [new Set(), []];
  for (const line of stderr.split("\n")) {
    const [from, to] = [...line.matchAll(/"(.+?)"/g)].map(([, path]) => basename(path));
    if (line.includes("fdatasync(")) synced.add(basename(/<(.+?)>/.exec(line)[1]));
    else if (to && !/^\.|\.(inf|part)$/.test(to)) placed.push([to, synced.has(from)]);
  }
  assert.ok(placed.length > 0 && placed.every(([, isSynced]) => isSynced), stderr);
}

const remount = (bench, option) => execFileSync("mount", ["-o", `remount,${option}`, bench.folder]);

function benchFor(t, command, words) {
  const folder = scratch(t);
  if (canMount) execFileSync("mount", ["-t", "tmpfs", "-o", "size=100m", "swathe", folder]);
  return new Bench(folder, command, words);
}

test("faults", async (t) => {
  const served = scratch(t);
  const [inputs, { url }] = [inputsIn(served), await serve(t, served)];
  const complete = (words) =>
    words && `${words.replace("URL", url)}${words.startsWith("run") ? " -D out" : ""} --overwrite`;
  let state = 1;
  const random = () => (state = (state * 48271) % 0x7fffffff) / 0x7fffffff;

  for (const [front, { command, tries: few }] of Object.entries(COMMANDS)) {
    for (const [job, [words, earlier]] of Object.entries(JOBS)) {
      await t.test(`${job}, ${front}`, async (t) => {
        const [bench, tries] = [
          benchFor(t, command, complete(words)),
          Number(process.env.SWATHE_TRIES ?? few),
        ];
        try {
          const undisturbed = await bench.prepare(
            job === "unzip" ? inputs.archive : inputs.points,
            complete(earlier),
          );
          await t.test("random kills", () => killAtRandom(bench, tries, undisturbed, random));
          await t.test("a full disk", needsMounts, () => fillTheDisk(bench, tries, random));
          await t.test("a read-only folder", needsMounts, () => forbidWriting(bench));
          if (front === "native")
            await t.test("a kill at each rename", needsStrace, () => killAtEachRename(bench));
          if (job !== "unzip") await t.test("syncing", needsStrace, () => checkSyncs(bench));
        } finally {
          if (canMount) execFileSync("umount", [bench.folder]);
        }
      });
    }
  }
});

for (const [front, { command }] of Object.entries(COMMANDS)) {
  test(`${front}: only abandoned files are swept, and none is read`, needsStrace, async (t) => {
    const bench = new Bench(scratch(t), command, "run in write:output=out/a.las --ext *");
    bench.before.set("in/a.laz", fs.readFileSync(example)).set("in/b.laz.0123abcd.part", "LASF");
    bench.reset();
    // The native command's leavings show that both commands name a process in the same way.
    const killed = new Bench(bench.folder, COMMANDS.native.command, "convert in/a.laz -o out/a.las");
    await killed.start({ wrapper: ["strace", "-o/dev/null", "-einject=fdatasync:signal=KILL"] }).ended;
    const [dead] = fs.readdirSync(join(bench.folder, "out")).filter((name) => name.endsWith(".part"));
    const kept = [dead.replace(/-\d+-/, `-${process.pid}-`), ".swathe-elsewhere-1-new.part", "own.part"];
    for (const name of [...kept, ".swathe-elsewhere-1-old.part"]) {
      fs.writeFileSync(join(bench.folder, "out", name), "");
      if (!name.includes("new")) fs.utimesSync(join(bench.folder, "out", name), 1e9, 1e9);
    }
    assert.equal((await bench.start().ended).status, 0);
    assert.deepEqual(
      fs.readdirSync(join(bench.folder, "out")).sort(),
      [...kept, "a.las", "url_fetcher"].sort(),
    );
  });
}

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";

import { registerHook, run } from "swathe";

import { serve } from "./server.js";
import { example, failsWith, root, scratch } from "./support.js";

const entries = async (words, options) => (await run(words, options)).summary.entries;

function partSizes(folder) {
  const parts = existsSync(folder) ? readdirSync(folder).filter((name) => /^a\..*part$/.test(name)) : [];
  return parts.map((name) => statSync(join(folder, name)).size);
}

for (const hasChanged of [false, true]) {
  test(`a killed download ${hasChanged ? "restarts if its file changed" : "resumes"}`, async (t) => {
    const outdir = scratch(t);
    const [bytes, downloads] = [randomBytes(1_000_000), join(outdir, "url_fetcher")];
    const server = await serve(t, outdir, ({ headers }, response, number) => {
      const etag = hasChanged && number > 0 ? '"new"' : '"old"';
      if (number === 0)
        response.writeHead(200, { etag, "content-length": 1e6 }).write(bytes.subarray(0, 5e5));
      else if (headers["if-range"] !== etag) response.writeHead(200, { etag }).end(bytes.reverse());
      else
        response.writeHead(206, { "content-range": "bytes 500000-999999/1000000" }).end(bytes.subarray(5e5));
      return true;
    });
    const words = [`${server.url}/a.bin`];
    const script = `(await import("swathe")).run(...${JSON.stringify([words, { outdir }])})`;
    const child = spawn(process.execPath, ["--input-type=module", "-e", script], {
      cwd: root,
      stdio: "inherit",
    });
    while (partSizes(downloads)[0] !== 5e5 && child.exitCode === null) await setTimeout(20);
    assert.ok(child.kill("SIGKILL"));
    await once(child, "exit");

    let latest;
    const [entry] = await entries(words, { outdir, onProgress: (progress) => (latest = progress) });
    assert.ok(readFileSync(entry.dst_fn).equals(bytes));
    assert.deepEqual(latest, { stage: "downloading", done: 1e6, total: 1e6 });
    await run(words, { outdir });
    const ranges = server.requests.map((request) => request.headers.range);
    assert.deepEqual([ranges, partSizes(downloads)], [[undefined, "bytes=500000-"], []]);
  });
}

test("runs that share a cache fetch, unpack and hash an encoded archive", async (t) => {
  const [outdir, bytes] = [scratch(t), randomBytes(3_000_000)];
  const server = await serve(t, outdir, (_, response) =>
    response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(gzipSync(bytes))),
  );
  const words = [`${server.url}/a.bin.gz`, "--hook", "unzip", "--hook", "checksum:algo=sha512"];
  for (const [entry] of await Promise.all([1, 2, 3].map(() => entries(words, { outdir })))) {
    assert.equal(entry.sha512_hash, createHash("sha512").update(bytes).digest("hex"));
  }
});

test("a bad archive leaves nothing, and a file in the way is kept", async (t) => {
  const folder = scratch(t);
  const [archive, packed] = [join(folder, "a.gz"), gzipSync(Buffer.alloc(3e6))];
  writeFileSync(archive, packed.subarray(0, -1));
  await failsWith(run([archive, "--hook", "unzip"]), "damaged", /cut short/);
  writeFileSync(archive, packed);
  await failsWith(run([archive, "--hook", "unzip:max_size=1M"]), "too_large", /max_size/);
  assert.deepEqual(readdirSync(folder), ["a.gz"]);
  writeFileSync(join(folder, "a"), "mine");
  await failsWith(run([archive, "--hook", "unzip"]), "output_exists", /differs/);
  await run([archive, "--hook", "unzip:overwrite,remove"]);
  assert.deepEqual([readdirSync(folder), statSync(join(folder, "a")).size], [["a"], 3e6]);
});

test("programs are run without a shell, and their failures fail the run", async (t) => {
  const [outdir, name] = [scratch(t), "-a $(b).txt"];
  writeFileSync(join(outdir, name), "");
  const exec = (cmd, more) => ({
    modules: [join(outdir, name)],
    global_hooks: [{ name: "exec", args: { cmd, ...more } }, "audit"],
  });
  const node = (code, ...words) => [process.execPath, "-e", code, ...words];
  const write = node("fs.writeFileSync(...process.argv.slice(1))", "{output}", "{filename}");
  const [entry] = await entries(exec(write), { outdir });
  assert.equal(readFileSync(entry.artifacts.exec, "utf8"), `./${name}`);

  await failsWith(
    run(exec(node("setInterval(Object, 1e3)"), { timeout: 0.1 }), { outdir }),
    "io",
    /killed after/,
  );
  await failsWith(run(exec(["./missing", "secret"]), { outdir }), "io", /cannot start it: ENOENT$/);
  await failsWith(run(exec(node("process.exit(3)")), { outdir }), "io", /status 3/);
  assert.equal(JSON.parse(readFileSync(join(outdir, "audit.json")))[0].error.hook, "exec");
});

test("a login comes from the file that NETRC names", async (t) => {
  const outdir = scratch(t);
  process.env.NETRC = join(outdir, "logins");
  t.after(() => delete process.env.NETRC);
  writeFileSync(process.env.NETRC, "machine 127.0.0.1 login me password secret");
  const server = await serve(t, outdir);
  await run([`${server.url}/logins`], { outdir });
  assert.equal(server.requests[0].headers.authorization, `Basic ${btoa("me:secret")}`);
});

test("an optional entry that is missing is dropped, whether it is saved or read by ranges", async (t) => {
  const { url } = await serve(t, join(example, ".."));
  const mark = (found) => found.forEach((entry) => (entry.optional = true));
  registerHook({ name: "optional", stage: "manifest", run: mark });
  for (const hook of ["checksum", "stream-init"]) {
    const [words, options] = [
      [`${url}/survey.laz`, `${url}/sea.laz`, "--global-hook", hook],
      { outdir: scratch(t) },
    ];
    await failsWith(run(words, options), "not_found", /sea\.laz/);
    const { summary } = await run([...words, "--global-hook", "optional"], options);
    assert.deepEqual([summary.entries.length, summary.skipped], [1, []]);
  }
});

// A folder that jobs are run in again and again, and what may be found there when one is cut short.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";

/** Every file is put back with this time, so that a true record of it always has the same bytes. */
const MODIFIED = 1e9;
const FOLDERS = ["in", "out", "out/url_fetcher", "tmp"];

const isUnfinished = (name) => name.endsWith(".part");
const isSidecar = (name) => name.endsWith(".inf");
const isResult = (name) => !isUnfinished(name) && !isSidecar(name) && !basename(name).startsWith(".");

export class Bench {
  /** The files before the job, and after it has run undisturbed. */
  before = new Map();
  after = new Map();

  constructor(folder, command, words) {
    Object.assign(this, { folder, command, words: words.split(" ") });
  }

  /** Lays out `inputs`, runs the `earlier` job for results that could be damaged, and then tries the job itself. */
  async prepare(inputs, earlier) {
    this.before = new Map(Object.entries(inputs));
    this.reset();
    if (earlier) assert.equal((await this.start({ words: earlier.split(" ") }).ended).status, 0);
    this.before = this.files(isResult);
    this.reset();
    const [start, changes] = [performance.now(), []];
    const { status, stderr } = await this.start({ onChange: () => changes.push(0) }).ended;
    assert.equal(status, 0, stderr);
    this.after = this.files();
    return { milliseconds: performance.now() - start, changes: changes.length };
  }

  names() {
    const isFile = (name) => fs.statSync(join(this.folder, name)).isFile();
    return fs.readdirSync(this.folder, { recursive: true }).filter(isFile).sort();
  }

  files(isWanted = () => true) {
    const names = this.names().filter(isWanted);
    return new Map(names.map((name) => [name, fs.readFileSync(join(this.folder, name))]));
  }

  /** Back to how it was before the job, but for what `isKept` names. */
  reset(isKept = () => false) {
    // Sidecars and states record when a source was last written, so one that is as it was stays.
    const inputs = [...this.files((name) => name.startsWith("in/"))];
    const intact = new Set(
      inputs.filter(([name, bytes]) => this.before.get(name)?.equals(bytes)).map(([name]) => name),
    );
    for (const name of this.names())
      if (!isKept(name) && !intact.has(name)) fs.rmSync(join(this.folder, name));
    for (const name of FOLDERS) fs.mkdirSync(join(this.folder, name), { recursive: true });
    for (const [name, bytes] of this.before) {
      if (intact.has(name)) continue;
      fs.mkdirSync(dirname(join(this.folder, name)), { recursive: true });
      fs.writeFileSync(join(this.folder, name), bytes);
      fs.utimesSync(join(this.folder, name), MODIFIED, MODIFIED);
    }
  }

  /** `onChange(child)` hears of each change to a file. */
  start({ words = this.words, wrapper = [], onChange } = {}) {
    const [TMPDIR, XDG_CACHE_HOME] = ["tmp", "cache"].map((name) => join(this.folder, name));
    const [program, ...rest] = [...wrapper, ...this.command, ...words];
    const watch = (name) => fs.watch(join(this.folder, name), () => onChange(child));
    const watchers = onChange ? FOLDERS.map(watch) : [];
    const child = spawn(program, rest, {
      cwd: this.folder,
      env: { ...process.env, SWATHE_SIDECARS: "beside", TMPDIR, XDG_CACHE_HOME },
      stdio: ["ignore", "ignore", "pipe"],
    });
    let stderr = "";
    child.stderr.on("data", (text) => (stderr += text));
    const ended = once(child, "close").then(([status]) => {
      watchers.forEach((watcher) => watcher.close());
      return { status, stderr };
    });
    return { child, ended };
  }

  /** Each result is the earlier one or the whole new one, and with `isDone` the new one. Each sidecar is true. */
  check(what, isDone) {
    const found = this.files();
    const trueSidecars = [...this.after].filter(([name]) => isSidecar(name));
    for (const name of new Set([this.before, this.after, found].flatMap((files) => [...files.keys()]))) {
      const bytes = found.get(name);
      const is = (other) => (bytes && other ? bytes.equals(other) : bytes === other);
      if (isSidecar(name)) {
        assert.ok(!bytes || trueSidecars.some(([, other]) => is(other)), `${what}: ${name} is false`);
      } else if (name.endsWith("audit.json")) {
        // It holds times, and is written for a failed run too.
        assert.ok(JSON.parse(bytes).length > 0);
      } else if (isResult(name)) {
        assert.ok(
          is(this.after.get(name)) || (!isDone && is(this.before.get(name))),
          `${what}: ${name} is wrong`,
        );
      }
    }
  }

  /** Only a download's part outlives a run that fails. */
  checkFailure(what, { status, stderr }) {
    assert.ok(status === 0 || (status === 1 && /no space|read-?only/i.test(stderr)), `${what}: ${stderr}`);
    this.check(what, status === 0);
    assert.deepEqual(
      this.unfinished().filter((name) => basename(name).startsWith(".")),
      [],
      what,
    );
  }

  unfinished() {
    return this.names().filter((name) => isUnfinished(name) || name.startsWith("tmp/"));
  }

  /** Spares the next run its wait for a download that may still be going on. */
  ageParts() {
    for (const name of this.unfinished().filter((name) => !basename(name).startsWith("."))) {
      fs.utimesSync(join(this.folder, name), MODIFIED, MODIFIED);
    }
  }

  /** For another try that meets the last one's leavings. */
  resetResults() {
    this.reset((name) => isUnfinished(name) || name.endsWith(".pending"));
    this.ageParts();
  }

  async checkRerun(what) {
    this.ageParts();
    const { status, stderr } = await this.start().ended;
    assert.equal(status, 0, `after ${what}: ${stderr}`);
    this.check(`the run after ${what}`, true);
    assert.deepEqual(this.unfinished(), [], `after ${what}`);
  }
}

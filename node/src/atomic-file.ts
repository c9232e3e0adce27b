import * as fs from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, resolve } from "node:path";
import { promisify } from "node:util";

import { SwatheError } from "../../pkg/src/error.js";
import type { OutputFile } from "../../pkg/src/runtime.js";
import { DIRECT_BYTES, hasCode, readFrom, takeTurn } from "./files.js";
import { unfinishedIn } from "./leftovers.js";

const writeInPool = promisify(fs.write);
const syncData = promisify(fs.fdatasync);

/** A hidden file beside `name`, moved into place on commit. */
export async function createAtomicFile(name: string, overwrite: boolean): Promise<OutputFile> {
  await takeTurn();
  // A link keeps pointing at its file, and a private file stays private.
  const isTaken = fs.existsSync(name);
  const target = isTaken ? fs.realpathSync.native(name) : resolve(name);
  const temporary = unfinishedIn(dirname(target));
  let output: OutputFile;
  try {
    output = inPlace(temporary, "wx+", isTaken ? fs.statSync(target).mode : undefined);
  } catch (cause) {
    throw new SwatheError("io", `cannot write in its folder: ${(cause as Error).message.split(",")[0]}`, {
      cause,
    });
  }
  let discarded: Promise<void> | undefined;
  let isPlaced = false;
  return {
    ...output,
    async commit() {
      await output.commit();
      await move(temporary, target, overwrite);
      isPlaced = true;
    },
    discard: () =>
      (discarded ??= output
        .discard()
        .then(() => (isPlaced ? undefined : remove(temporary)))
        .catch(() => undefined)),
  };
}

/** It has no name, so it goes with the process however that ends. */
export async function createScratch(): Promise<OutputFile> {
  await takeTurn();
  const path = unfinishedIn(tmpdir());
  const file = inPlace(path, "wx+", 0o600);
  fs.unlinkSync(path);
  return file;
}

export async function openInPlace(path: string): Promise<OutputFile> {
  await takeTurn();
  return inPlace(path, fs.constants.O_RDWR | fs.constants.O_CREAT);
}

function inPlace(path: string, flags: fs.OpenMode, mode?: number): OutputFile {
  const file = fs.openSync(path, flags, mode);
  let latest: Promise<unknown> = Promise.resolve();
  let closed: Promise<void> | undefined;
  // A descriptor that is closed while it is in use could be given to another file.
  const inOrder = <T>(use: () => T | Promise<T>): Promise<T> =>
    closed ? Promise.reject(new SwatheError("io", "it has been closed")) : (latest = latest.then(use, use));
  const close = () => (closed ??= inOrder(() => fs.closeSync(file)));
  return {
    write: (offset, bytes) =>
      inOrder(async () => {
        for (let done = 0; done < bytes.length;) {
          const call = [file, bytes, done, bytes.length - done, offset + done] as const;
          done +=
            bytes.length > DIRECT_BYTES ? (await writeInPool(...call)).bytesWritten : fs.writeSync(...call);
        }
      }),
    read: (start, end) => inOrder(() => readFrom(file, start, new Uint8Array(end - start))),
    seal: close,
    async commit() {
      // Otherwise a power cut could keep a rename and lose the contents.
      if (!closed) await inOrder(() => syncData(file));
      await close();
    },
    discard: () => close().catch(() => undefined),
  };
}

export async function move(from: string, to: string, overwrite: boolean): Promise<void> {
  await takeTurn();
  try {
    if (overwrite) fs.renameSync(from, to);
    else placeIfAbsent(from, to);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
    throw new SwatheError("not_found", "it was removed by something else during the run");
  }
}

export function remove(path: string): Promise<void> {
  return rm(path, { force: true });
}

/**
 * A link at `path` is replaced, never followed: the user did not name this file. It is done in one turn, so that a
 * run which fails meanwhile cannot end halfway through it.
 */
export async function writeWhole(path: string, bytes: Uint8Array): Promise<void> {
  const folder = dirname(path);
  await takeTurn();
  fs.mkdirSync(folder, { recursive: true });
  if ((fs.statSync(folder).mode & 0o222) === 0) throw new SwatheError("io", "its folder is read-only");
  const temporary = unfinishedIn(folder);
  try {
    fs.writeFileSync(temporary, bytes, { flag: "wx" });
    fs.renameSync(temporary, path);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  }
}

/** A hard link fails if the name is taken. File systems that have none get a check and a rename. */
function placeIfAbsent(temporary: string, target: string): void {
  try {
    fs.linkSync(temporary, target);
  } catch (error) {
    if (hasCode(error, "EEXIST") || fs.existsSync(target)) {
      throw new SwatheError("output_exists", "it was created by something else during the run");
    }
    return fs.renameSync(temporary, target);
  }
  fs.unlinkSync(temporary);
}

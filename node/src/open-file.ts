// Files that are open for writing. The rules for committing them are the core's.
import * as fs from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getSystemErrorMap, promisify } from "node:util";

import { SwatheError, messageOf } from "../../pkg/src/error.js";
import type { OpenFile } from "../../pkg/src/runtime.js";
import { DIRECT_BYTES, hasCode, readFrom, yieldIfBusy } from "./files.js";

const writeInPool = promisify(fs.write);
const syncData = promisify(fs.fdatasync);

class NodeFile implements OpenFile {
  /** `undefined` once the file is closed. */
  #descriptor: number | undefined;
  /** The path of a new file, until it is renamed or removed. */
  #unfinished: string | undefined;
  #latest: Promise<unknown> = Promise.resolve();

  constructor(descriptor: number, unfinished?: string) {
    this.#descriptor = descriptor;
    this.#unfinished = unfinished;
  }

  write(offset: number, bytes: Uint8Array): Promise<void> {
    return this.#inOrder(async () => {
      for (let done = 0; done < bytes.length;) {
        const call = [this.#open(), bytes, done, bytes.length - done, offset + done] as const;
        done +=
          bytes.length > DIRECT_BYTES ? (await writeInPool(...call)).bytesWritten : fs.writeSync(...call);
      }
    });
  }

  read(start: number, end: number): Promise<Uint8Array> {
    return this.#inOrder(() => readFrom(this.#open(), start, new Uint8Array(end - start)));
  }

  close(sync: boolean): Promise<void> {
    return this.#inOrder(async () => {
      const descriptor = this.#descriptor;
      if (descriptor === undefined) return;
      if (sync) await syncData(descriptor);
      this.#descriptor = undefined;
      fs.closeSync(descriptor);
    });
  }

  rename(to: string, overwrite: boolean): Promise<void> {
    return this.#inOrder(async () => {
      await rename(this.#unfinished as string, to, overwrite);
      this.#unfinished = undefined;
    });
  }

  async discard(): Promise<void> {
    await this.close(false).catch(() => undefined);
    await this.#inOrder(async () => {
      if (this.#unfinished !== undefined) await remove(this.#unfinished).catch(() => undefined);
      this.#unfinished = undefined;
    });
  }

  #open(): number {
    if (this.#descriptor === undefined) throw new SwatheError("io", "it has been closed");
    return this.#descriptor;
  }

  /** Calls wait for each other, since a descriptor that is closed while in use could be given to another file. */
  #inOrder<T>(use: () => Promise<T>): Promise<T> {
    return (this.#latest = this.#latest.then(use, use));
  }
}

export async function createNew(path: string, permissionsFrom: string | undefined): Promise<OpenFile> {
  await yieldIfBusy();
  try {
    const mode = permissionsFrom === undefined ? undefined : fs.statSync(permissionsFrom).mode;
    return new NodeFile(fs.openSync(path, "wx+", mode), path);
  } catch (cause) {
    // Node's own message names the hidden file, which means nothing to the user.
    const described = getSystemErrorMap().get((cause as NodeJS.ErrnoException).errno ?? 0);
    throw new SwatheError("io", described?.join(": ") ?? messageOf(cause), { cause });
  }
}

/** The file is unlinked at once, so it goes with the process however that ends. */
export async function scratch(): Promise<OpenFile> {
  await yieldIfBusy();
  const path = join(tmpdir(), `.swathe-${Math.random().toString(36).slice(2)}.part`);
  const file = new NodeFile(fs.openSync(path, "wx+", 0o600));
  fs.unlinkSync(path);
  return file;
}

export async function openInPlace(path: string): Promise<OpenFile> {
  await yieldIfBusy();
  return new NodeFile(fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_CREAT));
}

export function isReadOnly(folder: string): boolean {
  try {
    return (fs.statSync(folder).mode & 0o222) === 0;
  } catch {
    // Writing in the folder fails next, and gives the cause.
    return false;
  }
}

export function remove(path: string): Promise<void> {
  return rm(path, { force: true });
}

export async function rename(from: string, to: string, overwrite: boolean): Promise<void> {
  await yieldIfBusy();
  try {
    if (overwrite) fs.renameSync(from, to);
    else renameIfAbsent(from, to);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
    throw new SwatheError("not_found", "it was removed by something else during the run");
  }
}

/** Making a hard link fails if the name is taken. File systems without hard links get a check and a rename. */
function renameIfAbsent(from: string, to: string): void {
  try {
    fs.linkSync(from, to);
  } catch (error) {
    if (hasCode(error, "EEXIST") || fs.existsSync(to)) {
      throw new SwatheError("output_exists", "it was created by something else during the run");
    }
    return fs.renameSync(from, to);
  }
  fs.unlinkSync(from);
}

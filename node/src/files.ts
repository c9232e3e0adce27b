// Calls that take microseconds are made directly: a trip through Node's thread pool costs many times more.
import { isUtf8 } from "node:buffer";
import { closeSync, openSync, read as readFd, readSync, realpathSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { SwatheError } from "../../pkg/src/error.js";
import type { Entry } from "../../pkg/src/runtime.js";
import { yielder } from "../../pkg/src/event-loop.js";

const BILLION = 1_000_000_000n;
/** A longer read or write goes to the thread pool. */
export const DIRECT_BYTES = 64 << 10;

const readInPool = promisify(readFd);

/** A long series of direct calls would starve timers and messages. */
export const yieldIfBusy = yielder(() => setImmediate());

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException).code ?? "");
}

export function pathOf(source: string | URL): string {
  const text = String(source);
  return text.startsWith("file://") ? fileURLToPath(text) : text;
}

export async function inspect(path: string): Promise<Entry | undefined> {
  await yieldIfBusy();
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile() && !stats.isDirectory()) {
      throw new SwatheError("unsupported", "it is a pipe or a device, not a file");
    }
    const real = realpathSync.native(path, "buffer");
    return {
      name: path,
      location: isUtf8(real) ? real.toString() : path,
      directory: stats.isDirectory(),
      size: Number(stats.size),
      ...(stats.birthtimeNs > 0n && { created: Number(stats.birthtimeNs / BILLION) }),
      ...(stats.ctimeNs > 0n && { changed: inParts(stats.ctimeNs) }),
      ...(stats.ino > 0n && { inode: `${stats.dev}:${stats.ino}` }),
      stamp: stats.mtimeNs < 0n ? {} : { modified: inParts(stats.mtimeNs) },
    };
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "ENAMETOOLONG")) return undefined;
    throw error;
  }
}

function inParts(nanoseconds: bigint): [seconds: number, nanoseconds: number] {
  return [Number(nanoseconds / BILLION), Number(nanoseconds % BILLION)];
}

export async function list(location: string): Promise<string[]> {
  const names = await readdir(location, "buffer");
  const isFolder = (name: Buffer) =>
    statSync(Buffer.concat([Buffer.from(`${location}/`), name]), { throwIfNoEntry: false })?.isDirectory();
  return names.map((name) => (!isUtf8(name) && isFolder(name) ? `${name.toString()}/` : name.toString()));
}

export async function read(location: string, start: number, bytes: Uint8Array): Promise<Uint8Array> {
  await yieldIfBusy();
  const file = openSync(location, "r");
  try {
    return await readFrom(file, start, bytes);
  } finally {
    closeSync(file);
  }
}

export async function readFrom(file: number, start: number, bytes: Uint8Array): Promise<Uint8Array> {
  let filled = 0;
  while (filled < bytes.length) {
    const call = [file, bytes, filled, bytes.length - filled, start + filled] as const;
    const bytesRead = bytes.length > DIRECT_BYTES ? (await readInPool(...call)).bytesRead : readSync(...call);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return bytes.subarray(0, filled);
}

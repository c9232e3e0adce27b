import {
  constants,
  type FileHandle,
  link,
  mkdir,
  open,
  realpath,
  rename,
  rm,
  stat,
  unlink,
  writeFile,
} from "node:fs/promises";
import { dirname, join, resolve } from "node:path";

import { SwatheError } from "../../pkg/src/error.js";
import type { OutputFile } from "../../pkg/src/runtime.js";
import { hasCode, read } from "./files.js";

/** A hidden file beside `name`, moved into place on commit. */
export async function createAtomicFile(name: string, overwrite: boolean, mode?: number): Promise<OutputFile> {
  // A link keeps pointing at its file, and a private file stays private.
  const target = await realpath(name).catch(() => resolve(name));
  const old = await stat(target).catch(() => undefined);
  const temporary = hiddenBeside(target);
  const file = await open(temporary, "wx", mode ?? old?.mode).catch((cause: NodeJS.ErrnoException) => {
    throw new SwatheError("io", `cannot write in its folder: ${cause.message.split(",")[0]}`, { cause });
  });
  let discarded: Promise<void> | undefined;
  let isPlaced = false;
  const output = inPlace(file, temporary);
  return {
    ...output,
    async commit() {
      await output.commit();
      await move(temporary, target, overwrite);
      isPlaced = true;
      return resolve(name);
    },
    discard: () =>
      (discarded ??= output
        .discard()
        .then(() => (isPlaced ? undefined : remove(temporary)))
        .catch(() => undefined)),
  };
}

export async function openInPlace(path: string): Promise<OutputFile> {
  return inPlace(await open(path, constants.O_RDWR | constants.O_CREAT), path);
}

function inPlace(file: FileHandle, path: string): OutputFile {
  let closed: Promise<void> | undefined;
  const close = () => (closed ??= file.close());
  return {
    async write(offset, bytes) {
      for (let done = 0; done < bytes.length;) {
        done += (await file.write(bytes, done, bytes.length - done, offset + done)).bytesWritten;
      }
    },
    read: (start, end) => read(path, start, end),
    seal: close,
    async commit() {
      // Otherwise a power cut could keep a rename and lose the contents.
      if (!closed) await file.datasync();
      await close();
      return path;
    },
    discard: () => close().catch(() => undefined),
  };
}

export async function move(from: string, to: string, overwrite: boolean): Promise<void> {
  try {
    await (overwrite ? rename(from, to) : placeIfAbsent(from, to));
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
    throw new SwatheError("not_found", "it was removed by something else during the run");
  }
}

export async function remove(path: string): Promise<void> {
  await unlink(path).catch((error: unknown) => {
    if (!hasCode(error, "ENOENT")) throw error;
  });
}

/** A link at `path` is replaced, never followed: the user did not name this file. */
export async function writeWhole(path: string, bytes: Uint8Array): Promise<void> {
  const [folder, temporary] = [dirname(path), hiddenBeside(path)];
  await mkdir(folder, { recursive: true });
  if (((await stat(folder)).mode & 0o222) === 0) throw new SwatheError("io", "its folder is read-only");
  try {
    await writeFile(temporary, bytes, { flag: "wx" });
    await rename(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
}

function hiddenBeside(target: string): string {
  return join(dirname(target), `.swathe-${Math.random().toString(36).slice(2)}.part`);
}

/** A hard link fails if the name is taken. File systems that have none get a check and a rename. */
async function placeIfAbsent(temporary: string, target: string): Promise<void> {
  try {
    await link(temporary, target);
  } catch (error) {
    if (hasCode(error, "EEXIST") || (await stat(target).catch(() => undefined))) {
      throw new SwatheError("output_exists", "it was created by something else during the run");
    }
    return rename(temporary, target);
  }
  await remove(temporary);
}

import { link, mkdir, open, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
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
  return {
    async write(offset, bytes) {
      for (let done = 0; done < bytes.length;) {
        done += (await file.write(bytes, done, bytes.length - done, offset + done)).bytesWritten;
      }
    },
    read: (start, end) => read(temporary, start, end),
    async commit() {
      // Otherwise a power cut could keep the rename and lose the contents.
      await file.datasync();
      await file.close();
      await (overwrite ? rename(temporary, target) : placeIfAbsent(temporary, target));
      return resolve(name);
    },
    discard: () =>
      (discarded ??= file
        .close()
        .then(() => rm(temporary, { force: true }))
        .catch(() => undefined)),
  };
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
    await rename(temporary, target);
  }
}

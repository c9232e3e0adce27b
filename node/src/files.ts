import { open, readdir, realpath, stat } from "node:fs/promises";
import { fileURLToPath } from "node:url";

import { SwatheError } from "../../pkg/src/error.js";
import type { Entry } from "../../pkg/src/runtime.js";

const BILLION = 1_000_000_000n;

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException).code ?? "");
}

export function pathOf(source: string | URL): string {
  const text = String(source);
  return text.startsWith("file://") ? fileURLToPath(text) : text;
}

export async function inspect(path: string): Promise<Entry | undefined> {
  try {
    const [stats, location] = await Promise.all([stat(path, { bigint: true }), realpath(path)]);
    if (!stats.isFile() && !stats.isDirectory()) {
      throw new SwatheError("unsupported", "it is a pipe or a device, not a file");
    }
    return {
      name: path,
      location,
      directory: stats.isDirectory(),
      size: Number(stats.size),
      ...(stats.birthtimeNs > 0n && { created: Number(stats.birthtimeNs / BILLION) }),
      stamp:
        stats.mtimeNs < 0n
          ? {}
          : { modified: [Number(stats.mtimeNs / BILLION), Number(stats.mtimeNs % BILLION)] },
    };
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "ENAMETOOLONG")) return undefined;
    throw error;
  }
}

export function list(location: string): Promise<string[]> {
  return readdir(location);
}

export async function read(location: string, start: number, end: number): Promise<Uint8Array> {
  const bytes = Buffer.allocUnsafe(end - start);
  const file = await open(location);
  try {
    let filled = 0;
    while (filled < bytes.length) {
      const { bytesRead } = await file.read(bytes, filled, bytes.length - filled, start + filled);
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    return bytes.subarray(0, filled);
  } finally {
    await file.close();
  }
}

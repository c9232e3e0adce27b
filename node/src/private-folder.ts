// A folder for the outputs of one run, so that runs side by side can give theirs the same names.
import { mkdtemp, open, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";

import type { Output, PrivateFolder } from "../../pkg/src/runtime.js";

export async function privateFolder(): Promise<PrivateFolder> {
  const outdir = await mkdtemp(join(tmpdir(), "swathe-"));
  const pathOf = (output: Output) => output as string;
  return {
    outdir,
    bytes: (output) => readFile(pathOf(output)),
    // A file that is open can still be read once its folder is gone.
    stream: async (output) =>
      Readable.toWeb((await open(pathOf(output))).createReadStream()) as ReadableStream<Uint8Array>,
    remove: () => rm(outdir, { recursive: true, force: true }),
  };
}

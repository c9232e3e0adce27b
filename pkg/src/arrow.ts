// The optional package `apache-arrow`.
import { CHUNK_FIELDS, type ChunkBase } from "./chunks.js";
import type { Column } from "./columns.js";
import { SwatheError } from "./error.js";

// eslint-disable-next-line @typescript-eslint/ban-ts-comment -- Only a doc comment is copied to the declarations.
/** @ts-ignore `apache-arrow` is optional, and without it this type is `any`. */
export type ArrowTable = import("apache-arrow").Table;

// eslint-disable-next-line @typescript-eslint/ban-ts-comment -- As above.
/** @ts-ignore `apache-arrow` is optional, and without it this type is `any`. */
type Arrow = typeof import("apache-arrow");

/** Webpack builds without a missing package only if it is imported within `try`. */
export async function loadArrow(): Promise<Arrow> {
  try {
    return await import("apache-arrow");
  } catch (cause) {
    throw new SwatheError("unsupported", "toArrow() needs the package `apache-arrow`", { cause });
  }
}

/** A table with a record batch for each chunk, which shares the chunk's memory. */
export async function tableOfChunks(chunks: AsyncIterable<ChunkBase>): Promise<unknown> {
  const arrow = await loadArrow();
  const batches = [];
  let firstShape: string | undefined;
  for await (const chunk of chunks) {
    const columns = Object.entries(chunk).filter(([name]) => !CHUNK_FIELDS.includes(name)) as [
      string,
      Column,
    ][];
    const shape = `${columns.map(([name, values]) => `${name} ${values.constructor.name}`).join()} ${chunk.epsg}`;
    if (shape !== (firstShape ??= shape)) {
      const cause = "its columns or CRS differ from the first source's; choose them with `columns` and `crs`";
      throw new SwatheError("invalid_argument", cause, { file: chunk.source });
    }
    batches.push(...arrow.tableFromArrays(Object.fromEntries(columns)).batches);
  }
  return new arrow.Table(batches);
}

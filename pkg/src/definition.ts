// What users' readers and hooks have in common.
import type { Column } from "./runtime.js";

/** The origin of one that no plugin brought. */
export const REGISTERED = "registered";

export function areWords(list: unknown): list is string[] {
  return Array.isArray(list) && list.every((word) => typeof word === "string" && word !== "");
}

export function messageOf(cause: unknown): string {
  return cause instanceof Error ? cause.message : String(cause);
}

/** The name and type of each column, and its bytes, as `import` in `crates/wasm/src/reader.rs` takes them. */
export function packColumns(columns: [string, unknown][]): { described: string[][]; bytes: Uint8Array[] } {
  const arrays = columns.map(([name, values]): [string, Column] => {
    if (ArrayBuffer.isView(values) && !(values instanceof DataView)) return [name, values as Column];
    if (Array.isArray(values) && values.every((value) => ["number", "boolean"].includes(typeof value)))
      return [name, Float64Array.from(values as number[])];
    throw new TypeError(`the column \`${name}\` should be an array of numbers`);
  });
  // The core's name for a `BigUint64Array` is U64.
  const kind = (array: Column) =>
    `${array[Symbol.toStringTag].replace("Big", "")[0]}${8 * array.BYTES_PER_ELEMENT}`;
  return {
    described: arrays.map(([name, array]) => [name, kind(array)]),
    bytes: arrays.map(([, array]) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength)),
  };
}

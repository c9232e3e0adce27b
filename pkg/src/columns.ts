/** The values of one attribute, for each point of a chunk. */
export type Column =
  | Uint8Array
  | Int8Array
  | Uint16Array
  | Int16Array
  | Uint32Array
  | Int32Array
  | BigUint64Array
  | BigInt64Array
  | Float32Array
  | Float64Array;

/** A chunk as it comes out of wasm. */
export type RawChunk = [length: number, columns: [name: string, values: Column][]];

/** A column on its way into wasm: `PackedColumn` in `crates/wasm/src/columns.rs`. */
export interface PackedColumn {
  name: string;
  /** The core's name for the type of its numbers, such as `U64`. */
  type: string;
  bytes: Uint8Array;
}

/** Checks a column that a user's reader or hook made. A plain array becomes a `Float64Array`. */
export function packColumn(name: string, values: unknown): PackedColumn {
  const array = toColumn(name, values);
  const type = `${array[Symbol.toStringTag].replace("Big", "")[0]}${8 * array.BYTES_PER_ELEMENT}`;
  return { name, type, bytes: new Uint8Array(array.buffer, array.byteOffset, array.byteLength) };
}

function toColumn(name: string, values: unknown): Column {
  if (ArrayBuffer.isView(values) && !(values instanceof DataView)) return values as Column;
  if (Array.isArray(values) && values.every((value) => ["number", "boolean"].includes(typeof value)))
    return Float64Array.from(values as number[]);
  throw new TypeError(`the column \`${name}\` should be an array of numbers`);
}

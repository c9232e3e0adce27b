/** The contents of a file that has no place on a disk. */
export type Contents = Blob | Uint8Array;

const identities = new WeakMap<Contents, string>();
let count = 0;

/** A tag that is the same for one object each time, and different for any other. */
export function identityOf(contents: Contents): string {
  const identity = identities.get(contents) ?? `#${++count}`;
  identities.set(contents, identity);
  return identity;
}

export function sizeOf(contents: Contents): number {
  return contents instanceof Blob ? contents.size : contents.length;
}

/** The answer to a read: the range of an array, or a whole blob, which `crates/wasm/src/blobs.rs` reads. */
export function answerRead(contents: Contents, start: number, end: number): Contents {
  return contents instanceof Blob ? contents : contents.subarray(start, end);
}

import { SwatheError } from "./error.js";

const identities = new WeakMap<Blob, string>();
let count = 0;

/** The same for one blob each time, and different for any other. */
export function identityOf(blob: Blob): string {
  const identity = identities.get(blob) ?? `#${++count}`;
  identities.set(blob, identity);
  return identity;
}

export async function readBlob(blob: Blob, start: number, end: number): Promise<Uint8Array> {
  try {
    return new Uint8Array(await blob.slice(start, end).arrayBuffer());
  } catch (cause) {
    throw new SwatheError("io", "it cannot be read; it may have changed or moved since it was chosen", {
      cause,
    });
  }
}

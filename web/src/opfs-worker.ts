// The worker that writes files in OPFS, the site's private storage. Each page has a folder of its own there, and holds a
// lock of the same name while it lives. A folder whose lock is free was left by a page that has closed.

export type Operations = typeof operations;
export type Call = { operation: keyof Operations; values: unknown[] };
export type Outcome = { result: unknown } | { failure: string };

/** TypeScript has this only in a library that cannot be loaded beside the DOM's. */
interface AccessHandle {
  write(bytes: Uint8Array, options: { at: number }): number;
  read(bytes: Uint8Array, options: { at: number }): number;
  close(): void;
}
type WorkerFileHandle = FileSystemFileHandle & { createSyncAccessHandle(): Promise<AccessHandle> };

const FULL = "the browser's storage for this site is full";
const ownFolder = claimFolder().catch(() => undefined);
const open = new Map<string, AccessHandle>();

const operations = {
  async create(): Promise<string | undefined> {
    const folder = await ownFolder;
    if (!folder) return undefined;
    const name = crypto.randomUUID();
    const file = (await folder.getFileHandle(name, { create: true })) as WorkerFileHandle;
    open.set(name, await file.createSyncAccessHandle());
    return name;
  },

  write(name: string, at: number, bytes: Uint8Array): void {
    if (handle(name).write(bytes, { at }) !== bytes.length) throw new Error(FULL);
  },

  read(name: string, at: number, end: number): Uint8Array {
    const bytes = new Uint8Array(end - at);
    return bytes.subarray(0, handle(name).read(bytes, { at }));
  },

  async finish(name: string): Promise<Blob> {
    handle(name).close();
    open.delete(name);
    return (await ((await ownFolder) as FileSystemDirectoryHandle).getFileHandle(name)).getFile();
  },

  async erase(name: string): Promise<void> {
    open.get(name)?.close();
    open.delete(name);
    await (await ownFolder)?.removeEntry(name);
  },
};

function handle(name: string): AccessHandle {
  const found = open.get(name);
  if (!found) throw new Error("it has been closed");
  return found;
}

async function claimFolder(): Promise<FileSystemDirectoryHandle> {
  const shared = await (
    await navigator.storage.getDirectory()
  ).getDirectoryHandle("swathe", { create: true });
  const own = `swathe-${crypto.randomUUID()}`;
  await new Promise((granted, refused) => {
    navigator.locks.request(own, () => new Promise(() => granted(own))).catch(refused);
  });
  for await (const name of shared.keys()) {
    const removeIfLeft = async (lock: Lock | null) => lock && shared.removeEntry(name, { recursive: true });
    // Another page may be removing it too.
    await navigator.locks.request(name, { ifAvailable: true }, removeIfLeft).catch(() => undefined);
  }
  return shared.getDirectoryHandle(own, { create: true });
}

async function answer({ operation, values }: Call): Promise<void> {
  try {
    const result = await (operations[operation] as (...values: unknown[]) => unknown)(...values);
    postMessage({ result } satisfies Outcome, {
      transfer: result instanceof Uint8Array ? [result.buffer] : [],
    });
  } catch (error) {
    const { name, message } = error as Error;
    postMessage({ failure: name === "QuotaExceededError" ? FULL : message } satisfies Outcome);
  }
}

let latest = Promise.resolve();
addEventListener("message", ({ data }: MessageEvent<Call>) => {
  latest = latest.then(() => answer(data));
});

import type { OpenFile } from "./runtime.js";

/** The files that one run has open for writing. */
export class OpenFiles {
  /** Whether an output is being put in place, or has been since the driver was last polled. */
  isCommitting = false;
  readonly #open = new Set<Promise<OpenFile>>();
  #commitSteps = 0;

  /**
   * Wraps a file for `crates/wasm/src/file.rs`. A new file that is synced and then renamed is an output being committed.
   * Downloads and the members of archives are not synced, and must not hold up a cancellation.
   */
  async track(opening: Promise<OpenFile>, { isNew }: { isNew: boolean }): Promise<OpenFile> {
    this.#open.add(opening);
    const file = await opening;
    let isOutput = false;
    const step = (work: Promise<void>) => (isOutput ? this.#commitStep(work) : work);
    return {
      write: (offset, bytes) => file.write(offset, bytes),
      read: (start, end) => file.read(start, end),
      close: (sync) => {
        isOutput = isNew && sync;
        return step(file.close(sync));
      },
      rename: (to, overwrite) => step(file.rename(to, overwrite)),
      discard: () => file.discard().then(() => void this.#open.delete(opening)),
    };
  }

  /** Notes that the driver has been polled. */
  polled(): void {
    this.isCommitting = this.#commitSteps > 0;
  }

  /** Closes every file, and removes those that are unfinished. */
  async discardAll(): Promise<void> {
    await Promise.allSettled([...this.#open].map(async (opening) => (await opening).discard()));
  }

  async #commitStep(work: Promise<void>): Promise<void> {
    this.isCommitting = true;
    this.#commitSteps++;
    await work.finally(() => this.#commitSteps--);
  }
}

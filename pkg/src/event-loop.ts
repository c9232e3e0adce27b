const BUSY_MILLISECONDS = 10;

/** Makes a `Runtime.yieldIfBusy` from a function that waits for the event loop's next task. */
export function yielder(nextTask: () => Promise<unknown>): () => Promise<void> {
  let nextYieldAt = 0;
  let yielding: Promise<void> | undefined;
  return () => {
    if (performance.now() < nextYieldAt) return Promise.resolve();
    return (yielding ??= nextTask().then(() => {
      nextYieldAt = performance.now() + BUSY_MILLISECONDS;
      yielding = undefined;
    }));
  };
}

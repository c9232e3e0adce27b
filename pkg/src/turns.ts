const TURN_MILLISECONDS = 10;

/** Gives `Runtime.takeTurn`, from a way to wait for the event loop. */
export function turnTaker(nextTask: () => Promise<unknown>): () => Promise<void> {
  let turnEnds = 0;
  let nextTurn: Promise<void> | undefined;
  return () => {
    if (performance.now() < turnEnds) return Promise.resolve();
    return (nextTurn ??= nextTask().then(() => {
      [turnEnds, nextTurn] = [performance.now() + TURN_MILLISECONDS, undefined];
    }));
  };
}

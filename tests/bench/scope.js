/** Lets a benchmark use the tests' servers and browser, which clean up through `t.after`. */
export async function scope(use) {
  const cleanups = [];
  try {
    return await use({ after: (cleanup) => cleanups.unshift(cleanup) });
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

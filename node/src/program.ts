import { spawn } from "node:child_process";

import { SwatheError } from "../../pkg/src/error.js";

const STDERR = 2;

/** `Host::execute` of the core crate. */
export function execute(program: string, words: string[], signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const fail = (message: string) => reject(new SwatheError("io", message));
    // An error's own message may repeat the words, with any credentials in them.
    const failToStart = (cause: unknown) => fail(`cannot start it: ${(cause as NodeJS.ErrnoException).code}`);
    try {
      spawn(program, words, { stdio: ["ignore", STDERR, STDERR], signal, killSignal: "SIGKILL" })
        .on("error", failToStart)
        .on("exit", (status) => {
          if (status === 0) resolve();
          else fail(status === null ? "it was ended by a signal" : `it exited with status ${status}`);
        });
    } catch (cause) {
      failToStart(cause);
    }
  });
}

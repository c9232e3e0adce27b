import { readSync } from "node:fs";
import { isatty } from "node:tty";

import type bindings from "../../pkg/generated/swathe_command_wasm.js";
import type { Progress } from "../../pkg/generated/types.js";

/** The exports of `crates/command-wasm`. */
export type CommandExports = ReturnType<typeof bindings>;

/** `Printout` of the command crate. */
export interface Printout {
  stdout: string;
  stderr: string;
  status: number;
}

const REDRAW_MILLISECONDS = 100;
const ERASE_LINE = "\r\x1b[2K";

/** Standard output, and on a terminal a progress bar and questions. */
export class Terminal {
  readonly #command: CommandExports;
  /** Why standard output could not be written, unless the cause is that its reader closed the pipe. */
  fault: Error | undefined;
  #latest: Progress | undefined;
  #stageStart = 0;
  #drawnAt: number | undefined;

  constructor(command: CommandExports) {
    this.#command = command;
    process.stdout.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") this.fault ??= error;
    });
    // With stderr closed there is nobody left to tell.
    process.stderr.on("error", () => undefined);
  }

  /** Writes a printout, and returns its exit status. */
  async show({ stdout, stderr, status }: Printout): Promise<number> {
    this.#clear();
    for (const [stream, text] of [
      [process.stderr, stderr],
      [process.stdout, stdout],
    ] as const) {
      await new Promise((resolve) => stream.write(text, resolve));
    }
    return status;
  }

  print(line: string): void {
    this.#clear();
    process.stdout.write(`${this.#command.printable(line)}\n`);
  }

  progress(progress: Progress): void {
    if (!process.stderr.isTTY || process.env.TERM === "dumb") return;
    const now = performance.now();
    if (progress.stage !== this.#latest?.stage || progress.done < this.#latest.done) this.#stageStart = now;
    this.#latest = progress;
    if (this.#drawnAt !== undefined && now - this.#drawnAt < REDRAW_MILLISECONDS) return;
    this.#drawnAt = now;
    const line = this.#command.progressLine(progress, (now - this.#stageStart) / 1e3);
    process.stderr.write(ERASE_LINE + line.slice(0, (process.stderr.columns || Infinity) - 1));
  }

  /** The driver waits for the answer, so this blocks. */
  confirm(what: string): boolean {
    if (!isatty(0) || !process.stderr.isTTY) return false;
    this.#clear();
    process.stderr.write(this.#command.question(what));
    const answer = Buffer.alloc(256);
    try {
      return /^y(es)?$/i.test(answer.toString("utf8", 0, readSync(0, answer)).trim());
    } catch {
      return false;
    }
  }

  #clear(): void {
    if (this.#drawnAt !== undefined) process.stderr.write(ERASE_LINE);
    this.#drawnAt = undefined;
  }
}

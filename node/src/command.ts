// `npx swathe`. A second wasm module, `crates/command-wasm`, parses the arguments and words the results.
import { readFile } from "node:fs/promises";

import bindings from "../../pkg/generated/swathe_command_wasm.js";
import { messageOf } from "../../pkg/src/definition.js";
import { type Engine, type HostOptions, type Request, WORKERS_AT_MOST } from "../../pkg/src/engine.js";
import { type CoreError, SwatheError } from "../../pkg/src/error.js";
import type { Plugins } from "./plugins.js";
import { Terminal, type Wording } from "./terminal.js";

interface Plan {
  plugins: string[];
  threads: number | null;
  quiet: boolean;
  tasks: [action: Request["action"], job: string][];
}

const INTERRUPTED = 130;

/** Does what the words after `swathe` say, and gives the exit status. */
export async function command(words: string[], engine: Engine, plugins: Plugins): Promise<number> {
  const wording = bindings();
  const bytes = await readFile(new URL("./swathe-command.wasm", import.meta.url));
  wording.initSync({ module: await WebAssembly.compile(bytes) });
  const terminal = new Terminal(wording);
  let line: Wording["CommandLine"]["prototype"], plan: Plan;
  try {
    line = parse(wording, words);
    plan = JSON.parse(line.plan()) as Plan;
  } catch (printout) {
    if (typeof printout !== "string") throw printout;
    return terminal.show(printout);
  }
  try {
    await plugins.loadUsersOwn();
    for (const name of plan.plugins) await plugins.load(name);
    const options: HostOptions = {
      signal: interruption(),
      workers: plan.threads ? Math.min(plan.threads, WORKERS_AT_MOST) : undefined,
      onLine: (text) => terminal.print(text),
      onProgress: plan.quiet ? undefined : (progress) => terminal.progress(progress),
    };
    const confirm = (what: string) => terminal.confirm(what);
    for (const [action, job] of plan.tasks) {
      const start = performance.now();
      const { json } = await engine.complete({ action, job, confirm, options, source: [], hooks: [] });
      const status = await terminal.show(line.report(action, json, (performance.now() - start) / 1e3));
      if (terminal.fault)
        throw new SwatheError("io", `cannot write to standard output: ${terminal.fault.message}`);
      if (status !== 0) return status;
    }
    return await terminal.show(line.closing());
  } catch (error) {
    return terminal.show(line.failure(JSON.stringify(forCore(error))));
  }
}

function parse(wording: Wording, words: string[]) {
  const streams = [process.stdout, process.stderr];
  const width = streams.find((stream) => stream.isTTY)?.columns || Number(process.env.COLUMNS) || 100;
  const colours = Uint8Array.from(streams, (stream) => Number(stream.isTTY === true && stream.hasColors()));
  return wording.CommandLine.parse(words, width, colours);
}

/** The first signal lets the run clean up, and the second ends it at once. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => (controller.signal.aborted ? process.exit(INTERRUPTED) : controller.abort()));
  }
  return controller.signal;
}

function forCore(error: unknown): CoreError {
  if (!(error instanceof SwatheError)) return { code: "internal", message: messageOf(error) };
  const { code, file, reason, remedies } = error;
  if (code === "cancelled") return { code, message: "interrupted; nothing was written" };
  return { code, file, message: reason, remedies };
}

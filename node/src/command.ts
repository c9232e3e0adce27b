// `npx swathe`. A second wasm module, `crates/command-wasm`, parses the arguments and formats the results.
import { readFile } from "node:fs/promises";

import bindings from "../../pkg/generated/swathe_command_wasm.js";
import { type Engine, WORKERS_AT_MOST } from "../../pkg/src/engine.js";
import { type CoreError, SwatheError, messageOf } from "../../pkg/src/error.js";
import type { CommandTask, HostOptions } from "../../pkg/src/request.js";
import type { Plugins } from "./plugins.js";
import { type CommandExports, type Printout, Terminal } from "./terminal.js";

interface Plan {
  plugins: string[];
  threads: number | null;
  quiet: boolean;
  tasks: Pick<CommandTask, "action" | "job">[];
}

const INTERRUPTED = 130;

/** Does what the words after `swathe` say, and gives the exit status. */
export async function command(words: string[], engine: Engine, plugins: Plugins): Promise<number> {
  const exports = bindings();
  const bytes = await readFile(new URL("./swathe-command.wasm", import.meta.url));
  exports.initSync({ module: await WebAssembly.compile(bytes) });
  const terminal = new Terminal(exports);
  let line: CommandExports["CommandLine"]["prototype"];
  try {
    line = parse(exports, words);
  } catch (thrown) {
    if (thrown instanceof Error) throw thrown;
    return terminal.show(thrown as Printout);
  }
  const plan = line.plan() as Plan;
  try {
    await plugins.loadFromHome();
    for (const name of plan.plugins) await plugins.load(name);
    const options: HostOptions = {
      signal: interruption(),
      workers: plan.threads ? Math.min(plan.threads, WORKERS_AT_MOST) : undefined,
      onLine: (text) => terminal.print(text),
      onProgress: plan.quiet ? undefined : (progress) => terminal.progress(progress),
    };
    const confirm = (what: string) => terminal.confirm(what);
    for (const [index, task] of plan.tasks.entries()) {
      const start = performance.now();
      const result = await engine.completeTask({ ...task, confirm, options });
      const status = await terminal.show(
        line.report(index, result, (performance.now() - start) / 1e3) as Printout,
      );
      if (terminal.fault)
        throw new SwatheError("io", `cannot write to standard output: ${terminal.fault.message}`);
      if (status !== 0) return status;
    }
    return await terminal.show(line.closing() as Printout);
  } catch (error) {
    return terminal.show(line.failure(forCore(error)) as Printout);
  }
}

function parse(exports: CommandExports, words: string[]) {
  const streams = [process.stdout, process.stderr];
  const width = streams.find((stream) => stream.isTTY)?.columns || Number(process.env.COLUMNS) || 100;
  const hasColour = (stream: NodeJS.WriteStream) => stream.isTTY === true && stream.hasColors();
  return exports.CommandLine.parse(words, width, hasColour(process.stdout), hasColour(process.stderr));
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

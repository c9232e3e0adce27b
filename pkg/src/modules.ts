import { SwatheError } from "./error.js";
import type { Part, Runtime } from "./runtime.js";

/** Compiles each of the two WebAssembly modules when it is first wanted, and keeps it. */
export class Modules {
  readonly #runtime: Runtime;
  readonly #loading = new Map<Part, Promise<WebAssembly.Module>>();
  readonly loaded: Partial<Record<Part, WebAssembly.Module>> = {};

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** After a failure, the next call tries again. */
  load(part: Part): Promise<WebAssembly.Module> {
    const loading =
      this.#loading.get(part) ??
      this.#runtime.compile(part).then(
        (module) => (this.loaded[part] = module),
        (cause: unknown) => {
          this.#loading.delete(part);
          throw new SwatheError("internal", `cannot load the WebAssembly module (${String(cause)})`, {
            cause,
          });
        },
      );
    this.#loading.set(part, loading);
    return loading;
  }
}

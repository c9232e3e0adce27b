import { SwatheError } from "./error.js";
import type { ModuleName, Runtime } from "./runtime.js";

/** Compiles each of the two WebAssembly modules when it is first wanted, and keeps it. */
export class WasmModules {
  readonly #runtime: Runtime;
  readonly #loading = new Map<ModuleName, Promise<WebAssembly.Module>>();
  readonly loaded: Partial<Record<ModuleName, WebAssembly.Module>> = {};

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** After a failure, the next call tries again. */
  load(name: ModuleName): Promise<WebAssembly.Module> {
    const loading =
      this.#loading.get(name) ??
      this.#runtime.compile(name).then(
        (module) => (this.loaded[name] = module),
        (cause: unknown) => {
          this.#loading.delete(name);
          throw new SwatheError("internal", `cannot load the WebAssembly module (${String(cause)})`, {
            cause,
          });
        },
      );
    this.#loading.set(name, loading);
    return loading;
  }
}

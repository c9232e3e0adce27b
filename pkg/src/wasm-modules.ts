import { partUrls } from "../generated/parts.js";
import { SwatheError } from "./error.js";
import type { Part, Runtime } from "./runtime.js";

/** Compiles each WebAssembly module when it is first wanted, and keeps it. After a failure, the next call tries again. */
export class WasmModules {
  /** The parts that are compiled, in the order that they came. */
  readonly parts: Part[] = [];
  readonly #runtime: Runtime;
  readonly #loading = new Map<string, Promise<WebAssembly.Module>>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  // Bundlers find the modules only by these very expressions.
  main(): Promise<WebAssembly.Module> {
    return this.#load("main", () => this.#compile(new URL("./swathe.wasm", import.meta.url)));
  }

  batch(): Promise<WebAssembly.Module> {
    return this.#load("batch", () => this.#compile(new URL("./swathe-batch.wasm", import.meta.url)));
  }

  async loadParts(names: string[]): Promise<Part[]> {
    const compile = async (name: string) => {
      const module = await this.#compile((partUrls[name] as () => URL)());
      this.parts.push([name, module]);
      return module;
    };
    const loads = names.map(async (name): Promise<Part> => [name, await this.#load(name, compile)]);
    // A run that tries again at once must not join a load that is about to fail too.
    await Promise.allSettled(loads);
    return Promise.all(loads);
  }

  #load(name: string, compile: (name: string) => Promise<WebAssembly.Module>): Promise<WebAssembly.Module> {
    const loading =
      this.#loading.get(name) ??
      compile(name).catch((error: unknown) => {
        this.#loading.delete(name);
        throw error;
      });
    this.#loading.set(name, loading);
    return loading;
  }

  async #compile(url: URL): Promise<WebAssembly.Module> {
    try {
      return await this.#runtime.compile(url);
    } catch (cause) {
      throw new SwatheError("internal", `cannot load the WebAssembly module (${String(cause)})`, { cause });
    }
  }
}

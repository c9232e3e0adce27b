import { seams } from "../generated/seams.js";
import bindings from "../generated/swathe_wasm.js";
import { SwatheError } from "./error.js";
import type { Part } from "./runtime.js";

export type Exports = ReturnType<typeof bindings>;
type RawExports = WebAssembly.Exports & { memory: WebAssembly.Memory };

/** Wasm memory never shrinks, so an instance that has grown past this is not used again. */
const BLOATED_BYTES = 256 << 20;

/** One instance of the main module, with its own memory. */
export class Instance {
  readonly exports: Exports;
  readonly #raw: RawExports;
  readonly #parts = new Set<string>();
  readonly #closedSeams = new Map(seams);
  /** After a trap the instance's state is unknown, and nothing may call it. */
  trapped = false;

  private constructor(exports: Exports, raw: { memory: WebAssembly.Memory }) {
    this.exports = exports;
    this.#raw = raw;
  }

  static createSync(module: WebAssembly.Module): Instance {
    const exports = bindings();
    return new Instance(exports, exports.initSync({ module }));
  }

  /**
   * For a page's main thread, where Chromium refuses to instantiate a large module at once. In Node it would be
   * slower, since the bindings look at `Request`, which loads all of `fetch`.
   */
  static async create(module: WebAssembly.Module): Promise<Instance> {
    const exports = bindings();
    return new Instance(exports, await exports({ module_or_path: module }));
  }

  /** If code has stopped at a seam since this was last asked, the parts that it lacks. */
  missedParts(): string[] | undefined {
    const missed = this.exports.takeMissedSeams();
    const needed = missed && new Set([...missed].flatMap((seam) => seams.get(seam) ?? []));
    return needed && [...needed].filter((name) => !this.#parts.has(name));
  }

  /** Adds code and data that the main module lacks. See `crates/bindgen/src/divide.rs`. */
  addParts(parts: Part[]): void {
    for (const [name, module] of parts.filter(([name]) => !this.#parts.has(name))) {
      if (!WebAssembly.Module.imports(module).every((wanted) => wanted.name in this.#raw))
        throw new SwatheError("internal", `parts/${name}.wasm and swathe.wasm are of different versions`);
      new WebAssembly.Instance(module, { main: this.#raw });
      this.#parts.add(name);
    }
    for (const [seam, needed] of this.#closedSeams) {
      if (!needed.every((name) => this.#parts.has(name))) continue;
      this.exports.openSeam(seam);
      this.#closedSeams.delete(seam);
    }
  }

  get isUsable(): boolean {
    return !this.trapped && this.#raw.memory.buffer.byteLength < BLOATED_BYTES;
  }
}

import bindings from "../generated/swathe_wasm.js";

export type Exports = ReturnType<typeof bindings>;
type RawExports = WebAssembly.Exports & { memory: WebAssembly.Memory };

/** Wasm memory never shrinks, so an instance that has grown past this is not used again. */
const BLOATED_BYTES = 256 << 20;

/** One instance of the main module, with its own memory. */
export class Instance {
  readonly exports: Exports;
  readonly #raw: RawExports;
  #hasRest = false;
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

  /** Adds the code and data that the main module lacks. See `crates/bindgen/src/divide.rs`. */
  addRest(rest: WebAssembly.Module): void {
    if (this.#hasRest) return;
    const table = this.#raw.shared as WebAssembly.Table;
    const shared = Array.from({ length: table.length }, (_, slot) => table.get(slot) as () => unknown);
    new WebAssembly.Instance(rest, { main: this.#raw, shared: Object.fromEntries(shared.entries()) });
    this.exports.useRest();
    this.#hasRest = true;
  }

  get isUsable(): boolean {
    return !this.trapped && this.#raw.memory.buffer.byteLength < BLOATED_BYTES;
  }
}

import bindings from "../generated/swathe_wasm.js";

export type Exports = ReturnType<typeof bindings>;

/** Wasm memory never shrinks, so an instance that has grown past this is not used again. */
const BLOATED_BYTES = 256 << 20;

/** One instance of the module, with its own memory. */
export class Instance {
  readonly exports: Exports;
  readonly #memory: WebAssembly.Memory;
  /** After a trap its state is unknown, and nothing may call it. */
  trapped = false;

  private constructor(exports: Exports, { memory }: { memory: WebAssembly.Memory }) {
    this.exports = exports;
    this.#memory = memory;
  }

  static now(module: WebAssembly.Module): Instance {
    const exports = bindings();
    return new Instance(exports, exports.initSync({ module }));
  }

  /** For a page's main thread, where Chromium refuses to instantiate a large module at once. */
  static async start(module: WebAssembly.Module): Promise<Instance> {
    const exports = bindings();
    return new Instance(exports, await exports({ module_or_path: module }));
  }

  get isFit(): boolean {
    return !this.trapped && this.#memory.buffer.byteLength < BLOATED_BYTES;
  }
}

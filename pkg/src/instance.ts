import bindings from "../generated/swathe_wasm.js";

export type Exports = ReturnType<typeof bindings>;

/** Wasm memory never shrinks, so an instance that has grown past this is not used again. */
const BLOATED_BYTES = 256 << 20;

/** One instance of the module, with its own memory. */
export class Instance {
  readonly exports: Exports = bindings();
  readonly #memory: WebAssembly.Memory;
  /** After a trap its state is unknown, and nothing may call it. */
  trapped = false;

  constructor(module: WebAssembly.Module) {
    this.#memory = this.exports.initSync({ module }).memory;
  }

  get isFit(): boolean {
    return !this.trapped && this.#memory.buffer.byteLength < BLOATED_BYTES;
  }

  /** `previous` if it is fit for more work, else a fresh instance. */
  static reuse(previous: Instance | undefined, module: WebAssembly.Module): Instance {
    return previous?.isFit ? previous : new Instance(module);
  }
}

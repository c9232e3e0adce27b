// Slow work as a function of signals, so that nothing on show outlives the inputs that made it.
import { type ReadonlySignal, computed, signal } from "@preact/signals-core";

import { watch } from "./reactions.js";
import { type Ending, Latest, type Watching, track } from "./tasks.js";

export type Outcome<Value> = { status: "idle" | "working" } | Ending<Value>;

export interface Derivation<Inputs, Value> {
  /** Shown with the progress. Without one the work is not shown, and cannot be cancelled. */
  label?: (inputs: Inputs) => string;
  /** Everything that the work depends on, read from signals. Nothing if there is no work to do. */
  inputs: () => Inputs | undefined;
  work: (inputs: Inputs, watching: Watching) => Promise<Value>;
}

/** Slow work that is redone whenever its inputs change. The old value is withdrawn at once, and the owner shows any failure. */
export class Result<Inputs extends object, Value> {
  readonly inputs: ReadonlySignal<Inputs | undefined>;
  readonly #ended = signal<{ inputs: Inputs; ending: Ending<Value> } | undefined>(undefined);
  readonly #latest = new Latest();
  readonly #derivation: Derivation<Inputs, Value>;

  constructor(derivation: Derivation<Inputs, Value>) {
    this.#derivation = derivation;
    this.inputs = stableComputed(derivation.inputs);
    watch(
      () => this.inputs.value,
      () => this.retry(),
    );
  }

  get outcome(): Outcome<Value> {
    const [inputs, ended] = [this.inputs.value, this.#ended.value];
    if (!inputs) return { status: "idle" };
    return ended?.inputs === inputs ? ended.ending : { status: "working" };
  }

  /** The work's value, or undefined unless it was made from the current inputs. */
  get value(): Value | undefined {
    const { outcome } = this;
    return outcome.status === "done" ? outcome.value : undefined;
  }

  retry(): void {
    const [inputs, stop, { label, work }] = [this.inputs.peek(), this.#latest.renew(), this.#derivation];
    this.#ended.value = undefined;
    if (!inputs) return;
    void track(label?.(inputs), (watching) => work(inputs, watching), stop).then((ending) => {
      if (!stop.aborted) this.#ended.value = { inputs, ending };
    });
  }
}

/** A computed value that keeps its identity for as long as it is equal. */
export function stableComputed<T>(compute: () => T): ReadonlySignal<T> {
  let last: T;
  return computed(() => {
    const next = compute();
    return isEqual(last, next) ? last : (last = next);
  });
}

/** Arrays and plain objects are compared by what they hold, and all else, such as a file, by identity. */
export function isEqual(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (!isPlain(a) || !isPlain(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => key in b && isEqual(a[key], b[key]));
}

const isPlain = (value: unknown): value is Record<string, unknown> =>
  Array.isArray(value) || (value instanceof Object && Object.getPrototypeOf(value) === Object.prototype);

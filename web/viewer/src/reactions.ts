// Reactions to signals, for work that reads more than it should be woken by.
import { type ReadonlySignal, effect, signal, untracked } from "@preact/signals-core";

/** An event, or a change in place of something too large to copy. Its value counts them. */
export class Trigger {
  readonly #count = signal(0);

  get value(): number {
    return this.#count.value;
  }

  fire(): void {
    this.#count.value = this.#count.peek() + 1;
  }
}

/** Calls `act` now, and whenever a signal changes that `read` has read. What `act` reads does not count. */
export function watch<T>(read: () => T, act: (value: T) => unknown): void {
  effect(() => {
    const value = read();
    untracked(() => act(value));
  });
}

/** Calls `act` after each change from now on. */
export function onChange(changing: Pick<ReadonlySignal<unknown>, "value">, act: () => unknown): void {
  let isFirst = true;
  watch(
    () => changing.value,
    () => (isFirst ? (isFirst = false) : act()),
  );
}

/** Calls `act` once the signals that `read` reads have been still for a while. */
export function watchSettled<T>(read: () => T, milliseconds: number, act: (value: T) => unknown): void {
  effect(() => {
    const timer = setTimeout(act, milliseconds, read());
    return () => clearTimeout(timer);
  });
}

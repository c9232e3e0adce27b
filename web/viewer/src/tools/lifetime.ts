// Removes a measurement or a profile when the data that it was made on goes.
import type { Signal } from "@preact/signals-core";

import { watch } from "../reactions.js";
import { frame, relief, showsRelief, sources } from "../state.js";

/** Clears `mark` once anything is missing from `basis` that was there when it was set. */
export function keepWhile<T>(mark: Signal<T | undefined>, basis: () => readonly unknown[]): void {
  let made: { value: T | undefined; on: readonly unknown[] } | undefined;
  watch(
    () => ({ value: mark.value, on: basis() }),
    (now) => {
      if (!made || now.value !== made.value) made = now;
      else if (made.on.some((each) => !now.on.includes(each))) mark.value = undefined;
    },
  );
}

/** All that a click can land on. */
export const whatIsDrawn = (): unknown[] => [
  frame.value,
  ...sources.value,
  ...(showsRelief.value && relief.value ? [relief.value] : []),
];

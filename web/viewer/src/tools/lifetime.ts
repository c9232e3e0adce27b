// What the user has marked goes when what it was marked on does.
import type { Signal } from "@preact/signals-core";

import { watch } from "../reactions.js";
import { frame, relief, showsRelief, sources } from "../state.js";

/** Clears `mark` once anything is missing from `grounds` that was there when it was set. */
export function keepWhile<T>(mark: Signal<T | undefined>, grounds: () => readonly unknown[]): void {
  let made: { value: T | undefined; on: readonly unknown[] } | undefined;
  watch(
    () => ({ value: mark.value, on: grounds() }),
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

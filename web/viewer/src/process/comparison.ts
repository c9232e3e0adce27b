// The two open sources that Change compares.
import { signal } from "@preact/signals-core";

import { replaced } from "../data/members.js";
import type { Source } from "../data/source.js";
import { onChange } from "../reactions.js";
import { stableComputed } from "../result.js";
import { sources } from "../state.js";

export interface Comparison {
  earlier: Source;
  later: Source;
}

/** By path, since a source that is opened again with other settings is a new object. */
export const chosenPaths = signal<Partial<Record<keyof Comparison, string>>>({});

onChange(replaced, () => (chosenPaths.value = {}));

/** The user's choice, or else the first two sources in order. Undefined if fewer than two are open. */
export const comparison = stableComputed((): Comparison | undefined => {
  const open = sources.value;
  const chosen = (role: keyof Comparison) => open.find(({ path }) => path === chosenPaths.value[role]);
  const earlier = chosen("earlier") ?? open.find((source) => source !== chosen("later"));
  const later = [chosen("later"), ...open].find((source) => source && source !== earlier);
  return earlier && later && { earlier, later };
});

/** Choosing the source that has the other role swaps the two. */
export function chooseCompared(role: keyof Comparison, path: string): void {
  if (!comparison.value) return;
  const paths = { earlier: comparison.value.earlier.path, later: comparison.value.later.path };
  const other = role === "earlier" ? "later" : "earlier";
  chosenPaths.value = { [role]: path, [other]: paths[other] === path ? paths[role] : paths[other] };
}

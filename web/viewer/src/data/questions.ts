// Questions about files that would be drawn wrongly without an answer.
import { signal } from "@preact/signals-core";

import { onChange } from "../reactions.js";
import { isEqual, stableComputed } from "../result.js";
import { sources } from "../state.js";
import { replaced } from "./members.js";
import { type Reading, readingsInDegrees } from "./readers.js";
import type { Source } from "./source.js";

export interface Question {
  topic: "degrees" | "depths";
  readings: Reading[];
  /** The sources that one answer applies to. */
  about: [Source, ...Source[]];
}

const DEPTH_READINGS: Reading[] = [
  { label: "Down: deeper is positive", args: { z_positive: "down" } },
  { label: "Up: deeper is negative", args: { z_positive: "up" } },
];

/** The questions that the user has declined. They go by path, since answering another question reopens the source. */
const declined = signal<readonly { topic: Question["topic"]; path: string }[]>([]);

onChange(replaced, () => (declined.value = []));

export function decline({ topic, about }: Question): void {
  declined.value = [...declined.value, ...about.map(({ path }) => ({ topic, path }))];
}

const undeclined = (topic: Question["topic"]) =>
  sources.value.filter(({ path }) => !declined.value.some((own) => isEqual(own, { topic, path })));

function aboutDegrees(): Question | undefined {
  const [first, ...others] = undeclined("degrees").filter((source) => readingsInDegrees(source).length > 0);
  if (!first) return undefined;
  const readings = readingsInDegrees(first);
  const alike = others.filter((other) => isEqual(readingsInDegrees(other), readings));
  return { topic: "degrees", readings, about: [first, ...alike] };
}

/** The sign of the middle of a source's z range. A raster's is NaN, so that it matches no other source. */
const signOf = ({ info }: Source) =>
  info.kind === "points" && info.bounds ? Math.sign(info.bounds[4] + info.bounds[5]) : NaN;

function aboutDepths(): Question | undefined {
  const [first, ...others] = undeclined("depths").filter(({ info }) => info.z_direction_unclear);
  if (!first) return undefined;
  const alike = others.filter((other) => signOf(other) === signOf(first));
  return { topic: "depths", readings: DEPTH_READINGS, about: [first, ...alike] };
}

/** The next question to ask. */
export const question = stableComputed(() => aboutDegrees() ?? aboutDepths());

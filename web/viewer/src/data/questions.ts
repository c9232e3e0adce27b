// What a file leaves unsaid, and would be drawn wrongly without.
import { signal } from "@preact/signals-core";

import { onChange } from "../reactions.js";
import { isEqual, steady } from "../result.js";
import { sources } from "../state.js";
import { replaced } from "./members.js";
import { type Reading, readingsInDegrees } from "./readers.js";
import type { Source } from "./source.js";

export interface Question {
  topic: "degrees" | "depths";
  readings: Reading[];
  /** One answer does for all of them. */
  about: [Source, ...Source[]];
}

const DEPTH_READINGS: Reading[] = [
  { label: "Down: deeper is positive", args: { z_positive: "down" } },
  { label: "Up: deeper is negative", args: { z_positive: "up" } },
];

/** By path, since the answer to another question opens a source afresh. */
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

/** Of the middle of its z. A raster's is not known, and as NaN it is like no other. */
const signOf = ({ info }: Source) =>
  info.kind === "points" && info.bounds ? Math.sign(info.bounds[4] + info.bounds[5]) : NaN;

function aboutDepths(): Question | undefined {
  const [first, ...others] = undeclined("depths").filter(({ info }) => info.z_direction_unclear);
  if (!first) return undefined;
  const alike = others.filter((other) => signOf(other) === signOf(first));
  return { topic: "depths", readings: DEPTH_READINGS, about: [first, ...alike] };
}

/** The next one to ask. */
export const question = steady(() => aboutDegrees() ?? aboutDepths());

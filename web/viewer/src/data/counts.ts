// How many points each class has: counted where every point has been read, and otherwise estimated.
import { computed, signal } from "@preact/signals-core";
import type { Info } from "swathe";

import { watch } from "../reactions.js";
import { stableComputed } from "../result.js";
import { layers, sources } from "../state.js";
import { attempt } from "../tasks.js";
import { columnsOf, groundHooksOf } from "./ground.js";
import { sample } from "./sample.js";
import { type Source, describe } from "./source.js";

/** The results of reading every point of a source. */
export const scans = signal<ReadonlyMap<Source, Info>>(new Map());

watch(
  () => sources.value,
  (open) => (scans.value = new Map([...scans.value].filter(([source]) => open.includes(source)))),
);

/** Counts every point of a source. Returns whether it finished. */
export async function scan(source: Source): Promise<boolean> {
  const found = await attempt(`Counting ${source.name}`, (watching) => describe(source, true, watching));
  if (found) scans.value = new Map([...scans.value, [source, found]]);
  return found !== undefined;
}

function countsOf(source: Source): { source: Source; counts: Float64Array; isExact: boolean } {
  const [info, counts] = [scans.value.get(source) ?? source.info, new Float64Array(256)];
  if (info.kind === "points" && info.classes && !groundHooksOf(source)) {
    for (const [code, count] of Object.entries(info.classes)) counts[Number(code)] = count ?? 0;
    return { source, counts, isExact: true };
  }
  // Layers change with every block that arrives, and the sample only now and then.
  void sample.value;
  const layer = layers.peek().find((each) => each.isOverview && each.source === source);
  for (const { classCounts } of layer?.blocks ?? []) {
    classCounts.forEach((count, code) => (counts[code]! += (count * source.count) / layer!.count));
  }
  return { source, counts, isExact: layer?.status === "loaded" && layer.count === source.count };
}

const parts = computed(() =>
  sources.value.filter((source) => columnsOf(source).includes("classification")).map(countsOf),
);

/** The sources whose classes are only estimated. The top of an octree has more than its share of trees and roofs. */
export const uncounted = stableComputed(() =>
  parts.value.filter(({ isExact }) => !isExact).map(({ source }) => source),
);

/** Each class's share of the points that have one, in the order of their codes. */
export const classShares = computed(() => {
  const counts = new Float64Array(256).map((_, code) =>
    parts.value.reduce((sum, part) => sum + part.counts[code]!, 0),
  );
  const total = counts.reduce((sum, count) => sum + count);
  return new Map(
    [...counts.entries()].filter(([, count]) => count > 0).map(([code, count]) => [code, count / total]),
  );
});

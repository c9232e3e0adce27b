// Reads more of what the camera sees, within the half of the point budget that overviews leave.
import { grown, overlapOf, sizeOf, spanOf } from "../geometry.js";
import { isRunning } from "../process/run.js";
import { watchSettled } from "../reactions.js";
import type { Rig } from "../scene/rig.js";
import { type Extent, layers, showsPoints, showsRelief, style } from "../state.js";
import { Latest, attempt } from "../tasks.js";
import { Layer } from "./layer.js";
import { currentExtra, overviews } from "./overview.js";
import { sample } from "./sample.js";

const STILL_MILLISECONDS = 250;
/** Detail over more of the data than this would hardly be denser than the overview. */
const WIDEST_SHARE = 0.6;

const latest = new Latest();
let current: Layer[] = [];

const details = () => layers.value.filter((layer) => !layer.isOverview);
const countOf = (some: Layer[]) => some.reduce((sum, layer) => sum + layer.count, 0);

export function keepDetail(rig: Rig): void {
  watchSettled(
    () => [rig.moved.value, sample.value, isRunning.value, showsRelief.value],
    STILL_MILLISECONDS,
    () => {
      const isIdle = !isRunning.value && showsPoints();
      // A first whole pass is what lets a region skip chunks.
      if (isIdle && overviews().every((layer) => layer.status !== "loading")) refine(rig.visibleExtent());
      else latest.renew();
    },
  );
}

function refine(visible: Extent | undefined): void {
  if (!visible) return;
  const thinned = overviews().filter(
    (layer) => layer.status === "loaded" && !layer.plan.groundHooks && layer.count < layer.source.count,
  );
  const parts = thinned
    .map(({ source, frame, extent, plan }) => {
      const region = overlapOf(grown(visible, 0.08 * spanOf(visible)), extent);
      const share = sizeOf(region) / sizeOf(extent);
      const isWhole = plan.budget >= source.count;
      return { source, frame, region, seen: overlapOf(visible, extent), held: plan.budget * share, isWhole };
    })
    .filter(({ seen, isWhole }) => sizeOf(seen) > 0 && !isWhole);
  const budget = style.budget.value / 2;
  const held = parts.reduce((sum, part) => sum + part.held, 0);
  if (parts.length === 0 || held > WIDEST_SHARE * budget) return void latest.renew();

  const isServed = ({ source, seen, region }: (typeof parts)[number]) =>
    current.some((layer) => {
      if (layer.source !== source || layer.status === "partial" || !layers.value.includes(layer))
        return false;
      const covers = sizeOf(overlapOf(layer.extent, seen)) >= 0.98 * sizeOf(seen);
      return covers && sizeOf(layer.extent) < 2 * sizeOf(region);
    });
  if (parts.every(isServed)) return;
  current = parts.map(
    ({ source, frame, region, held: own }) =>
      new Layer(source, frame, { budget: Math.ceil((budget * own) / held), extra: currentExtra(), region }),
  );
  void load(current, budget, latest.renew());
}

async function load(fresh: Layer[], budget: number, signal: AbortSignal): Promise<void> {
  layers.value = [...layers.value, ...fresh];
  // Earlier detail stays in view until its room is needed.
  const makeRoom = () => {
    for (const old of details().filter((layer) => !fresh.includes(layer))) {
      while (old.count > 0 && countOf(details()) > budget) old.shrink();
      if (old.count === 0) old.status = "partial";
    }
    layers.value = [...layers.value];
  };
  const isDone = await attempt(
    "Adding detail",
    async (watching) => {
      for (const layer of fresh) {
        if (layers.value.includes(layer)) await layer.load(watching, makeRoom);
      }
      return true;
    },
    signal,
  );
  for (const layer of fresh) if (layer.status === "loading") layer.status = "partial";
  const isKept = (layer: Layer) =>
    isDone ? fresh.includes(layer) : layer.count > 0 || layer.status === "loading";
  layers.value = layers.value.filter((layer) => layer.isOverview || isKept(layer));
}

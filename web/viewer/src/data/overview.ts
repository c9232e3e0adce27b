// Keeps one even sample of each whole source, within half of the point budget.
import { onChange, watch } from "../reactions.js";
import { RGB, firstPoints, frame, layers, sources, style } from "../state.js";
import { attempt } from "../tasks.js";
import type { Extra } from "./block.js";
import { Layer, USUAL_COLUMNS } from "./layer.js";
import { resample, sample } from "./sample.js";

const LOADS_AT_ONCE = 3;
/** A preview that leaves nothing out, and still arrives in a scattered order. */
const EVERY_POINT = 2 ** 31;
/** The longest wait for it. A hidden tab draws nothing. */
const FIRST_PICTURE_MILLISECONDS = 600;

const loads = new Map<Layer, AbortController>();
let running = 0;
let resume: (() => void) | undefined;
let extra: Extra | undefined;

export const overviews = (): Layer[] => layers.value.filter((layer) => layer.isOverview);

/** The extra column that layers hold. It is kept while other colours are shown, to save reading it again. */
export const currentExtra = (): Extra | undefined => extra;

export function keepOverviews(): void {
  watch(
    () => [sources.value, style.colour.value, style.budget.value],
    () => {
      const colour = style.colour.value;
      if (colour !== RGB && !USUAL_COLUMNS.includes(colour) && colour !== extra?.name)
        extra = { name: colour };
      if (!sources.value.some((source) => source.columns.includes(extra?.name ?? ""))) extra = undefined;
      plan();
      resample();
    },
  );
  onChange(firstPoints, () => resume?.());
  onChange(style.hiddenClasses, () => resample());
}

function plan(): void {
  const total = sources.value.reduce((sum, source) => sum + source.count, 0);
  // What fits the whole budget needs no room for detail.
  const allowed = total <= style.budget.value ? total : style.budget.value / 2;
  const wanted = sources.value.map((source) => {
    const budget = Math.ceil((allowed * source.count) / total);
    const held = overviews().find((layer) => layer.source === source && layer.frame === frame.value);
    const suits = held && held.plan.extra === extra && Math.abs(held.plan.budget / budget - 1) < 0.1;
    return suits
      ? held
      : new Layer(source, frame.value!, {
          budget,
          extra,
          ...(budget >= source.count && { preview: EVERY_POINT }),
        });
  });
  const before = overviews();
  if (wanted.length === before.length && wanted.every((layer) => before.includes(layer))) return;
  for (const layer of before) if (!wanted.includes(layer)) loads.get(layer)?.abort();
  layers.value = wanted;
  loadNext();
}

function loadNext(): void {
  const waiting = overviews().filter((layer) => layer.status === "loading" && !loads.has(layer));
  for (const layer of waiting.slice(0, LOADS_AT_ONCE - running)) void load(layer);
}

async function load(layer: Layer): Promise<void> {
  const controller = new AbortController();
  loads.set(layer, controller);
  running++;
  const onBlock = async () => {
    const isFirst = !sample.value;
    // Many files have room for colours and leave it black.
    const isBlack = isFirst && layer.blocks[0]?.rgb?.every((level) => level === 0);
    if (isBlack && style.colour.value === RGB) style.colour.value = "z";
    resample({ onlyIfGrown: true });
    layers.value = [...layers.value];
    // Where the CPU does the drawing, decoding at full speed would hold the first picture back.
    if (isFirst)
      await new Promise<void>((resolve) => setTimeout((resume = resolve), FIRST_PICTURE_MILLISECONDS));
  };
  await attempt(
    `Reading ${layer.source.name}`,
    (watching) =>
      layer.load(watching, onBlock).finally(() => {
        // The user's cancel is meant for the files that are waiting too.
        if (!watching.signal.aborted || controller.signal.aborted) return;
        for (const other of overviews())
          if (other.status === "loading" && !loads.has(other)) other.status = "partial";
      }),
    controller.signal,
  );
  loads.delete(layer);
  running--;
  if (!controller.signal.aborted) resample();
  layers.value = [...layers.value];
  loadNext();
}

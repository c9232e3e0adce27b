// Keeps one even sample of each whole source, within half of the point budget.
import { onChange, watch } from "../reactions.js";
import { isEqual } from "../result.js";
import { RGB, firstPoints, frame, layers, sources, style } from "../state.js";
import { forget, messageOf, tell, track } from "../tasks.js";
import type { Extra } from "./block.js";
import { HEIGHT_ABOVE_GROUND, columnsOf, groundHooksOf } from "./ground.js";
import { Layer, USUAL_COLUMNS } from "./layer.js";
import { fail, hideGround } from "./members.js";
import { resample, sample } from "./sample.js";
import type { Source } from "./source.js";

const LOADS_AT_ONCE = 3;
/** A preview that leaves nothing out, and still arrives in a scattered order. */
const EVERY_POINT = 2 ** 31;
/** The longest wait for it. A hidden tab draws nothing. */
const FIRST_PICTURE_MILLISECONDS = 600;

const loads = new Map<Layer, AbortController>();
/** For each layer that is loading, the loaded layer that it replaced, which comes back if the load fails. */
const fallbacks = new WeakMap<Layer, Layer>();
let running = 0;
let resume: (() => void) | undefined;
let extra: Extra | undefined;

export const overviews = (): Layer[] => layers.value.filter((layer) => layer.isOverview);

/** The extra column that layers hold. It is kept while other colours are shown, to save reading it again. */
export const currentExtra = (): Extra | undefined => extra;

export function keepOverviews(): void {
  watch(
    () => [sources.value, style.colour.value, style.budget.value, style.groundHooks.value],
    () => {
      const colour = style.colour.value;
      if (colour !== RGB && !USUAL_COLUMNS.includes(colour) && colour !== extra?.name)
        extra = { name: colour };
      if (!sources.value.some((source) => columnsOf(source).includes(extra?.name ?? ""))) extra = undefined;
      // The heights come with the ground, so colouring by them later need not find it again.
      if (sources.value.some(groundHooksOf)) extra ??= { name: HEIGHT_ABOVE_GROUND };
      plan();
      resample();
    },
  );
  onChange(firstPoints, () => resume?.());
  onChange(style.hiddenClasses, () => resample());
}

/** Reads a source afresh. */
export function reread(source: Source): void {
  plan(source);
  resample();
}

function plan(again?: Source): void {
  const total = sources.value.reduce((sum, source) => sum + source.count, 0);
  // Data that fits the budget needs no room for detail, and none is read while the ground is shown.
  const needsDetail = total > style.budget.value && !sources.value.some(groundHooksOf);
  const allowed = needsDetail ? style.budget.value / 2 : Math.min(total, style.budget.value);
  const wanted = sources.value.map((source) => {
    const budget = Math.ceil((allowed * source.count) / total);
    const held = overviews().find((layer) => layer.source === source && layer.frame === frame.value);
    const suits = held && held.plan.extra === extra && Math.abs(held.plan.budget / budget - 1) < 0.1;
    const groundHooks = groundHooksOf(source);
    if (suits && isEqual(held.plan.groundHooks, groundHooks) && source !== again) return held;
    const preview = budget >= source.count && { preview: EVERY_POINT };
    const layer = new Layer(source, frame.value!, { budget, extra, groundHooks, ...preview });
    if (groundHooks && held) layer.borrowBlocks(held);
    const fallback = held?.status === "loaded" ? held : held && fallbacks.get(held);
    if (fallback) fallbacks.set(layer, fallback);
    return layer;
  });
  const before = overviews();
  if (wanted.length === before.length && wanted.every((layer) => before.includes(layer))) return;
  for (const layer of before) if (!wanted.includes(layer)) loads.get(layer)?.abort();
  layers.value = wanted;
  loadNext();
}

function loadNext(): void {
  const waiting = overviews().filter((layer) => layer.status === "loading" && !loads.has(layer));
  // Finding the ground takes a run's whole memory.
  const atOnce = waiting.some(({ plan }) => plan.groundHooks) ? 1 : LOADS_AT_ONCE;
  for (const layer of waiting.slice(0, Math.max(0, atOnce - running))) void load(layer);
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
  const label = `${layer.plan.groundHooks ? "Finding the ground of" : "Reading"} ${layer.source.name}`;
  forget(label);
  const ending = await track(label, (watching) => layer.load(watching, onBlock), controller.signal);
  loads.delete(layer);
  running--;
  if (!controller.signal.aborted) {
    if (ending.status !== "done" && layer.plan.groundHooks) {
      hideGround();
      if (ending.status === "failed") tell("error", messageOf(ending.error), { topic: label });
    } else if (ending.status === "cancelled") {
      // The user's cancel is meant for the files that are waiting too.
      const waiting = overviews().filter((other) => other.status === "loading" && !loads.has(other));
      [layer, ...waiting].forEach(giveUp);
    } else if (ending.status === "failed" && fallbacks.has(layer)) {
      giveUp(layer);
      const text = `${layer.source.name} is shown as it was read before. ${messageOf(ending.error)}`;
      tell("error", text, { topic: label, retry: () => reread(layer.source) });
    } else if (ending.status === "failed") {
      fail(layer.source, ending.error);
    }
    fallbacks.delete(layer);
    resample();
  }
  layers.value = [...layers.value];
  loadNext();
}

function giveUp(layer: Layer): void {
  layer.status = "partial";
  layers.value = layers.value.map((other) => (other === layer && fallbacks.get(layer)) || other);
}

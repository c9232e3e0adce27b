// The chosen product, and the hooks that the user has lined up for it.
import { batch, computed, signal } from "@preact/signals-core";

import { replaced } from "../data/members.js";
import { onChange } from "../reactions.js";
import { stableComputed } from "../result.js";
import { type Value, withValue } from "../schema.js";
import { type Product, binsTerrain, defaultSteps, isOffered } from "./products.js";
import type { Step } from "./recipe.js";

export const chosenProduct = signal<Product>("surface");
/** The steps of each product whose defaults the user has changed. */
export const edited = signal<Partial<Record<Product, readonly Step[]>>>({});
/** The products whose steps came in a link, and which the user has yet to run. */
export const untrusted = signal<readonly Product[]>([]);
/** The files that hooks were given, by name. Each comes with its companions, such as a shapefile's parts. */
export const attachments = signal<ReadonlyMap<string, readonly File[]>>(new Map());

onChange(replaced, () => {
  [edited.value, untrusted.value, attachments.value, binsTerrain.value] = [{}, [], new Map(), false];
});

export const product = computed(() => (isOffered(chosenProduct.value) ? chosenProduct.value : "surface"));
export const steps = stableComputed(() => edited.value[product.value] ?? defaultSteps(product.value));
export const isFromLink = computed(() => untrusted.value.includes(product.value));
export const canReset = computed(
  () => edited.value[product.value] !== undefined || (product.value === "terrain" && binsTerrain.value),
);

export function setSteps(all: readonly Step[]): void {
  edited.value = { ...edited.value, [product.value]: all };
}

export function setArgument(at: number, name: string, value: Value | undefined): void {
  const step = steps.value[at];
  if (step) setSteps(steps.value.with(at, { ...step, args: withValue(step.args, name, value) }));
}

export function trustSteps(): void {
  untrusted.value = untrusted.value.filter((other) => other !== product.value);
}

export function resetSteps(): void {
  batch(() => {
    edited.value = { ...edited.value, [product.value]: undefined };
    if (product.value === "terrain") binsTerrain.value = false;
    trustSteps();
  });
}

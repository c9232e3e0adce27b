// The hooks that the user has lined up, and the recipe that they make with the sources and the area.
import { signal } from "@preact/signals-core";

import { hasColumn, opened } from "../data/open.js";
import { roundStep } from "../format.js";
import { extentOf, polygonText, ringOf, sizeOf } from "../geometry.js";
import { Pulse, onChange } from "../reactions.js";
import { type Area, area, frame, sources } from "../state.js";

export type Value = string | number | boolean;

export interface Step {
  name: string;
  args: Record<string, Value>;
}

export interface Recipe {
  swathe: 1;
  region?: string;
  region_srs?: string;
  modules: { path: string }[];
  global_hooks: Step[];
}

export const PRODUCTS = ["surface", "terrain", "points"] as const;
export type Product = (typeof PRODUCTS)[number];

export const product = signal<Product>("surface");
/** Set when steps come, go or move. */
export const steps = signal<Step[]>([]);
/** It fires when an argument is edited in place. */
export const edits = new Pulse();
/** Whether the steps came in a link, and the user has yet to run them. */
export const isFromLink = signal(false);

/** A round size that holds about four points, or a raster's own. */
function cellSize(): number {
  const sizes = sources.value.map(({ info, extent, count }) => {
    const spacing = Math.sqrt(sizeOf(extent) / count);
    return info.kind === "raster" ? Number(spacing.toPrecision(6)) : roundStep(2 * spacing);
  });
  return sizes[0] || 1;
}

export function usualSteps(made: Product): Step[] {
  if (made === "points") return [{ name: "write", args: { output: "clip.laz" } }];
  // Ground, water and roads. The fill is short, since it also reaches out from the edges.
  const ground = made === "terrain" && { classes: "2/9/11", fill: 15 };
  return [{ name: "grid", args: { inc: cellSize(), ...ground, output: "dem.tif" } }];
}

export const isOffered = (made: Product): boolean => made !== "terrain" || hasColumn("classification");
export const isEdited = (): boolean =>
  JSON.stringify(steps.value) !== JSON.stringify(usualSteps(product.value));

/** Each product's steps as the user left them. */
const kept = new Map<Product, Step[]>();

export function choose(made: Product): void {
  if (!isFromLink.value) kept.set(product.value, steps.value);
  isFromLink.value = false;
  product.value = made;
  steps.value = kept.get(made) ?? usualSteps(made);
}

onChange(opened, () => {
  kept.clear();
  isFromLink.value = false;
  if (!isOffered(product.value)) product.value = "surface";
  steps.value = usualSteps(product.value);
});

/** A polygon has a region too, so that chunks beyond it are skipped. */
function within(given: Area): Pick<Recipe, "region" | "region_srs" | "global_hooks"> {
  const srs = frame.value?.srs;
  const crop = "polygon" in given && { vector: polygonText(given.polygon), ...(srs && { vector_srs: srs }) };
  return {
    region: extentOf(ringOf(given)).join("/"),
    ...(srs && { region_srs: srs }),
    global_hooks: crop ? [{ name: "vector_crop", args: crop }] : [],
  };
}

export function recipeOf(chain: readonly Step[]): Recipe {
  const { global_hooks: crop = [], ...region } = area.value ? within(area.value) : {};
  const modules = sources.value.map(({ path }) => ({ path }));
  return { swathe: 1, ...region, modules, global_hooks: [...crop, ...chain] };
}

export const openFiles = (): File[] => sources.value.flatMap((source) => source.files);

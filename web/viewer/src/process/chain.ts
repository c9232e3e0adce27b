// The hooks that the user has lined up, and the recipe that they make with the sources and the area.
import { batch, computed, signal } from "@preact/signals-core";

import { hasColumn, replaced } from "../data/members.js";
import { extentOf, polygonText, ringOf } from "../geometry.js";
import { onChange } from "../reactions.js";
import { steady } from "../result.js";
import { type Args, type Value, withValue } from "../schema.js";
import { type Area, area, frame, sources } from "../state.js";
import { cellSize } from "./cell-size.js";

export interface Step {
  name: string;
  args: Args;
}

export interface Recipe {
  swathe: 1;
  region?: string;
  region_srs?: string;
  modules: { path: string; args?: Args }[];
  global_hooks: Step[];
}

/** All that a run's outputs depend on. */
export interface Job {
  recipe: Recipe;
  files: File[];
}

export const PRODUCTS = ["surface", "terrain", "points"] as const;
export type Product = (typeof PRODUCTS)[number];
export const PRODUCT_NAMES = { surface: "Surface", terrain: "Bare earth", points: "Points" };

export const chosenProduct = signal<Product>("surface");
/** The steps of each product whose usual ones the user has changed. */
export const edited = signal<Partial<Record<Product, readonly Step[]>>>({});
/** The products whose steps came in a link, and which the user has yet to run. */
export const untrusted = signal<readonly Product[]>([]);
/** The files that hooks were given, each with the others that belong to it, by its name. */
export const attachments = signal<ReadonlyMap<string, readonly File[]>>(new Map());
/** What is wrong with the edges that are typed in. While there is anything, there is no recipe. */
export const areaFault = signal<string | undefined>(undefined);

onChange(replaced, () => ([edited.value, untrusted.value, attachments.value] = [{}, [], new Map()]));

export const isOffered = (made: Product): boolean => made !== "terrain" || hasColumn("classification");
export const product = computed(() => (isOffered(chosenProduct.value) ? chosenProduct.value : "surface"));
export const steps = steady(() => edited.value[product.value] ?? usualSteps(product.value));
export const isFromLink = computed(() => untrusted.value.includes(product.value));

function usualSteps(made: Product): Step[] {
  if (made === "points") return [{ name: "write", args: { output: "clip.laz" } }];
  // Ground, water and roads. The fill is short, since it also reaches out from the edges.
  const ground = made === "terrain" && { classes: "2/9/11", fill: 15 };
  const [first] = sources.value;
  return [{ name: "grid", args: { inc: (first && cellSize(first)) || 1, ...ground, output: "dem.tif" } }];
}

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
    trustSteps();
  });
}

/** A polygon has a region too, so that chunks beyond it are skipped. */
function within(given: Area, chain: readonly Step[]): Pick<Recipe, "region" | "region_srs" | "global_hooks"> {
  const srs = frame.value?.srs;
  const region = { region: extentOf(ringOf(given)).join("/"), ...(srs && { region_srs: srs }) };
  if ("box" in given) return { ...region, global_hooks: [...chain] };
  const polygon = (name: string) => ({
    [name]: polygonText(given.polygon),
    ...(srs && { [`${name}_srs`]: srs }),
  });
  const limited = ({ name, args }: Step) => {
    const fills = name === "grid" ? args.fill : isFill(name);
    return { name, args: fills && !args.fill_within ? { ...args, ...polygon("fill_within") } : args };
  };
  return {
    ...region,
    global_hooks: [{ name: "vector_crop", args: polygon("vector") }, ...chain.map(limited)],
  };
}

export const isFill = (name: string): boolean => /^raster[_-]fill$/.test(name);

/** The open sources, as a recipe lists them. */
export const modules = (): Recipe["modules"] =>
  sources.value.map(({ path, args }) => ({ path, ...(Object.keys(args).length > 0 && { args }) }));
export const openFiles = (): File[] => [...new Set(sources.value.flatMap((source) => source.files))];

/** That of the recipe on show. */
export const job = steady((): Job | undefined => {
  if (sources.value.length === 0 || areaFault.value) return undefined;
  const { global_hooks: hooks, ...region } = area.value
    ? within(area.value, steps.value)
    : { global_hooks: [...steps.value] };
  const named = steps.value.flatMap(({ args }) => Object.values(args));
  const attached = [...attachments.value].flatMap(([name, files]) => (named.includes(name) ? files : []));
  return {
    recipe: { swathe: 1, ...region, modules: modules(), global_hooks: hooks },
    files: [...openFiles(), ...attached],
  };
});

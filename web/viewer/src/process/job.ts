// The recipe that the sources, the area and the user's hooks make together.
import { signal } from "@preact/signals-core";

import { type Source, isReprojected } from "../data/source.js";
import { extentOf, polygonText, ringOf } from "../geometry.js";
import { stableComputed } from "../result.js";
import { area, frame, sources } from "../state.js";
import { onCellsOf } from "./cell-size.js";
import { type Comparison, comparison } from "./comparison.js";
import { type Product, gridStep, isPoints } from "./products.js";
import { type Module, type Recipe, type Step, isFill, moduleOf } from "./recipe.js";
import { attachments, product, steps } from "./steps.js";

/** All that a run's outputs depend on. */
export interface Job {
  product: Product;
  recipe: Recipe;
  files: File[];
}

/** What is wrong with the box edges that the user has typed. While there is a fault, there is no job. */
export const areaFault = signal<string | undefined>(undefined);

export const openFiles = (): File[] => [...new Set(sources.value.flatMap((source) => source.files))];

/** The job that the Process tab shows. */
export const job = stableComputed((): Job | undefined => {
  if (sources.value.length === 0 || areaFault.value) return undefined;
  const work =
    product.value === "change"
      ? comparison.value && { modules: comparedModules(comparison.value), global_hooks: [] }
      : { modules: sources.value.map(moduleOf), global_hooks: withinArea(withGridIfNeeded(steps.value)) };
  if (!work) return undefined;
  const named = steps.value.flatMap(({ args }) => Object.values(args));
  const attached = [...attachments.value].flatMap(([name, files]) => (named.includes(name) ? files : []));
  return {
    product: product.value,
    recipe: { swathe: 1, ...region(), ...work },
    files: [...openFiles(), ...attached],
  };
});

/** `contours` by itself would trace each raster apart, and crop none to a polygon. */
function withGridIfNeeded(hooks: readonly Step[]): readonly Step[] {
  const isNeeded = hooks[0]?.name === "contours" && (area.value || sources.value.length > 1);
  return isNeeded ? [gridStep(sources.value[0], "dem.tif"), ...hooks] : hooks;
}

/** A polygon has a region too, so that chunks beyond it are skipped. */
function region(): Pick<Recipe, "region" | "region_srs"> {
  if (!area.value) return {};
  const [scene, bounds, source] = [frame.value, extentOf(ringOf(area.value)), cutSource()];
  const edges = source && scene && !isReprojected(source, scene) ? onCellsOf(source, bounds) : bounds;
  return { region: edges.join("/"), ...(scene?.srs && { region_srs: scene.srs }) };
}

/** The source that Contours or Change grids to cut out the area. */
function cutSource(): Source | undefined {
  if (product.value === "change") return comparison.value?.later;
  return product.value === "contours" ? sources.value[0] : undefined;
}

/** Crops the points to a polygon, and keeps any fill inside it. */
function withinArea(hooks: readonly Step[]): Step[] {
  const [given, srs] = [area.value, frame.value?.srs];
  if (!given || "box" in given) return [...hooks];
  const polygon = (name: string) => ({
    [name]: polygonText(given.polygon),
    ...(srs && { [`${name}_srs`]: srs }),
  });
  const limited = ({ name, args }: Step) => {
    const fills = args.fill || isFill(name);
    return { name, args: fills && !args.fill_within ? { ...args, ...polygon("fill_within") } : args };
  };
  return [{ name: "vector_crop", args: polygon("vector") }, ...hooks.map(limited)];
}

/** The hooks ahead of `diff` make a surface of each survey. The later survey then gets `diff` and the rest. */
function comparedModules({ earlier, later }: Comparison): Module[] {
  const found = steps.value.findIndex(({ name }) => name === "diff");
  const diffAt = found < 0 ? steps.value.length : found;
  const surfaceOf = (source: Source, output: string, mustGrid: boolean): Step[] => {
    const own = isPoints(source) ? steps.value.slice(0, diffAt) : [];
    return own.length === 0 && (mustGrid || isPoints(source)) ? [gridStep(source, output)] : own;
  };
  // `diff` keeps the size of the later raster, and gives the earlier one no reader arguments.
  const hasArea = area.value !== undefined;
  const before = surfaceOf(earlier, "before.tif", Object.keys(earlier.args).length > 0).map(
    ({ name, args }, at, all) => {
      const output = at === all.length - 1 ? "before.tif" : args.output && `before_${args.output}`;
      return { name, args: output ? { ...args, output } : args };
    },
  );
  const after = surfaceOf(later, "after.tif", hasArea);
  const comparing = steps.value.slice(diffAt).map(({ name, args }, at) => ({
    name,
    args: at === 0 ? { ...args, before: before.length > 0 ? "before.tif" : earlier.path } : args,
  }));
  return [
    ...(before.length > 0 ? [{ ...moduleOf(earlier), hooks: withinArea(before) }] : []),
    { ...moduleOf(later), hooks: withinArea([...after, ...comparing]) },
  ];
}

// What the viewer can make, and the hooks that each product starts from.
import { signal } from "@preact/signals-core";

import { classShares } from "../data/counts.js";
import { hasColumn } from "../data/members.js";
import type { Source } from "../data/source.js";
import { frame, sources } from "../state.js";
import { cellSize } from "./cell-size.js";
import { comparison } from "./comparison.js";
import { contourInterval } from "./contour-interval.js";
import type { Step } from "./recipe.js";

const GROUND = 2;

/** By the name that a link gives each. `action` labels the button that makes it. */
export const PRODUCT_LABELS = {
  surface: { name: "Surface", action: "Make the DEM" },
  terrain: { name: "Bare earth", action: "Make the DEM" },
  canopy: { name: "Canopy", action: "Make the canopy model" },
  contours: { name: "Contours", action: "Draw the contours" },
  change: { name: "Change", action: "Measure the change" },
  mosaic: { name: "Mosaic", action: "Make the DEM" },
  points: { name: "Points", action: "Clip at full resolution" },
};
export type Product = keyof typeof PRODUCT_LABELS;
export const PRODUCTS = Object.keys(PRODUCT_LABELS) as Product[];

/** Whether Bare earth bins the labelled ground and fills the gaps, as links of version 1 mean it to. */
export const binsTerrain = signal(false);

export const isPoints = ({ info }: Source): boolean => info.kind === "points";

export const isOffered = (product: Product): boolean =>
  !["terrain", "canopy"].includes(product) || sources.value.some(isPoints);

export function defaultSteps(product: Product): Step[] {
  const [first] = sources.value;
  switch (product) {
    case "surface":
      return [gridStep(first, "dem.tif")];
    case "terrain":
      return [terrainStep()];
    case "canopy":
      return [{ name: "chm", args: { output: "canopy.tif" } }];
    case "contours":
      return [
        ...contourSurface(),
        { name: "contours", args: { interval: contourInterval(), output: "contours.geojson" } },
      ];
    case "change":
      return [...comparedSurface(), { name: "diff", args: { output: "change.tif" } }];
    case "mosaic":
      return [{ ...gridStep(first, "dem.tif"), name: "mosaic" }];
    case "points":
      return [{ name: "write", args: { output: "clip.laz" } }];
  }
}

export function gridStep(source: Source | undefined, output: string, more: Step["args"] = {}): Step {
  return { name: "grid", args: { inc: (source && cellSize(source)) || 1, ...more, output } };
}

function terrainStep(): Step {
  // A TIN needs a projected CRS, but labelled ground in degrees can still be binned.
  const isBinned = (binsTerrain.value || frame.value?.isAngular) && hasColumn("classification");
  // The classes are ground, water and roads. The fill is short, since it also spreads out from the edges.
  if (isBinned) return gridStep(sources.value[0], "dem.tif", { classes: "2/9/11", fill: 15 });
  return { name: "dtm", args: { output: "dem.tif" } };
}

/** Points are made into a terrain model first. In degrees that takes labelled ground, or else all are gridded. */
function contourSurface(): Step[] {
  if (!sources.value.some(isPoints)) return [];
  const hasModel = !frame.value?.isAngular || classShares.value.has(GROUND);
  return [hasModel ? terrainStep() : gridStep(sources.value[0], "dem.tif")];
}

/** Both surveys get the same cell size, so that their cells line up. */
function comparedSurface(): Step[] {
  const pair = comparison.value;
  const survey = pair && [pair.later, pair.earlier].find(isPoints);
  if (!survey) return [];
  const grid = gridStep(survey, "after.tif");
  return [frame.value?.isAngular ? grid : { ...grid, name: "dtm" }];
}

// Draws what the last run made: a shaded surface, with its contours, canopy heights or change on it.
import { run } from "swathe";

import type { Frame } from "../data/frame.js";
import { TERRAIN_MEMORY } from "../data/ground.js";
import { overviews } from "../data/overview.js";
import type { Input } from "../data/source.js";
import { cornersOf, grown, holds, spanOf } from "../geometry.js";
import { watch } from "../reactions.js";
import { Result } from "../result.js";
import { frame, relief, showsRelief } from "../state.js";
import { type Watching, forget, messageOf, tell } from "../tasks.js";
import { readContours } from "./contour-lines.js";
import type { Job } from "./job.js";
import { asYaml } from "./recipe-text.js";
import { type Relief, readRelief, readTint } from "./relief.js";
import { type RunOutputs, finished } from "./run.js";

const inputOf = (file: File): Input => ({ name: file.name, path: file.name, files: [file], args: {} });

/** The raster whose shape is drawn. */
async function surfaceOf({ job, dem, summary }: RunOutputs, watching: Watching): Promise<Input | undefined> {
  if (job.product === "canopy" && summary.grid) return canopyTop(job, summary.grid.geotransform[1], watching);
  if (dem) return inputOf(dem);
  // Contours and Change take a raster as it is.
  const { path, args = {} } = job.recipe.modules.at(-1)!;
  return { name: path, path, args, files: job.files };
}

/** Heights above ground lie nowhere near the points, so they are drawn as colours on the highest points. */
async function canopyTop({ recipe, files }: Job, inc: number, watching: Watching): Promise<Input> {
  const crs = recipe.global_hooks.findLast(({ args }) => args.crs)?.args.crs;
  const crops = recipe.global_hooks.filter(({ name }) => name === "vector_crop");
  const top = { name: "dsm", args: { inc, output: "top.tif", ...(crs && { crs }) } };
  const options = { files, memory: TERRAIN_MEMORY, ...watching };
  const { outputs } = await run(asYaml({ ...recipe, global_hooks: [...crops, top] }), options);
  return inputOf(outputs["top.tif"]!);
}

async function draw(outputs: RunOutputs, scene: Frame, watching: Watching): Promise<Relief | undefined> {
  const { job, dem, change, contours } = outputs;
  if (!dem && !change && !contours) return undefined;
  const surface = await surfaceOf(outputs, watching);
  const shape = surface && (await readRelief(surface, scene, watching));
  if (!shape) return undefined;
  const canopy = job.product === "canopy" ? dem : undefined;
  const tint =
    (change && (await readTint("change", change, shape, watching))) ??
    (canopy && (await readTint("canopy", canopy, shape, watching)));
  return { ...shape, tint, contours: contours && (await readContours(contours, scene, watching)) };
}

function coversAll({ extent, heights }: Relief): boolean {
  const corners = overviews().flatMap((layer) => cornersOf(layer.extent));
  // Points are drawn to 32 bits.
  const covered = grown(extent, 1e-5 * spanOf(extent));
  return !heights.includes(NaN) && corners.every((corner) => holds(covered, corner));
}

export function keepOutputsDrawn(): void {
  const drawn = new Result({
    label: () => "Shading the DEM",
    inputs: () => finished.value && frame.value && { outputs: finished.value, scene: frame.value },
    work: ({ outputs, scene }, watching) => draw(outputs, scene, watching),
  });
  watch(
    () => drawn.outcome,
    (outcome) => {
      forget("relief");
      if (outcome.status === "failed")
        tell("error", messageOf(outcome.error), { topic: "relief", retry: () => drawn.retry() });
      relief.value = drawn.value && { ...drawn.value, coversAll: coversAll(drawn.value) };
      showsRelief.value = relief.value !== undefined;
    },
  );
}

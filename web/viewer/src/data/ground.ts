// Drawing points with the ground that the package finds, and with their heights above it.
import type { Step } from "../process/recipe.js";
import { frame, sources, style } from "../state.js";
import type { Source } from "./source.js";

/** The column that takes each point's height above the ground. */
export const HEIGHT_ABOVE_GROUND = "height_above_ground";
/** The memory for a run that triangulates or finds the ground. It keeps the tab under 1 GB, and changes no result. */
export const TERRAIN_MEMORY = "320M";
/** Every point has to be read, however few are drawn. */
const MOST_POINTS = 100_000_000;

/** Why the scene's points cannot be drawn with their ground, if they cannot. */
export function groundObstacle(): string | undefined {
  const surveys = sources.value.filter(({ info }) => info.kind === "points");
  if (surveys.length === 0) return "Only a point cloud has ground to find.";
  if (frame.value?.isAngular)
    return "Finding the ground needs a projected CRS, and this scene is in degrees.";
  if (surveys.reduce((sum, { count }) => sum + count, 0) > MOST_POINTS)
    return "The ground is shown for up to 100 million points. Clip an area under Process, and open that.";
  return undefined;
}

/** The hooks that a source's points pass through to be drawn. Undefined if they are drawn as they are stored. */
export function groundHooksOf({ info }: Source): readonly Step[] | undefined {
  return info.kind === "points" && !groundObstacle() ? style.groundHooks.value : undefined;
}

/** A source's own columns, and those that finding the ground gives it. */
export function columnsOf(source: Source, hooks = groundHooksOf(source)): readonly string[] {
  return hooks ? [...new Set([...source.columns, "classification", HEIGHT_ABOVE_GROUND])] : source.columns;
}

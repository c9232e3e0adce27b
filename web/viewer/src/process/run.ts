// Runs the recipe. Its outputs are offered only for as long as the Process tab shows that recipe.
import { batch, computed, signal } from "@preact/signals-core";
import { type Summary, run } from "swathe";

import { TERRAIN_MEMORY } from "../data/ground.js";
import { replaced } from "../data/members.js";
import { onChange } from "../reactions.js";
import { isEqual } from "../result.js";
import { type Ending, Latest, type Watching, track } from "../tasks.js";
import { type Job, job } from "./job.js";
import { asYaml } from "./recipe-text.js";
import { isFill } from "./recipe.js";
import { trustSteps } from "./steps.js";

export interface RunOutputs {
  job: Job;
  files: File[];
  /** The last DEM among the files. */
  dem: File | undefined;
  /** The raster that `diff` wrote. */
  change: File | undefined;
  contours: File | undefined;
  summary: Summary;
  seconds: number;
}

const latest = new Latest();
const lastRun = signal<{ job: Job; ending: Ending<RunOutputs> } | undefined>(undefined);
/** Whether the scene has been replaced since the last run, whose outputs are then not listed as out of date. */
const isSceneReplaced = signal(false);

/** Whether the user has let this page read grids from their publishers. It lasts until the page is closed. */
let fetchGrids = false;

export const isRunning = signal(false);

/** How the current job ended, if it was the last to be run. */
export const ending = computed(() =>
  isEqual(lastRun.value?.job, job.value) ? lastRun.value?.ending : undefined,
);
export const finished = computed(() => (ending.value?.status === "done" ? ending.value.value : undefined));
/** The outputs of the last run, if the job has changed since. */
export const outdated = computed(() => {
  const last = lastRun.value?.ending;
  return last?.status === "done" && !ending.value && !isSceneReplaced.value ? last.value : undefined;
});

onChange(replaced, () => {
  cancelRun();
  isSceneReplaced.value = true;
});

export async function runJob(): Promise<void> {
  const started = job.value;
  if (!started || isRunning.value) return;
  batch(() => {
    trustSteps();
    [lastRun.value, isSceneReplaced.value, isRunning.value] = [undefined, false, true];
  });
  const ended = await track("Running the recipe", (watching) => make(started, watching), latest.renew());
  batch(() => ([lastRun.value, isRunning.value] = [{ job: started, ending: ended }, false]));
  if (ended.status === "done") performance.mark("outputs-ready");
}

export function runFetchingGrids(): Promise<void> {
  fetchGrids = true;
  return runJob();
}

export function cancelRun(): void {
  latest.renew();
}

/** The page runs the very text that the user can copy. */
async function make(started: Job, watching: Watching): Promise<RunOutputs> {
  const [{ recipe, files }, startedAt] = [started, performance.now()];
  const limit = !["surface", "points"].includes(started.product) && { memory: TERRAIN_MEMORY };
  const { outputs, summary } = await run(asYaml(recipe), { files, fetchGrids, ...limit, ...watching });
  const hooks = [...(recipe.modules.at(-1)?.hooks ?? []), ...recipe.global_hooks];
  const outputOf = (hook: string, suffix: string) => {
    const args = hooks.findLast(({ name }) => name === hook)?.args;
    const isOutput = (name: string) => name === args?.output || name.includes(`${args?.suffix ?? suffix}.`);
    return args && Object.entries(outputs).find(([name]) => isOutput(name))?.[1];
  };
  // Change may grid the earlier survey alone, and that DEM is not the result.
  const isEarlier = hooks.some(({ args }) => args.before === summary.grid?.output);
  const grid = summary.grid && !isEarlier ? outputs[summary.grid.output] : undefined;
  const fill = hooks.findLast(({ name }) => isFill(name));
  const change = outputOf("diff", "_diff");
  return {
    job: started,
    files: Object.values(outputs),
    dem: (grid && fill && outputOf(fill.name, "_filled")) ?? grid,
    change: change && /\.tiff?$/i.test(change.name) ? change : undefined,
    contours: outputOf("contours", "_contours"),
    summary,
    seconds: (performance.now() - startedAt) / 1000,
  };
}

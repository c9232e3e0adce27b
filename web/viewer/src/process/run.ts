// Runs the recipe. What it made is on offer only for as long as that recipe is the one on show.
import { batch, computed, signal } from "@preact/signals-core";
import { type Summary, run } from "swathe";

import { replaced } from "../data/members.js";
import { overviews } from "../data/overview.js";
import { cornersOf, grown, holds, spanOf } from "../geometry.js";
import { onChange, watch } from "../reactions.js";
import { Result, isEqual } from "../result.js";
import { frame, relief, showsRelief } from "../state.js";
import { type Ending, Latest, type Watching, forget, messageOf, tell, track } from "../tasks.js";
import { type Job, isFill, job, trustSteps } from "./chain.js";
import { type Relief, readRelief } from "./relief.js";
import { asYaml } from "./spell.js";

export interface Made {
  files: File[];
  /** The last of them that is a DEM. */
  dem: File | undefined;
  summary: Summary;
  seconds: number;
}

const latest = new Latest();
const lastRun = signal<{ job: Job; ending: Ending<Made> } | undefined>(undefined);
/** Whether the scene has been replaced since. Its outputs are then not worth a mention, unless it comes back. */
const isBygone = signal(false);

export const isRunning = signal(false);

/** How the recipe on show ended, if it was the last to be run. */
export const ending = computed(() =>
  isEqual(lastRun.value?.job, job.value) ? lastRun.value?.ending : undefined,
);
export const dem = computed(() => (ending.value?.status === "done" ? ending.value.value.dem : undefined));
/** What another recipe made. */
export const outdated = computed(() => {
  const last = lastRun.value?.ending;
  return last?.status === "done" && !ending.value && !isBygone.value ? last.value : undefined;
});

onChange(replaced, () => {
  cancelRun();
  isBygone.value = true;
});

export async function runJob(): Promise<void> {
  const own = job.value;
  if (!own || isRunning.value) return;
  batch(() => {
    trustSteps();
    [lastRun.value, isBygone.value, isRunning.value] = [undefined, false, true];
  });
  const ended = await track("Running the recipe", (watching) => make(own, watching), latest.renew());
  batch(() => ([lastRun.value, isRunning.value] = [{ job: own, ending: ended }, false]));
  if (ended.status === "done") performance.mark("outputs-ready");
}

export function cancelRun(): void {
  latest.renew();
}

/** The page runs the very text that the user can copy. */
async function make({ recipe, files }: Job, watching: Watching): Promise<Made> {
  const started = performance.now();
  const { outputs, summary } = await run(asYaml(recipe), { files, ...watching });
  const grid = summary.grid ? outputs[summary.grid.output] : undefined;
  const fill = recipe.global_hooks.findLast(({ name }) => isFill(name));
  const isFilled = (name: string) =>
    name === fill?.args.output || name.includes(`${String(fill?.args.suffix ?? "_filled")}.`);
  const filled = Object.entries(outputs).find(([name]) => grid && fill && isFilled(name))?.[1];
  const seconds = (performance.now() - started) / 1000;
  return { files: Object.values(outputs), dem: filled ?? grid, summary, seconds };
}

const shaded = new Result({
  label: () => "Shading the DEM",
  inputs: () => dem.value && frame.value && { file: dem.value, scene: frame.value },
  work: ({ file, scene }, watching) => readRelief(file, scene, watching),
});

function coversAll({ extent, heights }: Relief): boolean {
  const corners = overviews().flatMap((layer) => cornersOf(layer.extent));
  // Points are drawn to 32 bits.
  const covered = grown(extent, 1e-5 * spanOf(extent));
  return !heights.includes(NaN) && corners.every((corner) => holds(covered, corner));
}

watch(
  () => shaded.outcome,
  (outcome) => {
    forget("relief");
    if (outcome.status === "failed")
      tell("error", messageOf(outcome.error), { topic: "relief", retry: () => shaded.retry() });
    relief.value = shaded.value && { ...shaded.value, coversAll: coversAll(shaded.value) };
    showsRelief.value = relief.value !== undefined;
  },
);

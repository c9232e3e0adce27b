// Runs the recipe, and keeps what it made.
import { signal } from "@preact/signals-core";
import { type Summary, run } from "swathe";

import { opened } from "../data/open.js";
import { onChange } from "../reactions.js";
import { area, frame, relief, showsRelief } from "../state.js";
import { Latest, attempt } from "../tasks.js";
import { type Step, openFiles, recipeOf } from "./chain.js";
import { readRelief } from "./relief.js";
import { asYaml } from "./spell.js";

export interface Made {
  files: File[];
  summary: Summary;
  seconds: number;
}

const latest = new Latest();

export const isRunning = signal(false);
export const made = signal<Made | undefined>(undefined);
/** The last DEM, which outlasts later runs that make none. */
export const dem = signal<File | undefined>(undefined);

onChange(opened, () => {
  latest.renew();
  made.value = dem.value = undefined;
});

/** The page runs the very text that the user can copy. */
export async function runSteps(chain: readonly Step[]): Promise<void> {
  if (isRunning.value) return;
  const [signal, started, scene, within] = [latest.renew(), performance.now(), frame.value, area.value];
  made.value = undefined;
  isRunning.value = true;
  const result = await attempt(
    "Running the recipe",
    (watching) => run(asYaml(recipeOf(chain)), { files: openFiles(), ...watching }),
    signal,
  );
  isRunning.value = false;
  if (!result || !scene) return;
  const { outputs, summary } = result;
  made.value = { files: Object.values(outputs), summary, seconds: (performance.now() - started) / 1000 };
  performance.mark("outputs-ready");

  const grid = summary.grid && outputs[summary.grid.output];
  if (!grid) return;
  const fill = chain.findLast(({ name }) => /^raster.fill$/.test(name));
  const isFilled = (name: string) =>
    name === fill?.args.output || name.includes(`${String(fill?.args.suffix ?? "_filled")}.`);
  const file = Object.entries(outputs).find(([name]) => fill && isFilled(name))?.[1] ?? grid;
  dem.value = file;
  const shaded = await attempt("Shading the DEM", (watching) => readRelief(file, scene, watching), signal);
  if (signal.aborted) return;
  if (!shaded) showsRelief.value = false;
  relief.value = shaded && { ...shaded, area: within };
  showsRelief.value = shaded !== undefined;
}

export function cancelRun(): void {
  latest.renew();
}

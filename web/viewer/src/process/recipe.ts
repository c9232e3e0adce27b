// The shape of a recipe, as far as the viewer writes one.
import type { Input } from "../data/source.js";
import type { Args } from "../schema.js";

export interface Step {
  name: string;
  args: Args;
}

export interface Module {
  path: string;
  args?: Args;
  /** Hooks for this source alone. */
  hooks?: Step[];
}

export interface Recipe {
  swathe: 1;
  region?: string;
  region_srs?: string;
  modules: Module[];
  global_hooks: Step[];
}

export const moduleOf = ({ path, args }: Input): Module => ({
  path,
  ...(Object.keys(args).length > 0 && { args }),
});

export const isFill = (name: string): boolean => /^raster[_-]fill$/.test(name);

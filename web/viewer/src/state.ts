// What the parts of the viewer share. Each part follows the signals that it reads.
import { signal } from "@preact/signals-core";

import type { Frame } from "./data/frame.js";
import type { Layer } from "./data/layer.js";
import type { Source } from "./data/source.js";
import type { Step } from "./process/recipe.js";
import type { Relief } from "./process/relief.js";
import { Trigger } from "./reactions.js";
import type { RampName } from "./scene/palette.js";

/** x and y in the scene's CRS. */
export type Position = readonly [x: number, y: number];
export type Position3 = readonly [x: number, y: number, z: number];
export type Line = readonly [from: Position3, to: Position3];
export type Extent = readonly [west: number, east: number, south: number, north: number];
export type Area = { box: Extent } | { polygon: readonly Position[] };
export type Tool = "pick" | "measure" | "profile" | "box" | "polygon";

/** Stands for the three columns of a true colour. */
export const RGB = "rgb";
export const BUDGETS = [250_000, 1_000_000, 2_000_000, 4_000_000, 8_000_000];

export const sources = signal<readonly Source[]>([]);
export const frame = signal<Frame | undefined>(undefined);
/** The drawn layers. The signal is set again whenever one gains or loses points. */
export const layers = signal<readonly Layer[]>([]);
/** Fires when the first points of new sources are on screen. */
export const firstPoints = new Trigger();
export const relief = signal<Relief | undefined>(undefined);
export const showsRelief = signal(false);

export const style = {
  /** A column's name, or `RGB`. */
  colour: signal("z"),
  ramp: signal<RampName>("terrain"),
  /** The percentage of points that lies beyond each end of the ramp. */
  stretch: signal(2),
  /** If set, points are drawn with their ground found, after these hooks, and with their heights above it. */
  groundHooks: signal<readonly Step[] | undefined>(undefined),
  hiddenClasses: signal<readonly number[]>([]),
  pointSize: signal(1),
  lighting: signal(1),
  exaggeration: signal(1),
  budget: signal(4_000_000),
};

export const tool = signal<Tool>("pick");
export const measurement = signal<Line | undefined>(undefined);
export const profileLine = signal<Line | undefined>(undefined);
/** The width of the profile's corridor in the scene's unit of length, if the user has set it. */
export const profileWidth = signal<number | undefined>(undefined);
export const area = signal<Area | undefined>(undefined);
export const zoneOutlines = signal<readonly (readonly Position[])[]>([]);
/** What the tools call the DEM whose heights they read. */
export const demName = (): string => (relief.value?.isThinned ? "DEM, as drawn" : "DEM");
/** A DEM takes the place of the points under its cells. Any others stay. */
export const showsPoints = (): boolean => !showsRelief.value || !relief.value?.coversAll;
export const tab = signal<"view" | "process" | "data">("view");
/** On a narrow screen the panel is a sheet. */
export const isSheetOpen = signal(false);

// What the parts of the viewer share. Each part watches the cells that concern it.
import { Cell } from "./cell.js";
import type { Frame } from "./data/frame.js";
import type { Layer } from "./data/layer.js";
import type { Source } from "./data/source.js";
import type { Relief } from "./process/relief.js";
import type { RampName } from "./scene/palette.js";

/** x and y in the scene's CRS. */
export type Position = readonly [x: number, y: number];
export type Position3 = readonly [x: number, y: number, z: number];
export type Extent = readonly [west: number, east: number, south: number, north: number];
export type Area = { box: Extent } | { polygon: readonly Position[] };
export type Tool = "pick" | "measure" | "profile" | "box" | "polygon";

/** Stands for the three columns of a true colour. */
export const RGB = "rgb";
export const BUDGETS = [250_000, 1_000_000, 2_000_000, 4_000_000, 8_000_000];

export const sources = new Cell<readonly Source[]>([]);
export const frame = new Cell<Frame | undefined>(undefined);
/** It changes whenever a layer gains or loses points. */
export const layers = new Cell<readonly Layer[]>([]);
/** It changes when the first points of new sources are on screen. */
export const firstPoints = new Cell(undefined);
export const relief = new Cell<Relief | undefined>(undefined);
export const showsRelief = new Cell(false);

export const style = {
  /** A column's name, or `RGB`. */
  colour: new Cell("z"),
  ramp: new Cell<RampName>("terrain"),
  /** The percentage of points that lies beyond each end of the ramp. */
  stretch: new Cell(2),
  hiddenClasses: new Cell<readonly number[]>([]),
  pointSize: new Cell(1),
  lighting: new Cell(1),
  exaggeration: new Cell(1),
  budget: new Cell(4_000_000),
};

export const tool = new Cell<Tool>("pick");
export const area = new Cell<Area | undefined>(undefined);
export const zoneOutlines = new Cell<readonly (readonly Position[])[]>([]);
/** A DEM takes the place of the points that it was made from. Those around its area stay. */
export const showsPoints = (): boolean =>
  !showsRelief.value || (area.value !== undefined && relief.value?.area === area.value);
export const tab = new Cell<"view" | "process" | "data">("view");
/** What lies under the scene: a profile or a table. */
export const drawer = new Cell<{ title: string; extras: Node[]; content: Node } | undefined>(undefined);

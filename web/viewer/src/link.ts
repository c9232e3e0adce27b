// The view as an address: the data in its query, and all else in its fragment. Nothing in one is trusted.
import { type Cell, watchSettled } from "./cell.js";
import { hasColumn, open, opened } from "./data/open.js";
import { urlInput } from "./data/source.js";
import { sizeOf } from "./geometry.js";
import {
  PRODUCTS,
  type Step,
  edits,
  isEdited,
  isFromLink,
  isOffered,
  product,
  steps,
  usualSteps,
} from "./process/chain.js";
import { RAMPS, type RampName } from "./scene/palette.js";
import type { Rig } from "./scene/rig.js";
import { type Extent, type Position, area, sources, style, tab } from "./state.js";
import { messageOf, tell } from "./tasks.js";

const VERSION = "1";
export const SAMPLE = urlInput("valley.laz");

/** Each number of the style, with its least and greatest value. */
export const SLIDERS = {
  stretch: [0, 20],
  pointSize: [0.3, 3],
  lighting: [0, 3],
  exaggeration: [0.5, 50],
} as const;
const sliders = Object.entries(SLIDERS) as [keyof typeof SLIDERS, readonly [number, number]][];

const localNames = () => sources.value.filter(({ files }) => files.length > 0).map(({ name }) => name);

export function linkOf(rig: Rig): string {
  const urls = sources.value.filter(({ files }) => files.length === 0).map(({ path }) => path);
  const isSample = sources.value.length === 1 && urls[0] === SAMPLE.path;
  const query = new URLSearchParams(isSample ? [] : urls.map((url) => ["url", url]));
  const { target, distance, heading, tilt } = rig.view;
  const camera = [
    ...target.map((each) => each.toPrecision(12)),
    distance.toPrecision(6),
    heading.toFixed(2),
    tilt.toFixed(2),
  ];
  const shape =
    area.value &&
    ("box" in area.value ? ["box", area.value.box.join()] : ["polygon", area.value.polygon.join()]);
  const pairs = [
    ["v", VERSION],
    ...localNames().map((name) => ["file", name]),
    rig.isPlaced && ["camera", camera.map(Number).join()],
    rig.isTopDown.value && ["top", "1"],
    ["colour", style.colour.value],
    ["ramp", style.ramp.value],
    ...sliders.map(([name]) => [name, String(style[name].value)]),
    style.hiddenClasses.value.length > 0 && ["hide", style.hiddenClasses.value.join()],
    shape,
    ["make", product.value],
    isEdited() && ["hooks", JSON.stringify(steps.value)],
  ];
  const fragment = new URLSearchParams(pairs.filter((pair) => Array.isArray(pair)));
  return Object.assign(new URL(location.href), {
    search: query.toString(),
    hash: fragment.toString().replaceAll("%2C", ","),
  }).href;
}

/** Opens what the address names, or else the sample, and from then on keeps the address up to date. */
export async function followLink(rig: Rig): Promise<void> {
  let waiting: URLSearchParams | undefined = new URLSearchParams(location.hash.slice(1));
  if ((waiting.get("v") ?? VERSION) !== VERSION) {
    tell("note", "This link is from another version of the viewer, so only its data is opened.");
    waiting = new URLSearchParams();
  }
  const needed = waiting.getAll("file");
  opened.onChange(() => {
    const has = localNames();
    if (waiting && (needed.length > 0 ? needed.every((name) => has.includes(name)) : has.length === 0))
      restore(waiting, rig);
    else if (has.length === 0) return;
    waiting = undefined;
  });
  const watched = [rig.moved, sources, area, steps, edits, ...(Object.values(style) as Cell<unknown>[])];
  watchSettled(watched, 400, () => !waiting && history.replaceState(null, "", linkOf(rig)));
  // A link that is pasted over this one and differs only in its fragment loads nothing by itself.
  addEventListener("hashchange", () => restore(new URLSearchParams(location.hash.slice(1)), rig));

  if (needed.length > 0)
    tell("note", `This link’s view is of ${needed.join(", ")}. Open that here to see it again.`);
  const urls = new URLSearchParams(location.search).getAll("url");
  try {
    if (urls.length > 0 || needed.length === 0) await open(urls.length > 0 ? urls.map(urlInput) : [SAMPLE]);
  } catch (error) {
    tell("error", messageOf(error));
  }
  if (needed.length === 0) waiting = sources.value.length > 0 ? undefined : new URLSearchParams();
}

function restore(link: URLSearchParams, rig: Rig): void {
  if (!link.has("v")) return;
  const numbers = (name: string) => {
    const all = link.get(name)?.split(",").map(Number) ?? [];
    return all.every((each) => Math.abs(each) < 1e15) ? all : [];
  };
  const [colour, ramp] = [link.get("colour") ?? "", link.get("ramp") ?? ""];
  if (hasColumn(colour)) style.colour.value = colour;
  if (Object.hasOwn(RAMPS, ramp)) style.ramp.value = ramp as RampName;
  for (const [name, [least, most]] of sliders) {
    style[name].value = Math.min(most, Math.max(least, numbers(name)[0] ?? style[name].value));
  }
  style.hiddenClasses.value = numbers("hide").slice(0, 256);

  const [[west = 0, east = 0, south = 0, north = 0], flat] = [numbers("box"), numbers("polygon")];
  const box: Extent = [west, east, south, north];
  const polygon = flat.flatMap((y, at): Position[] => (at % 2 === 1 ? [[flat[at - 1]!, y]] : []));
  area.value = sizeOf(box) > 0 ? { box } : polygon.length > 2 ? { polygon } : undefined;

  rig.setTopDown(link.has("top"));
  const [x = 0, y = 0, z = 0, distance = 0, heading = 0, tilt = 0] = numbers("camera");
  if (distance > 0) rig.view = { target: [x, y, z], distance, heading, tilt };

  product.value = PRODUCTS.filter(isOffered).find((each) => each === link.get("make")) ?? "surface";
  const brought = stepsOf(link.get("hooks"));
  isFromLink.value = brought !== undefined;
  steps.value = brought ?? usualSteps(product.value);
  if (brought) tab.value = "process";
}

/** Only what the forms can show in full: plain names, and arguments that are text, numbers or booleans. */
function stepsOf(text: string | null): Step[] | undefined {
  if (text === null) return undefined;
  const isName = (name: unknown) => typeof name === "string" && /^[a-z][\w-]*$/i.test(name);
  const isPlain = ([key, value]: [string, unknown]) =>
    isName(key) && ["string", "number", "boolean"].includes(typeof value);
  try {
    const all = (JSON.parse(text) as Step[]).map(({ name, args }) => ({ name, args: { ...args } }));
    if (
      all.length <= 100 &&
      all.every(({ name, args }) => isName(name) && Object.entries(args).every(isPlain))
    )
      return all;
  } catch {
    // It is reported below, as any other bad recipe is.
  }
  return void tell("error", "This link’s recipe is damaged, and was left out.");
}

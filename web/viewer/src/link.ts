// The view as an address: the data in its query, and all else in its fragment. Nothing in one is trusted.
import { hasColumn, open, opened } from "./data/open.js";
import { type Input, urlInput } from "./data/source.js";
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
import { hookForms } from "./process/hooks.js";
import { onChange, watchSettled } from "./reactions.js";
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
  exaggeration: [0.1, 30],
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
  let link = new URLSearchParams(location.hash.slice(1));
  if ((link.get("v") ?? VERSION) !== VERSION) {
    tell("note", "This link is from another version of the viewer, so only its data is opened.");
    link = new URLSearchParams();
  }
  const [urls, needed] = [new URLSearchParams(location.search).getAll("url"), link.getAll("file")];
  // Until something is open the address stays as it came, so that reloading tries again.
  let isFollowed = false;
  onChange(opened, () => {
    const names = localNames();
    const isItsData =
      names.length > 0
        ? needed.length > 0 && needed.every((name) => names.includes(name))
        : sources.value.some(({ path }) => inputs.some((input) => input.path === path));
    // Outside this effect, so that the camera is placed after the exaggeration has had its own.
    if (!isFollowed && isItsData) queueMicrotask(() => restore(link, rig));
    isFollowed = true;
  });
  watchSettled(
    () => (rig.moved.value, edits.value, linkOf(rig)),
    400,
    () => isFollowed && history.replaceState(null, "", linkOf(rig)),
  );
  // A link that is pasted over this one and differs only in its fragment loads nothing by itself.
  addEventListener("hashchange", () => restore(new URLSearchParams(location.hash.slice(1)), rig));

  if (needed.length > 0)
    tell("note", `This link’s view is of ${needed.join(", ")}. Open that here to see it again.`);
  const inputs = urls.length > 0 || needed.length > 0 ? urls.flatMap(inputOrNone) : [SAMPLE];
  if (inputs.length > 0) await open(inputs);
  // Otherwise the package is loaded now, and not once the user has dropped a file.
  else await hookForms();
}

/** The user is told of an address that will not do. */
export function inputOrNone(address: string): Input[] {
  try {
    return [urlInput(address)];
  } catch (error) {
    tell("error", messageOf(error));
    return [];
  }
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

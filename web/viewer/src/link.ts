// The view as an address: the data in its query, and all else in its fragment. Nothing in one is trusted.
import { batch } from "@preact/signals-core";

import { hasColumn, members } from "./data/members.js";
import { type Input, isRemote, urlInput } from "./data/source.js";
import { sizeOf } from "./geometry.js";
import { chosenPaths, comparison } from "./process/comparison.js";
import { PRODUCTS, type Product, binsTerrain } from "./process/products.js";
import type { Step } from "./process/recipe.js";
import { chosenProduct, edited, product, untrusted } from "./process/steps.js";
import { RAMPS, type RampName } from "./scene/palette.js";
import type { Rig } from "./scene/rig.js";
import type { Args, Value } from "./schema.js";
import {
  BUDGETS,
  type Extent,
  type Line,
  type Position,
  area,
  frame,
  measurement,
  profileLine,
  profileWidth,
  sources,
  style,
} from "./state.js";
import { messageOf, tell } from "./tasks.js";

const VERSION = "2";
/** In version 1, Bare earth bins the labelled ground. In version 2 it does so only with `binned`. */
const READABLE_VERSIONS = ["1", VERSION];
const MOST_STEPS = 100;
export const SAMPLE = urlInput("valley.laz");

/** Each number of the style, with its least and greatest value. */
export const SLIDERS = {
  stretch: [0, 20],
  pointSize: [0.3, 3],
  lighting: [0, 3],
  exaggeration: [0.1, 30],
} as const;
const sliders = Object.entries(SLIDERS) as [keyof typeof SLIDERS, readonly [number, number]][];

/** An address's fragment. */
export type View = URLSearchParams;
type Pair = [name: string, value: string];

const pair = (name: string, value: string | number | false | undefined): Pair[] =>
  value === undefined || value === false ? [] : [[name, String(value)]];
/** The parameter that holds a product's hooks: `hooks` for the chosen product, and `hooks-NAME` for another. */
const hooksName = (made: Product, shown: string | null) => (made === shown ? "hooks" : `hooks-${made}`);

/** What the user has drawn and lined up. */
export function workOf(): Pair[] {
  const given = area.value;
  const compared = chosenPaths.value.earlier && comparison.value;
  const places = compared && [compared.earlier, compared.later].map((each) => sources.value.indexOf(each));
  return [
    ...pair("box", given && "box" in given && given.box.join()),
    ...pair("polygon", given && "polygon" in given && given.polygon.join()),
    ...pair("measure", measurement.value?.join()),
    ...pair("profile", profileLine.value?.join()),
    ...pair("width", profileLine.value && profileWidth.value),
    ...pair("budget", style.budget.value),
    ...pair("make", product.value),
    ...pair("binned", binsTerrain.value && 1),
    ...pair("compare", places && places.join()),
    ...PRODUCTS.flatMap((made) => pair(hooksName(made, product.value), JSON.stringify(edited.value[made]))),
  ];
}

/** How the scene is drawn. */
export function lookOf(rig: Rig): Pair[] {
  const { target, distance, heading, tilt } = rig.view;
  const camera = [
    ...target.map((each) => each.toPrecision(12)),
    distance.toPrecision(6),
    heading.toFixed(2),
    tilt.toFixed(2),
  ];
  return [
    ...pair("camera", rig.isPlaced && camera.map(Number).join()),
    ...pair("top", rig.isTopDown.value && 1),
    ...pair("colour", style.colour.value),
    ...pair("ground", style.groundHooks.value?.length === 0 && 1),
    ...pair("ramp", style.ramp.value),
    ...sliders.flatMap(([name]) => pair(name, style[name].value)),
    ...pair("hide", style.hiddenClasses.value.length > 0 && style.hiddenClasses.value.join()),
  ];
}

/** The link to the current view, or to `waiting`, a view that has yet to be restored. */
export function linkOf(rig: Rig, waiting?: View): string {
  const all = members.value;
  const [urls, files] = [all.filter(isRemote), all.filter((member) => !isRemote(member))];
  const isSample = all.length === 1 && urls[0]?.path === SAMPLE.path;
  const data = [
    ...pair("v", waiting?.get("v") ?? VERSION),
    ...files.flatMap(({ name }) => pair("file", name)),
    ...pair(
      "order",
      urls.length * files.length > 0 && all.map((own) => (isRemote(own) ? "u" : "f")).join(""),
    ),
    ...pair(
      "import",
      all.some(({ args }) => Object.keys(args).length > 0) && JSON.stringify(all.map(({ args }) => args)),
    ),
  ];
  const srs = frame.value?.srs;
  const view = waiting
    ? [...waiting].filter(([name]) => !["v", "file", "order", "import"].includes(name))
    : [...pair("crs", all.length > 1 && srs?.startsWith("EPSG:") && srs), ...lookOf(rig), ...workOf()];
  return Object.assign(new URL(location.href), {
    search: new URLSearchParams(isSample ? [] : urls.map(({ path }) => ["url", path])).toString(),
    hash: new URLSearchParams([...data, ...view]).toString().replaceAll("%2C", ","),
  }).href;
}

export const viewOf = (address: URL): View => new URLSearchParams(address.hash.slice(1));
export const isReadable = (view: View): boolean => READABLE_VERSIONS.includes(view.get("v") ?? VERSION);

/** What an address names, in order, or else the sample. Its local files have only their names. */
export function inputsOf(address: URL): Input[] {
  const view = isReadable(viewOf(address)) ? viewOf(address) : new URLSearchParams();
  const [addresses, names] = [address.searchParams.getAll("url"), view.getAll("file")];
  const urls = addresses.length + names.length > 0 ? addresses.flatMap((own) => inputOrNone(own)) : [SAMPLE];
  const files = names
    .map((name): Input => ({ name, path: name, files: [], args: {} }))
    .filter((input) => !isRemote(input));
  const ordered = [...(view.get("order") ?? "")].flatMap(
    (kind) => (kind === "u" ? urls : files).shift() ?? [],
  );
  const imports = listOf(view, "import", "import settings are", argsOf);
  return [...ordered, ...urls, ...files]
    .map((input, at) => ({ ...input, args: imports?.[at] ?? {} }))
    .filter(({ path }, at, all) => all.findIndex((other) => other.path === path) === at);
}

/** The input for a URL. If the URL is not valid, the user is told and the list is empty. */
export function inputOrNone(address: string, topic?: string): Input[] {
  try {
    return [urlInput(address)];
  } catch (error) {
    tell("error", messageOf(error), { topic });
    return [];
  }
}

function numbersOf(view: View, name: string): number[] {
  const all = view.get(name)?.split(",").map(Number) ?? [];
  return all.every((each) => Math.abs(each) < 1e15) ? all : [];
}

function lineOf(view: View, name: string): Line | undefined {
  const all = numbersOf(view, name);
  return all.length === 6 ? ([all.slice(0, 3), all.slice(3)] as unknown as Line) : undefined;
}

/** Restores the point budget, which has to be set before any points are read. */
export function restoreBudget(view: View): void {
  style.budget.value = BUDGETS.find((each) => each === Number(view.get("budget"))) ?? style.budget.value;
}

export function restoreCamera(view: View, rig: Rig): void {
  rig.setTopDown(view.has("top"));
  const [x = 0, y = 0, z = 0, distance = 0, heading = 0, tilt = 0] = numbersOf(view, "camera");
  if (distance > 0) rig.view = { target: [x, y, z], distance, heading, tilt };
}

/** Restores a view. The hooks of `trusted` products are the user's own. Call it outside any effect, so that the camera is set last. */
export function restore(view: View, rig: Rig, trusted: readonly Product[]): void {
  if (!view.has("v")) return;
  const numbers = (name: string) => numbersOf(view, name);
  const [colour, ramp] = [view.get("colour") ?? "", view.get("ramp") ?? ""];
  const [[west = 0, east = 0, south = 0, north = 0], flat] = [numbers("box"), numbers("polygon")];
  const box: Extent = [west, east, south, north];
  const polygon = flat.flatMap((y, at): Position[] => (at % 2 === 1 ? [[flat[at - 1]!, y]] : []));
  const made = PRODUCTS.find((each) => each === view.get("make")) ?? "surface";
  const brought = PRODUCTS.map((each) => [each, stepsOf(view, hooksName(each, made))] as const);
  batch(() => {
    style.groundHooks.value = view.has("ground") ? [] : undefined;
    if (hasColumn(colour)) style.colour.value = colour;
    if (Object.hasOwn(RAMPS, ramp)) style.ramp.value = ramp as RampName;
    for (const [name, [least, most]] of sliders)
      style[name].value = Math.min(most, Math.max(least, numbers(name)[0] ?? style[name].value));
    style.hiddenClasses.value = numbers("hide").slice(0, 256);
    area.value = sizeOf(box) > 0 ? { box } : polygon.length > 2 ? { polygon } : undefined;
    [measurement.value, profileLine.value] = [lineOf(view, "measure"), lineOf(view, "profile")];
    profileWidth.value = numbers("width").find((width) => width > 0);
    chosenProduct.value = made;
    binsTerrain.value = view.has("binned") || (view.get("v") === "1" && made === "terrain");
    const [earlier, later] = numbers("compare").map((place) => sources.value[place]?.path);
    chosenPaths.value = { earlier, later };
    edited.value = Object.fromEntries(brought);
    untrusted.value = brought.flatMap(([each, steps]) => (steps && !trusted.includes(each) ? each : []));
  });
  restoreCamera(view, rig);
}

function nameOf(name: unknown): string {
  if (typeof name === "string" && /^[a-z][\w-]*$/i.test(name)) return name;
  throw new TypeError("not a name");
}

/** Checks a link's arguments. They must be what the forms can show in full: text, numbers or booleans under plain names. */
function argsOf(args: unknown): Args {
  const entries = Object.entries(args ?? {}).map(([name, value]) => [nameOf(name), value as Value] as const);
  if (entries.every(([, value]) => ["string", "number", "boolean"].includes(typeof value)))
    return Object.fromEntries(entries);
  throw new TypeError("not a plain value");
}

function stepsOf(view: View, name: string): Step[] | undefined {
  return listOf(view, name, "recipe is", (item, at) => {
    if (at >= MOST_STEPS) throw new RangeError("too many steps");
    return { name: nameOf((item as Step).name), args: argsOf((item as Step).args) };
  });
}

/** Parses a parameter that holds a JSON list. If `take` throws at an item, the user is told that the link is damaged. */
function listOf<T>(view: View, name: string, subject: string, take: (item: unknown, at: number) => T) {
  const text = view.get(name);
  try {
    return text === null ? undefined : (JSON.parse(text) as unknown[]).map(take);
  } catch {
    return void tell("error", `This link’s ${subject} damaged, and had to be left out.`);
  }
}

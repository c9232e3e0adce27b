// From an area and a chain of hooks to files.
import { computed, effect, signal } from "@preact/signals-core";
import { explain } from "swathe";

import { bytes, whole } from "../format.js";
import { sizeOf } from "../geometry.js";
import {
  PRODUCTS,
  choose,
  edits,
  isFromLink,
  isOffered,
  openFiles,
  product,
  recipeOf,
  steps,
  usualSteps,
} from "../process/chain.js";
import { type Made, cancelRun, isRunning, made, runSteps } from "../process/run.js";
import { asCommand, asJavaScript, asYaml } from "../process/spell.js";
import { measureZones } from "../process/zones.js";
import { onChange, watchSettled } from "../reactions.js";
import { type Extent, area, frame, sources, tab, tool } from "../state.js";
import { Latest, messageOf } from "../tasks.js";
import { areaSize } from "./area-size.js";
import {
  type Child,
  button,
  copy,
  h,
  icon,
  live,
  picker,
  prose,
  save,
  section,
  segments,
  shownIf,
} from "./dom.js";
import { stepList } from "./steps.js";

const PRODUCT_NAMES = { surface: "Surface", terrain: "Bare earth", points: "Points" };
const SPELLINGS = { Recipe: asYaml, Command: asCommand, JavaScript: asJavaScript };
const recipe = computed(() => (edits.value, recipeOf(steps.value)));

function boxEdges(box: Extent): HTMLElement {
  const inputs = box.map((edge) => h("input", { type: "number", step: "any", value: String(edge) }));
  const onchange = () => {
    const edited = inputs.map((input) => input.valueAsNumber) as unknown as Extent;
    inputs.forEach((input) => (input.ariaInvalid = String(!(sizeOf(edited) > 0))));
    // After the focus has moved on, so that it is not lost with these fields.
    if (sizeOf(edited) > 0) setTimeout(() => (area.value = { box: edited }));
  };
  const labels = ["West", "East", "South", "North"].map((name, at) => h("label", {}, name, inputs[at]));
  return h("div", { className: "edges", onchange }, ...labels);
}

function areaSection(): HTMLElement {
  const summary = (): Child[] => [area.value && "box" in area.value && boxEdges(area.value.box)];
  const draw = (shape: "box" | "polygon") => () => {
    tool.value = shape;
    document.querySelector("canvas")?.focus();
  };
  return section(
    "Area",
    shownIf(
      button(() => (area.value = undefined), { className: "aside" }, "Clear"),
      () => area.value,
    ),
    h(
      "div",
      { className: "row" },
      button(draw("box"), {}, icon("box"), "Draw a box"),
      button(draw("polygon"), {}, icon("polygon"), "Polygon"),
    ),
    live(h("div", { className: "stack" }), summary),
    areaSize(),
  );
}

/** What the package finds wrong with the recipe. A link's is not even checked until the user has run it. */
function complaint(): HTMLElement {
  const [line, latest] = [h("p", { className: "warning", role: "status" }), new Latest()];
  watchSettled(
    () => [recipe.value, tab.value, isFromLink.value],
    500,
    () => {
      const signal = latest.renew();
      if (tab.value !== "process" || isFromLink.value || sources.value.length === 0)
        return line.replaceChildren();
      explain(asYaml(recipeOf(steps.value)), { files: openFiles(), signal }).then(
        () => signal.aborted || line.replaceChildren(),
        (error: unknown) => signal.aborted || line.replaceChildren(h("span", {}, ...prose(messageOf(error)))),
      );
    },
  );
  return line;
}

function runButton(): HTMLElement {
  const start = () => {
    isFromLink.value = false;
    return runSteps(steps.value);
  };
  const own = button(() => (isRunning.value ? cancelRun() : start()), { id: "run" });
  effect(() => {
    const usual = product.value === "points" ? "Clip at full resolution" : "Make the DEM";
    own.textContent = isRunning.value ? "Cancel" : isFromLink.value ? "Run the link’s recipe" : usual;
    own.className = isRunning.value ? "large" : "large primary";
    own.disabled = sources.value.length === 0 || steps.value.length === 0;
  });
  return own;
}

function results({ files, summary, seconds }: Made): Child[] {
  const cells = summary.grid && ` into ${summary.grid.size.map(whole).join(" × ")} cells`;
  const download = (file: File) =>
    button(
      () => save(file),
      { className: "download", ariaLabel: `Download ${file.name}` },
      icon("download"),
      h("span", {}, file.name),
      h("small", {}, bytes(file.size)),
    );
  return [
    ...files.map(download),
    h(
      "p",
      { className: "muted" },
      files.length > 0
        ? `${whole(summary.pointsUsed)} points${cells ?? ""} in ${seconds.toFixed(1)} s`
        : "The recipe wrote no file.",
    ),
    ...summary.warnings.slice(0, 5).map((warning) => h("p", { className: "warning" }, ...prose(warning))),
  ];
}

function makeSection(): HTMLElement {
  const products = segments(
    "What to make",
    product,
    PRODUCTS.map((each) => [each, PRODUCT_NAMES[each]]),
    (each) => void choose(each),
  );
  effect(() =>
    products.querySelectorAll("button").forEach((each, at) => (each.disabled = !isOffered(PRODUCTS[at]!))),
  );
  const discard = () => {
    steps.value = usualSteps(product.value);
    isFromLink.value = false;
  };
  const caution = h(
    "p",
    { className: "warning" },
    "These hooks came with the link. Nothing runs until you say so. ",
    button(discard, { className: "inline-link" }, "Discard them"),
  );
  const outcome = live(h("div", { id: "results", className: "stack", role: "status" }), () =>
    made.value ? results(made.value) : [],
  );
  onChange(made, () => outcome.scrollIntoView({ block: "nearest" }));
  return section(
    "Make",
    products,
    shownIf(caution, () => isFromLink.value),
    ...stepList(),
    complaint(),
    runButton(),
    outcome,
  );
}

function copySection(): HTMLElement {
  const spelling = signal<keyof typeof SPELLINGS>("Recipe");
  const text = () => (sources.value.length > 0 ? SPELLINGS[spelling.value](recipe.value) : "");
  const names = Object.keys(SPELLINGS) as (keyof typeof SPELLINGS)[];
  return section(
    "Run it elsewhere",
    segments(
      "Copy as",
      spelling,
      names.map((name) => [name, name]),
    ),
    live(h("pre", { id: "recipe", tabIndex: 0 }), () => [text()]),
    button(
      () => copy(text(), "Copied. Run it in the folder that holds the files."),
      { className: "aside" },
      icon("copy"),
      "Copy",
    ),
  );
}

function zonesSection(): HTMLElement {
  const take = (files: File[]) => {
    const main = files.find(({ name }) => /\.shp$/i.test(name)) ?? files[0]!;
    return measureZones(
      main,
      files.filter((file) => file !== main),
    );
  };
  return section(
    "Zones",
    h(
      "p",
      { className: "muted" },
      "Drop a GeoJSON, KML or shapefile for the DEM’s statistics in each of its areas.",
    ),
    ...picker("zone-files", take, {}, icon("zones"), "Choose zones"),
  );
}

export const processTab = (): HTMLElement[] => [areaSection(), makeSection(), copySection(), zonesSection()];

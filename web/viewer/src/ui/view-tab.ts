// How the points are drawn.
import { effect } from "@preact/signals-core";

import { classShares, scan, uncounted } from "../data/counts.js";
import { USUAL_COLUMNS } from "../data/layer.js";
import { hasColumn } from "../data/members.js";
import { usesRamp } from "../data/sample.js";
import { compact } from "../format.js";
import { SLIDERS } from "../link.js";
import { onChange } from "../reactions.js";
import { RAMPS, type RampName, classColour, className, rampGradient } from "../scene/palette.js";
import { BUDGETS, RGB, showsRelief, sources, style } from "../state.js";
import { button, h, live, section, segments, shownIf } from "./dom.js";

const USUAL_COLOURS = { z: "Height", classification: "Class", intensity: "Intensity", [RGB]: "RGB" };

export const colourName = (colour: string): string =>
  new Map(Object.entries(USUAL_COLOURS)).get(colour) ?? colour;

function colourBy(colour: string): void {
  if (colour === "intensity" && style.ramp.value === "terrain") style.ramp.value = "grey";
  style.colour.value = colour;
  showsRelief.value = false;
}

/** Grey comes with intensity, and goes with it: also when another file is opened. */
function returnGrey(): void {
  let last = style.colour.peek();
  onChange(style.colour, () => {
    if (last === "intensity" && style.ramp.value === "grey") style.ramp.value = "terrain";
    last = style.colour.value;
  });
}

function colourChoice(): HTMLElement[] {
  const usual = segments(
    "Colour by",
    style.colour,
    Object.entries(USUAL_COLOURS),
    (colour) => void colourBy(colour),
  );
  const other = h("select", {
    id: "attribute",
    ariaLabel: "Colour by another attribute",
    onchange: () => colourBy(other.value),
  });
  const others = () =>
    [...new Set(sources.value.flatMap(({ columns }) => columns))].filter(
      (name) => !USUAL_COLUMNS.includes(name),
    );
  live(other, () => [
    h("option", { value: "z", selected: true, hidden: true }, "Another attribute…"),
    ...others().map((name) => h("option", { value: name, selected: name === style.colour.value }, name)),
  ]);
  effect(() => {
    const names = Object.keys(USUAL_COLOURS);
    usual.querySelectorAll("button").forEach((each, at) => (each.disabled = !hasColumn(names[at] ?? "")));
  });
  return [usual, shownIf(other, () => others().length > 0)];
}

function slider(
  name: keyof typeof SLIDERS,
  label: string,
  step: number,
  show: (value: number) => string,
): HTMLElement {
  const [setting, [least, most]] = [style[name], SLIDERS[name]];
  const input = h("input", {
    type: "range",
    min: String(least),
    max: String(most),
    step: String(step),
    ariaLabel: label,
  });
  input.oninput = () => (setting.value = input.valueAsNumber);
  const reading = h("span", { className: "figure" });
  effect(() => {
    input.valueAsNumber = setting.value;
    input.style.setProperty("--filled", `${(100 * (setting.value - least)) / (most - least)}%`);
    input.ariaValueText = reading.textContent = show(setting.value);
  });
  return h("label", { className: "slider" }, h("span", {}, label), input, reading);
}

function rampChoice(): HTMLElement {
  const swatch = (name: RampName) =>
    h("span", {
      className: "ramp",
      role: "img",
      ariaLabel: name,
      title: name,
      style: `background:${rampGradient(name)}`,
    });
  const ramps = segments(
    "Ramp",
    style.ramp,
    (Object.keys(RAMPS) as RampName[]).map((name) => [name, swatch(name)]),
  );
  const stretch = slider("stretch", "Stretch", 0.5, (percent) => `${percent}–${100 - percent}%`);
  return shownIf(h("div", { className: "stack" }, ramps, stretch), () => usesRamp() || showsRelief.value);
}

function classList(): HTMLElement {
  const hidden = style.hiddenClasses;
  const row = ([code, share]: [number, number]) => {
    const about = uncounted.value.length > 0 ? "≈ " : "";
    const checked = !hidden.value.includes(code);
    const onchange = () =>
      (hidden.value = checked ? [...hidden.value, code] : hidden.value.filter((other) => other !== code));
    return h(
      "label",
      { className: "class" },
      h("input", { type: "checkbox", checked, onchange, style: `--colour:${classColour(code)}` }),
      h("span", {}, className(code), h("small", {}, String(code))),
      h("span", { className: "figure" }, share < 0.001 ? "<0.1%" : `${about}${(100 * share).toFixed(1)}%`),
    );
  };
  const rows = live(h("div", { className: "classes" }), () => [...classShares.value].map(row));
  const showAll = shownIf(
    button(() => (hidden.value = []), { className: "aside" }, "Show all"),
    () => hidden.value.length,
  );
  const count = button(
    async () => {
      count.disabled = true;
      for (const source of uncounted.value) if (!(await scan(source))) break;
      count.disabled = false;
    },
    { className: "inline-link" },
    "Count them all",
  );
  const caveat = h(
    "p",
    { className: "muted" },
    "These are estimates from the points drawn, and can be far off. ",
    count,
  );
  return shownIf(
    section(
      "Classes",
      showAll,
      rows,
      shownIf(caveat, () => uncounted.value.length),
    ),
    () => classShares.value.size,
  );
}

function budgetChoice(): HTMLElement {
  const choices = BUDGETS.map((points) =>
    h("option", { value: String(points) }, `${compact(points)} points`),
  );
  const select = h(
    "select",
    { id: "budget", onchange: () => (style.budget.value = Number(select.value)) },
    ...choices,
  );
  effect(() => void (select.value = String(style.budget.value)));
  return h("label", { className: "slider" }, h("span", {}, "Budget"), select);
}

export function viewTab(): HTMLElement[] {
  returnGrey();
  return [
    section("Colour", ...colourChoice(), rampChoice()),
    classList(),
    section(
      "Display",
      slider("pointSize", "Point size", 0.1, (size) => `${size.toFixed(1)}×`),
      slider("lighting", "Eye-dome", 0.1, (strength) => (strength === 0 ? "Off" : strength.toFixed(1))),
      slider("exaggeration", "Height scale", 0.1, (factor) => `${factor}×`),
      budgetChoice(),
    ),
  ];
}

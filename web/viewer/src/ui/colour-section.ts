// What the points are coloured by.
import { batch, effect } from "@preact/signals-core";

import { HEIGHT_ABOVE_GROUND, groundObstacle } from "../data/ground.js";
import { USUAL_COLUMNS } from "../data/layer.js";
import { hasColumn, hideGround } from "../data/members.js";
import { overviews } from "../data/overview.js";
import { usesRamp } from "../data/sample.js";
import { onChange } from "../reactions.js";
import { stableComputed } from "../result.js";
import { RAMPS, type RampName, rampGradient } from "../scene/palette.js";
import { RGB, relief, showsRelief, sources, style } from "../state.js";
import { h, live, section, segments, sentence, shownIf } from "./dom.js";
import { slider } from "./slider.js";

const USUAL_COLOURS = {
  z: "Height",
  classification: "Class",
  intensity: "Intensity",
  [RGB]: "RGB",
  [HEIGHT_ABOVE_GROUND]: "Height above ground",
};

export const colourName = (colour: string): string =>
  new Map(Object.entries(USUAL_COLOURS)).get(colour) ?? colour;

export function colourBy(colour: string): void {
  if (colour === "intensity" && style.ramp.value === "terrain") style.ramp.value = "grey";
  batch(() => {
    if (colour === HEIGHT_ABOVE_GROUND && !hasColumn(colour)) style.groundHooks.value = [];
    style.colour.value = colour;
    showsRelief.value = false;
  });
}

/** Intensity switches the ramp to grey. Any other colour switches it back, as does opening another file. */
function dropGreyAfterIntensity(): void {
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
      (name) => !USUAL_COLUMNS.includes(name) && name !== HEIGHT_ABOVE_GROUND,
    );
  live(other, () => [
    h("option", { value: "z", selected: true, hidden: true }, "Another attribute…"),
    ...others().map((name) => h("option", { value: name, selected: name === style.colour.value }, name)),
  ]);
  effect(() => {
    const names = Object.keys(USUAL_COLOURS);
    const isOffered = (name = "") => hasColumn(name) || (name === HEIGHT_ABOVE_GROUND && !groundObstacle());
    usual.querySelectorAll("button").forEach((each, at) => (each.disabled = !isOffered(names[at])));
  });
  usual.classList.add("wrapping");
  return [usual, shownIf(other, () => others().length > 0)];
}

function rampChoice(): HTMLElement {
  const swatch = (name: RampName) =>
    h("span", {
      className: "ramp",
      role: "img",
      ariaLabel: name,
      title: name,
      style: `background:${rampGradient(RAMPS[name])}`,
    });
  const ramps = segments(
    "Ramp",
    style.ramp,
    (Object.keys(RAMPS) as RampName[]).map((name) => [name, swatch(name)]),
  );
  shownIf(ramps, () => !showsRelief.value || !relief.value?.tint);
  const stretch = slider("stretch", "Stretch", 0.5, (percent) => `${percent}–${100 - percent}%`);
  return shownIf(h("div", { className: "stack" }, ramps, stretch), () => usesRamp() || showsRelief.value);
}

/** Which ground the drawn points have: their survey's own, or that which was found. */
const groundRemarks = stableComputed(() => [...new Set(overviews().flatMap(({ remarks }) => remarks))]);

function groundChoice(): HTMLElement {
  const box = h("input", { type: "checkbox" });
  const show = () =>
    batch(() => {
      style.groundHooks.value = [];
      colourBy("classification");
    });
  box.onchange = () => (box.checked ? show() : hideGround());
  effect(() => {
    box.disabled = groundObstacle() !== undefined;
    box.checked = !box.disabled && style.groundHooks.value !== undefined;
  });
  const note = live(h("p", { className: "muted", role: "status" }), () => [
    groundObstacle() ?? groundRemarks.value.map(sentence).join(" "),
  ]);
  const label = h("label", { className: "inline" }, box, "Find the ground if none is labelled");
  return shownIf(h("div", { id: "ground", className: "stack" }, label, note), () =>
    sources.value.some(({ info }) => info.kind === "points"),
  );
}

export function colourSection(): HTMLElement {
  dropGreyAfterIntensity();
  return section("Colour", ...colourChoice(), rampChoice(), groundChoice());
}

// An area to draw, or a box's four edges to type in.
import { batch } from "@preact/signals-core";

import { opened } from "../data/members.js";
import { areaFault } from "../process/job.js";
import { Trigger, watch } from "../reactions.js";
import { type Area, type Extent, area, tool } from "../state.js";
import { h, live, shownIf } from "./dom.js";

const NAMES = ["West", "East", "South", "North"];

/** Clears the area, and empties the edge fields even if they make no area yet. */
const cleared = new Trigger();

export function clearArea(): void {
  area.value = undefined;
  cleared.fire();
}

export function drawArea(shape: "box" | "polygon"): void {
  tool.value = shape;
  document.querySelector("canvas")?.focus();
}

/** What is wrong with some edges, and which of them it concerns. */
function faultOf(edges: Extent): { text: string; at: number[] } | undefined {
  const missing = [0, 1, 2, 3].filter((at) => !Number.isFinite(edges[at]));
  if (missing.length > 0) return { text: `${NAMES[missing[0]!]} needs a number.`, at: missing };
  const low = [0, 2].find((at) => edges[at]! >= edges[at + 1]!);
  if (low === undefined) return undefined;
  return { text: `${NAMES[low]} must be less than ${NAMES[low + 1]}.`, at: [low, low + 1] };
}

/** The fields are never made afresh, which would cost them their focus and their selection. */
export function boxEdges(): HTMLElement[] {
  const inputs = NAMES.map(() => h("input", { type: "number", step: "any" }));
  const check = (edges: Extent | undefined) => {
    const fault = edges && faultOf(edges);
    inputs.forEach((input, at) => (input.ariaInvalid = String(fault?.at.includes(at) ?? false)));
    areaFault.value = fault?.text;
    return !fault;
  };
  let typed: Area | undefined;
  const oninput = () => {
    if (inputs.every(({ value, validity }) => value === "" && !validity.badInput)) return clearArea();
    const box = inputs.map((input) => input.valueAsNumber) as unknown as Extent;
    batch(() => check(box) && (area.value = typed = { box }));
  };
  watch(
    () => (cleared.value, opened.value, area.value),
    (given) => {
      if (given && given === typed) return;
      const box = given && "box" in given ? given.box : undefined;
      inputs.forEach((input, at) => (input.value = String(box?.[at] ?? "")));
      check(box);
    },
  );
  const labels = NAMES.map((name, at) => h("label", {}, name, inputs[at]));
  return [
    shownIf(h("div", { className: "edges", oninput }, ...labels), () => !area.value || "box" in area.value),
    live(h("p", { className: "fault", role: "alert" }), () => [areaFault.value]),
  ];
}

// The scene, with the controls that float over it.
import { effect } from "@preact/signals-core";

import { open } from "../data/open.js";
import { SAMPLE } from "../link.js";
import { watch } from "../reactions.js";
import { fitData } from "../scene/aim.js";
import type { Rig } from "../scene/rig.js";
import { type Tool, measurement, profileLine, relief, showsRelief, sources, tool } from "../state.js";
import { tasks } from "../tasks.js";
import { type Drawing, picked, placed } from "../tools/drawing.js";
import { overlay } from "../tools/overlay.js";
import { readout } from "../tools/readout.js";
import { button, h, icon, iconButton, live, segments, shownIf, svg } from "./dom.js";
import { legend } from "./legend.js";
import { scaleBar } from "./scale-bar.js";
import { status } from "./status.js";

/** The tools, in the order of their keys from 1. */
export const TOOLS: Record<Tool, [label: string, hint: string]> = {
  pick: ["Pick", ""],
  measure: ["Measure", "Click two points to measure between them"],
  profile: ["Profile", "Click the two ends of the profile"],
  box: ["Box", "Drag a box, or click two corners"],
  polygon: ["Polygon", "Click each corner, then the first again"],
};

function toolbar(canvas: HTMLCanvasElement, drawing: Drawing): HTMLElement {
  const choices = Object.entries(TOOLS).map(([name, [label]]): [Tool, Node, Node] => [
    name as Tool,
    icon(name as Tool),
    h("span", {}, label),
  ]);
  const hint = live(h("div", { className: "card hint", role: "status" }), () => {
    const [text, isPolygon] = [TOOLS[tool.value][1], tool.value === "polygon"];
    const isDone =
      placed.value.length === 0 &&
      (tool.value === "measure" ? measurement.value : tool.value === "profile" && profileLine.value);
    if (isDone || !text) return [];
    return [
      h("span", {}, text, h("span", { className: "by-keys" }, ". Arrows move, and Enter clicks")),
      isPolygon &&
        placed.value.length > 2 &&
        button(() => drawing.finish(), { className: "primary" }, "Finish"),
    ];
  });
  const choose = (name: Tool): undefined => {
    tool.value = name;
    canvas.focus();
  };
  return h("div", { className: "tools" }, segments("Tool", tool, choices, choose), hint);
}

function viewControls(rig: Rig): HTMLElement {
  const shown = segments("Show", showsRelief, [
    [false, "Points"],
    [true, "DEM"],
  ]);
  const angles = segments(
    "View",
    rig.isTopDown,
    [
      [false, "3D"],
      [true, "Top"],
    ],
    (isTopDown) => void rig.setTopDown(isTopDown),
  );
  const needle = svg(
    "svg",
    { class: "needle", viewBox: "0 0 20 20" },
    svg("path", { d: "M10 1.5l3.4 8.5H6.6z" }),
    svg("path", { d: "M10 18.5L6.6 10h6.8z" }),
  );
  const north = button(
    () => (rig.view = { ...rig.view, heading: 0 }),
    { className: "quiet square", title: "Face north", ariaLabel: "Face north" },
    needle,
  );
  watch(
    () => rig.moved.value,
    () => (needle.style.rotate = `${-rig.view.heading}deg`),
  );
  const moves = h(
    "div",
    { className: "segments" },
    iconButton("fit", "Fit the data", () => fitData(rig)),
    north,
  );
  return h(
    "div",
    { className: "views" },
    scaleBar(rig),
    h(
      "div",
      { className: "row" },
      shownIf(shown, () => relief.value),
      angles,
      moves,
    ),
  );
}

function welcome(): HTMLElement {
  const card = h(
    "div",
    { className: "welcome" },
    h("h2", {}, "Drop a point cloud or a raster here"),
    h("p", {}, "LAS, LAZ, COPC, EPT, CSV, HDF5 or GeoTIFF. Nothing is uploaded."),
    button(() => open([SAMPLE]), {}, "Open the sample"),
  );
  return shownIf(card, () => sources.value.length === 0 && tasks.value.length === 0);
}

export function stage(canvas: HTMLCanvasElement, rig: Rig, drawing: Drawing): HTMLElement {
  effect(() => void (canvas.dataset.tool = tool.value));
  const shut = () => {
    // Under a picked point there may be a measurement, which stays.
    if (picked.value) picked.value = undefined;
    else drawing.dismiss();
    canvas.focus();
  };
  const controls = [toolbar(canvas, drawing), readout(shut), legend(), viewControls(rig)].map((control) =>
    shownIf(control, () => sources.value.length),
  );
  return h(
    "main",
    { className: "stage" },
    canvas,
    h("div", { className: "crosshair" }),
    overlay(rig),
    welcome(),
    h("div", { className: "controls" }, ...controls, status()),
  );
}

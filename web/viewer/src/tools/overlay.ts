// The lines, vertices and labels of the tools, drawn over the scene.
import { effect } from "@preact/signals-core";

import { between, cornersOf, extentOf, ringOf } from "../geometry.js";
import type { Rig } from "../scene/rig.js";
import { type Position, type Position3, area, measurement, profileLine, tool } from "../state.js";
import { svg } from "../ui/dom.js";
import { hovered, picked, placed } from "./drawing.js";
import { measured } from "./measure.js";
import { profileCursor } from "./profile-chart.js";

export function overlay(rig: Rig): SVGElement {
  const root = svg("svg", { class: "overlay", "aria-hidden": "true" });
  const pixelsOf = (positions: readonly (Position | Position3)[]) => {
    const pixels = positions.map(([x, y, z = 0]) => rig.pixelOf([x, y, z]));
    return pixels.every((pixel) => pixel !== undefined) ? pixels : [];
  };
  const line = (shape: "polyline" | "polygon", positions: readonly (Position | Position3)[], kind = "") =>
    ["casing", `line ${kind}`].map((name) =>
      svg(shape, { class: name, points: pixelsOf(positions).join(" ") }),
    );
  const dots = (positions: readonly Position3[]) =>
    pixelsOf(positions).map(([cx, cy]) => svg("circle", { cx, cy, r: 4.5 }));
  const label = (position: Position3, text: string) =>
    pixelsOf([position]).map(([x, y]) => svg("text", { x, y: y - 13 }, text));

  effect(() => {
    void rig.moved.value;
    const isOpen = tool.value === "polygon" || placed.value.length === 1;
    const draft = [
      ...placed.value,
      ...(isOpen && hovered.value && placed.value.length > 0 ? [hovered.value] : []),
    ];
    const parts: SVGElement[] = [];
    if (area.value && rig.isTopDown.value) parts.push(...line("polygon", ringOf(area.value)));
    if (tool.value === "box" && draft.length === 2) {
      parts.push(...line("polygon", cornersOf(extentOf(draft.map(([x, y]) => [x, y]))), "filled"));
    } else {
      parts.push(...line("polyline", draft, tool.value === "polygon" ? "filled" : ""));
    }
    if (measurement.value) {
      const ends = measurement.value;
      parts.push(
        ...line("polyline", ends),
        ...dots(ends),
        ...label(between(ends, 0.5), measured.value?.length ?? ""),
      );
    }
    if (profileLine.value) {
      const [start, end] = profileLine.value;
      parts.push(
        ...line("polyline", [start, end], "dashed"),
        ...dots([start, end]),
        ...label(start, "A"),
        ...label(end, "B"),
      );
    }
    const marks = [picked.value?.position, profileCursor.value?.position].filter(
      (mark) => mark !== undefined,
    );
    root.replaceChildren(...parts, ...dots(placed.value), ...marks.flatMap((mark) => dots([mark])));
  });
  return root;
}

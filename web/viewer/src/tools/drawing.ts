// What clicks and drags on the scene do, for each tool.
import { batch, signal } from "@preact/signals-core";

import { opened } from "../data/members.js";
import { roundStep, toStep } from "../format.js";
import { extentOf, sizeOf } from "../geometry.js";
import { onChange } from "../reactions.js";
import type { Hit } from "../scene/pick.js";
import type { Rig } from "../scene/rig.js";
import {
  type Position,
  type Position3,
  area,
  frame,
  isSheetOpen,
  measurement,
  profileLine,
  profileWidth,
  tab,
  tool,
} from "../state.js";
import { keepWhile, whatIsDrawn } from "./lifetime.js";

/** In CSS pixels. A pointer that moves further is dragging, and a click nearer to a vertex is on it. */
const [MOUSE, FINGER] = [
  { slack: 5, reach: 9 },
  { slack: 12, reach: 22 },
];

/** The points that the current tool has placed. */
export const placed = signal<readonly Position3[]>([]);
/** Where the next would go. */
export const hovered = signal<Position3 | undefined>(undefined);
export const picked = signal<Hit | undefined>(undefined);
keepWhile(picked, whatIsDrawn);

const apart = (a: Position, b: Position) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export class Drawing {
  constructor(
    canvas: HTMLCanvasElement,
    readonly rig: Rig,
    readonly pick: (pixel: Position) => Hit | undefined,
  ) {
    const pixelOf = (event: MouseEvent): Position => [event.offsetX, event.offsetY];
    const aimOf = (event: PointerEvent) => (event.pointerType === "touch" ? FINGER : MOUSE);
    let down: Position | undefined;
    canvas.addEventListener("pointerdown", (event) => {
      down = event.button === 0 && event.isPrimary ? pixelOf(event) : undefined;
    });
    canvas.addEventListener("pointermove", (event) => {
      if (down && apart(down, pixelOf(event)) > aimOf(event).slack) {
        if (tool.value !== "box") down = undefined;
        else if (placed.value.length === 0) this.place(down);
      }
      if (placed.value.length > 0 && frame.value)
        hovered.value = frame.value.fromWorld(rig.groundAt(pixelOf(event)));
    });
    canvas.addEventListener("pointerup", (event) => {
      if (down) this.place(pixelOf(event), aimOf(event).reach);
      down = undefined;
    });
    canvas.addEventListener("pointercancel", () => (down = undefined));
    // By keyboard it is the scene that moves, under the crosshair.
    onChange(rig.moved, () => {
      if (placed.value.length > 0 && canvas.matches(":focus-visible"))
        hovered.value = frame.value?.fromWorld(rig.groundAt([rig.size.x / 2, rig.size.y / 2]));
    });
    canvas.addEventListener("dblclick", (event) => {
      const hit = tool.value === "pick" && pick(pixelOf(event));
      if (hit) rig.view = { ...rig.view, target: hit.position, distance: rig.view.distance / 2.5 };
    });
    onChange(opened, () => this.reset());
    onChange(tool, () => {
      this.#clear();
      if (tool.value !== "pick") isSheetOpen.value = false;
      // An area is a shape on the map, so it is drawn from above.
      if (tool.value === "box" || tool.value === "polygon") rig.setTopDown(true);
      rig.lendDrag(tool.value === "box");
    });
    onChange(rig.isTopDown, () => {
      if (!rig.isTopDown.value && (tool.value === "box" || tool.value === "polygon")) this.reset();
      rig.lendDrag(tool.value === "box");
    });
  }

  /** Does what a click at this pixel does. */
  place(pixel: Position, reach = MOUSE.reach): void {
    if (!frame.value) return;
    const ground = frame.value.fromWorld(this.rig.groundAt(pixel));
    if (tool.value === "box" || tool.value === "polygon") return this.#addCorner(pixel, ground, reach);
    const hit = this.pick(pixel);
    if (tool.value === "pick") return void (picked.value = hit);
    const position = hit?.position ?? (tool.value === "profile" ? ground : undefined);
    if (!position) return;
    const [first] = placed.value;
    // The second click of a double click ends no line.
    if (first?.every((value, axis) => value === position[axis])) return;
    batch(() => {
      [placed.value, hovered.value] = [first ? [] : [position], undefined];
      if (tool.value === "measure") measurement.value = first && [first, position];
      else if (first && frame.value?.worldDistance(first, position))
        [profileLine.value, profileWidth.value] = [[first, position], undefined];
    });
  }

  undo(): void {
    placed.value = placed.value.slice(0, -1);
  }

  /** Closes the polygon, or the box. */
  finish(): void {
    const corners = placed.value.map((corner) => this.#snapped(corner));
    const box = extentOf(corners);
    if (sizeOf(box) === 0 || (tool.value === "polygon" && corners.length < 3)) return;
    area.value = tool.value === "box" ? { box } : { polygon: corners };
    tab.value = "process";
    isSheetOpen.value = true;
    this.reset();
  }

  /** Puts away the tool, and what it has measured. */
  dismiss(): void {
    measurement.value = undefined;
    this.reset();
  }

  reset(): void {
    tool.value = "pick";
    this.#clear();
  }

  #clear(): void {
    placed.value = [];
    hovered.value = picked.value = undefined;
  }

  #addCorner(pixel: Position, corner: Position3, reach: number): void {
    const isOn = (vertex: Position3 | undefined) => {
      const own = vertex && this.rig.pixelOf(vertex);
      return own !== undefined && apart(own, pixel) < reach;
    };
    if (isOn(placed.value[0]) || isOn(placed.value.at(-1))) return this.finish();
    placed.value = [...placed.value, corner];
    if (tool.value !== "box" || placed.value.length < 2) return;
    this.finish();
    placed.value = placed.value.slice(0, 1);
  }

  /** Rounds a position to about one pixel, which keeps recipes readable. */
  #snapped([x, y]: Position3): Position {
    const step = roundStep(this.rig.pixelLength / (frame.value?.worldPer[1] ?? 1));
    const snap = (value: number) => Number(toStep(Math.round(value / step) * step, step));
    return [snap(x), snap(y)];
  }
}

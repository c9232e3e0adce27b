// The keyboard, while the scene has the focus. The orbit controls take the arrows themselves.
import { fitData } from "../scene/aim.js";
import type { Rig } from "../scene/rig.js";
import { type Tool, tool } from "../state.js";
import type { Drawing } from "../tools/drawing.js";
import { TOOLS } from "./stage.js";

const ZOOM = 1.25;

export const HELP = [
  ["Drag", "Orbit, or pan from above"],
  ["Right-drag", "Pan"],
  ["Wheel, pinch", "Zoom"],
  ["Double-click", "Go to a point"],
  ["Arrows", "Pan, or with Shift orbit"],
  ["+ and −", "Zoom"],
  ["1 to 5", "Pick, measure, profile, box, polygon"],
  ["Enter", "Click at the crosshair"],
  ["Backspace", "Take back the last click"],
  ["Escape", "Put the tool away"],
  ["T", "View from above, or in 3D"],
  ["F", "Fit the data"],
  ["Arrows, on a profile", "Read its heights"],
] as const;

export function listenToKeys(canvas: HTMLCanvasElement, rig: Rig, drawing: Drawing): void {
  const zoom = (factor: number) => () => (rig.view = { ...rig.view, distance: rig.view.distance / factor });
  const actions = new Map<string, () => unknown>([
    ["+", zoom(ZOOM)],
    ["=", zoom(ZOOM)],
    ["-", zoom(1 / ZOOM)],
    ["t", () => rig.setTopDown(!rig.isTopDown.value)],
    ["f", () => fitData(rig)],
    ["enter", () => drawing.place([rig.size.x / 2, rig.size.y / 2])],
    ["backspace", () => drawing.undo()],
    ...Object.keys(TOOLS).map((name, at) => [String(at + 1), () => (tool.value = name as Tool)] as const),
  ]);
  canvas.addEventListener("keydown", (event) => {
    const action = actions.get(event.key.toLowerCase());
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  addEventListener("keydown", ({ key, target }) => {
    // In a dialog or a field the key has a meaning of its own.
    if (key === "Escape" && !(target instanceof Element && target.closest("dialog, input, select")))
      drawing.dismiss();
  });
}

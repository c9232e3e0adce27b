// The card that tells of a picked point or a measured line.
import type { Column, PointChunk } from "swathe";

import { type Frame, heightSymbolOf } from "../data/frame.js";
import { HEIGHT_ABOVE_GROUND } from "../data/ground.js";
import { type Source, isReprojected, pointsOf } from "../data/source.js";
import { exact } from "../format.js";
import { grown, heightAt } from "../geometry.js";
import { Result } from "../result.js";
import { className } from "../scene/palette.js";
import type { Hit } from "../scene/pick.js";
import { type Position3, demName, frame, relief, tool } from "../state.js";
import { type Watching, messageOf } from "../tasks.js";
import { type Child, facts, h, iconButton, live, prose } from "../ui/dom.js";
import { TINT_NAMES } from "../ui/legend.js";
import { picked } from "./drawing.js";
import { measured } from "./measure.js";

type Rows = [name: string, value: string | undefined][];

/** Flags that are worth a line only when they are set. */
const FLAGS = ["synthetic", "key_point", "withheld", "overlap", "scan_direction_flag", "edge_of_flight_line"];

/** The scene holds few of a point's columns, and rounds its position, so the point is read again. */
const stored = new Result({
  label: () => "Reading the point",
  inputs: () => picked.value?.point,
  work: storedRows,
});

export function readout(onClose: () => void): HTMLElement {
  const card = (title: string, rows: Rows, remark?: Child): Child[] => [
    h("header", {}, h("h2", {}, title), iconButton("close", "Close", onClose)),
    facts(rows),
    remark,
  ];
  return live(h("section", { className: "card readout", ariaLive: "polite" }), () => {
    const [scene, hit, line] = [frame.value, picked.value, measured.value];
    if (scene && hit) {
      const { outcome } = stored;
      const failure =
        outcome.status === "failed" &&
        h("p", { className: "warning" }, "This is the point as drawn. ", ...prose(messageOf(outcome.error)));
      const derived = hit.point ? groundRows(scene, hit.point) : tintRows(scene, hit.position);
      const rows = (stored.value ?? drawnRows(scene, hit.position)).toSpliced(3, 0, ...derived);
      return card(hit.point ? "Point" : demName(), rows, failure);
    }
    // The card would be in the way of another tool.
    if (!line || !["pick", "measure"].includes(tool.value)) return [];
    return card("Distance", [
      ["Length", line.length],
      ["Horizontal", line.level],
      ["On the map", line.onMap === line.level ? undefined : line.onMap],
      ["Rise", line.rise],
      ["Slope", line.slope],
    ]);
  });
}

function drawnRows(scene: Frame, [x, y, z]: Position3): Rows {
  return [
    ["x", scene.coordinate(x)],
    ["y", scene.coordinate(y)],
    ["z", scene.height(z)],
  ];
}

/** What finding the ground gave a point. Its file does not hold these. */
function groundRows(scene: Frame, { layer, block, index }: Required<Hit>["point"]): Rows {
  if (!layer.plan.groundHooks || layer.status === "loading") return [];
  const hasHeights = layer.plan.extra?.name === HEIGHT_ABOVE_GROUND;
  const height = hasHeights ? block.value(HEIGHT_ABOVE_GROUND, index) : NaN;
  return [
    ["Above ground", Number.isNaN(height) ? undefined : scene.height(height)],
    ["Drawn as", block.classes && className(block.classes[index]!)],
  ];
}

function tintRows(scene: Frame, position: Position3): Rows {
  const dem = relief.value;
  if (!dem?.tint) return [];
  const value = heightAt({ ...dem, heights: dem.tint.values }, position);
  return [[TINT_NAMES[dem.tint.kind], value === undefined ? "None" : scene.height(value)]];
}

async function storedRows({ layer, block, index }: Required<Hit>["point"], watching: Watching) {
  const [{ source, frame: scene }, [x, y, z]] = [layer, block.at(index)];
  const rounding = 1e-6 * Math.hypot(x - block.origin[0], y - block.origin[1]);
  const region = grown([x, x, y, y], Math.max(rounding, 1e-3 / scene.worldPer[1]));
  const factor = scene.heightFactor(source.info);
  let [rows, least]: [Rows | undefined, number] = [undefined, Infinity];
  for await (const chunk of pointsOf(source, scene, { region, ...watching })) {
    for (let at = 0; at < chunk.length; at++) {
      const east = chunk.x[at]! + scene.longitudeShift(source.info, chunk.x[at]!);
      const gap = scene.worldDistance([east, chunk.y[at]!], [x, y]) + Math.abs(chunk.z[at]! * factor - z);
      if (gap < least) [rows, least] = [pointRows(source, scene, chunk, at), gap];
    }
  }
  return rows;
}

/** A stored point's rows, to the file's precision and in its height unit. */
function pointRows(source: Source, scene: Frame, chunk: PointChunk, at: number): Rows {
  const { info } = source;
  const decimals = (info.kind === "points" && info.decimals) || undefined;
  const own = (value: number, axis: number) => (decimals ? value.toFixed(decimals[axis]) : exact(value, 2));
  const level = (value: number, axis: number) =>
    isReprojected(source, scene) ? scene.coordinate(value) : own(value, axis);
  const others = source.columns.filter((name) => !["x", "y", "z"].includes(name));
  return [
    ["x", level(chunk.x[at]!, 0)],
    ["y", level(chunk.y[at]!, 1)],
    ["z", `${own(chunk.z[at]!, 2)} ${heightSymbolOf(info)}`.trim()],
    ...others.flatMap((name) => valueRow(name, (chunk[name] as Column | undefined)?.[at])),
    ["File", source.name],
  ];
}

function valueRow(name: string, value: number | bigint | undefined): Rows {
  if (value === undefined || (value === 0 && FLAGS.includes(name))) return [];
  if (name === "classification") return [[name, `${value} · ${className(Number(value))}`]];
  return [[name, typeof value === "number" ? exact(value) : String(value)]];
}

// The card that tells of a picked point or a measured line.
import type { Column } from "swathe";

import type { Frame } from "../data/frame.js";
import { pointsOf } from "../data/source.js";
import { grown, spanOf } from "../geometry.js";
import { watch } from "../reactions.js";
import { className } from "../scene/palette.js";
import type { Hit } from "../scene/pick.js";
import { type Position3, frame, tool } from "../state.js";
import { Latest, attempt } from "../tasks.js";
import { facts, h, iconButton } from "../ui/dom.js";
import { picked, placed } from "./drawing.js";

type Rows = [name: string, value: string][];

/** Flags that are worth a line only when they are set. */
const FLAGS = ["synthetic", "key_point", "withheld", "overlap", "scan_direction_flag", "edge_of_flight_line"];

export function readout(onClose: () => void): HTMLElement {
  const card = h("section", { className: "card readout", ariaLive: "polite" });
  const latest = new Latest();
  const show = (title: string, rows: Rows) =>
    card.replaceChildren(
      h("header", {}, h("h2", {}, title), iconButton("close", "Close", onClose)),
      facts(rows),
    );

  watch(
    () => [picked.value, placed.value],
    () => {
      const [signal, scene, hit, [from, to]] = [latest.renew(), frame.value, picked.value, placed.value];
      card.replaceChildren();
      if (!scene) return;
      if (tool.value === "measure" && from && to) show("Distance", lineRows(scene, from, to));
      if (!hit) return;
      show(hit.point ? "Point" : "DEM, as drawn", placeRows(scene, hit.position));
      void storedRows(hit, signal).then((rows) => rows && show("Point", rows));
    },
  );
  return card;
}

function placeRows(scene: Frame, [x, y, z]: Position3): Rows {
  return [
    ["x", scene.coordinate(x)],
    ["y", scene.coordinate(y)],
    ["z", scene.height(z)],
  ];
}

function lineRows(scene: Frame, from: Position3, to: Position3): Rows {
  const [level, rise] = [scene.distance(from, to), to[2] - from[2]];
  const about = scene.isAngular ? "≈ " : "";
  return [
    ["Length", about + scene.length(scene.slopeDistance(from, to))],
    ["Horizontal", about + scene.length(level)],
    ["Rise", scene.height(rise)],
    ["Slope", `${((Math.atan2(rise * scene.lengthPerHeight, level) * 180) / Math.PI).toFixed(1)}°`],
  ];
}

/** The scene holds few of a point's columns, and rounds its position, so the point is read again. */
async function storedRows(
  { position: [x, y, z], point }: Hit,
  signal: AbortSignal,
): Promise<Rows | undefined> {
  if (!point) return undefined;
  const { source, frame: scene } = point.layer;
  const region = grown([x, x, y, y], Math.max(1e-6 * spanOf(point.block.extent), 1e-3 / scene.lengthPer[1]));
  const factor = scene.heightFactor(source.info);
  return attempt(
    "Reading the point",
    async (watching) => {
      let [rows, least]: [Rows | undefined, number] = [undefined, Infinity];
      for await (const chunk of pointsOf(source, scene, { region, ...watching })) {
        for (let at = 0; at < chunk.length; at++) {
          const own: Position3 = [chunk.x[at]!, chunk.y[at]!, chunk.z[at]! * factor];
          const gap = scene.slopeDistance(own, [x, y, z]);
          if (gap >= least) continue;
          const others = source.columns.filter((name) => !["x", "y", "z"].includes(name));
          const values = others.flatMap((name) => valueRow(name, (chunk[name] as Column | undefined)?.[at]));
          [rows, least] = [[...placeRows(scene, own), ...values, ["File", source.name]], gap];
        }
      }
      return rows;
    },
    signal,
  );
}

function valueRow(name: string, value: number | bigint | undefined): Rows {
  if (value === undefined || (value === 0 && FLAGS.includes(name))) return [];
  if (name === "classification") return [[name, `${value} · ${className(Number(value))}`]];
  return [[name, typeof value === "number" ? String(Number(value.toFixed(6))) : String(value)]];
}

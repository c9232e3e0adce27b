// Puts sources in the scene, and takes them out.
import { batch } from "@preact/signals-core";

import { Pulse } from "../reactions.js";
import { RGB, area, drawer, frame, relief, showsRelief, sources, style, zoneOutlines } from "../state.js";
import { Latest, attempt, messageOf, tell } from "../tasks.js";
import { Frame, srsOf } from "./frame.js";
import { type Input, type Source, openSource } from "./source.js";

const latest = new Latest();

/** It fires once a new scene has its sources. */
export const opened = new Pulse();

export const hasColumn = (name: string): boolean =>
  sources.value.some((source) => source.columns.includes(name === RGB ? "red" : name));

/** Replaces the scene or adds to it. If nothing can be opened, the scene stays as it is. */
export async function open(inputs: Input[], { add = false } = {}): Promise<void> {
  const label = inputs.length === 1 ? `Opening ${inputs[0]?.name}` : `Opening ${inputs.length} files`;
  const found = await attempt(
    label,
    async (watching) => {
      const good: Source[] = [];
      for (const input of inputs) {
        try {
          good.push(await openSource(input, watching));
        } catch (error) {
          watching.signal.throwIfAborted();
          tell("error", messageOf(error));
        }
      }
      return good;
    },
    add ? undefined : latest.renew(),
  );
  if (!found?.length) return;
  if (add && sources.value.length > 0) sources.value = distinct([...sources.value, ...found]);
  else startScene(distinct(found));
  const declared = sources.value.filter((source) => srsOf(source.info)).length;
  if (declared > 0 && declared < sources.value.length) {
    tell(
      "note",
      "Some files have no CRS. They are drawn at their own coordinates, which may not match the others’.",
    );
  }
}

export function close(source: Source): void {
  const rest = sources.value.filter((other) => other !== source);
  // A recipe's outputs are in its first source's CRS, so the scene must be too.
  if (rest[0] && srsOf(rest[0].info) === frame.value?.srs) sources.value = rest;
  else startScene(rest);
  if (!hasColumn(style.colour.value)) style.colour.value = "z";
}

/** A recipe knows files by name, so two cannot share one. */
function distinct(all: Source[]): Source[] {
  return all.filter((source, at) => {
    const isFirst = all.findIndex((other) => other.path === source.path) === at;
    if (!isFirst)
      tell("error", `A file named ${source.name} is open already. Rename one of them to open both.`);
    return isFirst;
  });
}

function startScene(all: Source[]): void {
  batch(() => {
    showsRelief.value = false;
    relief.value = area.value = drawer.value = undefined;
    zoneOutlines.value = [];
    style.hiddenClasses.value = [];
    style.exaggeration.value = 1;
    style.colour.value = all.length > 0 && all.every((source) => source.columns.includes("red")) ? RGB : "z";
    frame.value = all[0] && new Frame(all[0]);
    sources.value = all;
  });
  opened.fire();
}

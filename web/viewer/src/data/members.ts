// The scene's files, open or not, and the CRS and units that follow from them.
import { batch, computed, signal } from "@preact/signals-core";

import { overlapOf, sizeOf } from "../geometry.js";
import { Trigger } from "../reactions.js";
import { isEqual } from "../result.js";
import { RGB, area, frame, measurement, profileLine, sources, style } from "../state.js";
import { forget } from "../tasks.js";
import { Frame, srsOf } from "./frame.js";
import { columnsOf } from "./ground.js";
import type { Input, Source } from "./source.js";

/** A file that is not open. With no `error` it has not been tried, as when a link names a local file. */
export interface Unopened extends Input {
  error?: unknown;
}

export type Member = Source | Unopened;

/** The scene's files in order. One that is not open keeps its place, in the link too. */
export const members = signal<readonly Member[]>([]);
/** Files that were meant to replace the scene, but could not be opened. */
export const refused = signal<readonly Unopened[]>([]);
/** Fires just before the scene is replaced by files that the user has opened. */
export const leaving = new Trigger();
/** Fires as the scene is replaced. */
export const replaced = new Trigger();
/** Fires once the scene has a new CRS or new units. */
export const opened = new Trigger();

export const isSource = (member: Member): member is Source => "info" in member;
export const hasFailed = (member: Member): member is Unopened => "error" in member;
export const unopened = computed(() => members.value.filter((member) => !isSource(member)) as Unopened[]);

export const hasColumn = (name: string): boolean =>
  sources.value.some((source) => columnsOf(source).includes(name === RGB ? "red" : name));

/** Draws the points as their files hold them again. */
export function hideGround(): void {
  batch(() => {
    style.groundHooks.value = undefined;
    if (!hasColumn(style.colour.value)) style.colour.value = "z";
  });
}

export const inputOf = ({ name, path, files, args }: Input): Input => ({ name, path, files, args });

export function replaceMembers(all: readonly Member[]): void {
  batch(() => {
    forget();
    refused.value = [];
    replaced.fire();
    change(all, undefined);
  });
}

export function setMembers(all: readonly Member[]): void {
  batch(() => change(all, sources.value[0]));
}

export function close(member: Member): void {
  refused.value = refused.value.filter((other) => other !== member);
  setMembers(members.value.filter((other) => other !== member));
}

/** A source that turns out not to be readable leaves the picture. */
export function fail(source: Source, error: unknown): void {
  setMembers(members.value.map((other) => (other === source ? { ...inputOf(source), error } : other)));
}

/** `before` is the source that the frame is from, unless the scene is new. */
function change(all: readonly Member[], before: Source | undefined): void {
  const open = all.filter(isSource);
  const [first] = open;
  members.value = all;
  if (!isEqual(open, sources.value)) sources.value = open;
  if (!first || !before) {
    style.hiddenClasses.value = [];
    style.exaggeration.value = 1;
    style.groundHooks.value = undefined;
    style.colour.value = first && open.every((source) => source.columns.includes("red")) ? RGB : "z";
  }
  if (!hasColumn(style.colour.value)) style.colour.value = "z";
  if (first && before && (first === before || (first.path !== before.path && hasSameUnits(first, before))))
    return;

  // A recipe's outputs are in its first source's CRS and unit, so the scene must be too.
  frame.value = first && new Frame(first);
  measurement.value = profileLine.value = undefined;
  const isSamePlace =
    first &&
    before &&
    srsOf(first.info) === srsOf(before.info) &&
    sizeOf(overlapOf(first.extent, before.extent));
  if (!isSamePlace) area.value = undefined;
  opened.fire();
}

const hasSameUnits = ({ info: a }: Source, { info: b }: Source) =>
  srsOf(a) === srsOf(b) && a.xy_unit === b.xy_unit && a.z_metres === b.z_metres;

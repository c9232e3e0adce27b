// From the style to a point's colour: as uniforms for the scene, and as a function for the profile.
import { effect } from "@preact/signals-core";
import { DataTexture, LinearFilter, NearestFilter, Vector2 } from "three";

import type { Block } from "../data/block.js";
import type { Layer } from "../data/layer.js";
import { sample, spreadOf } from "../data/sample.js";
import { Trigger } from "../reactions.js";
import { RGB, style } from "../state.js";
import { RAMPS, classTable, rampTable } from "./palette.js";

/** The colour modes, in the order of the shader's `mode`. Any other column comes after them. */
const MODES = ["z", "intensity", "classification", RGB];
const NO_VALUE = [115, 122, 133];

/** A texture of 256 colours. */
export function lookup(filter: typeof LinearFilter | typeof NearestFilter) {
  const levels = new Uint8Array(4 * 256);
  const texture = Object.assign(new DataTexture(levels, 256, 1), { magFilter: filter, minFilter: filter });
  const set = (table: Uint8Array) => {
    levels.set(table);
    texture.needsUpdate = true;
  };
  return { levels, texture, set };
}

const [ramp, palette] = [lookup(LinearFilter), lookup(NearestFilter)];

export const colourUniforms = {
  mode: { value: 0 },
  stretch: { value: new Vector2(0, 1) },
  ramp: { value: ramp.texture },
  palette: { value: palette.texture },
};

/** Fires when any point's colour may have changed. */
export const colours = new Trigger();

effect(() => {
  const mode = MODES.indexOf(style.colour.value);
  colourUniforms.mode.value = mode < 0 ? MODES.length : mode;
  colourUniforms.stretch.value.fromArray(sample.value ? spreadOf(sample.value.values) : [0, 1]);
  ramp.set(rampTable(RAMPS[style.ramp.value]));
  palette.set(classTable(style.hiddenClasses.value));
  colours.fire();
});

export function isShown({ classes }: Block, index: number): boolean {
  return !classes || palette.levels[4 * classes[index]! + 3] !== 0;
}

/** Red, green and blue from 0 to 255, as the shader gives them. */
export function colourOf(layer: Layer, block: Block, index: number): ArrayLike<number> {
  const colour = style.colour.value;
  const entry = (levels: Uint8Array, at: number) => levels.subarray(4 * at, 4 * at + 3);
  if (colour === "classification")
    return block.classes ? entry(palette.levels, block.classes[index]!) : NO_VALUE;
  if (colour === RGB) {
    return (
      block.rgb?.subarray(3 * index, 3 * index + 3).map((level) => (level * 255) / layer.white) ?? NO_VALUE
    );
  }
  const { x: low, y: high } = colourUniforms.stretch.value;
  const along = Math.min(1, Math.max(0, (block.value(colour, index) - low) / (high - low)));
  return Number.isNaN(along) ? NO_VALUE : entry(ramp.levels, Math.round(255 * along));
}

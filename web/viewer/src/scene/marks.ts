// The area and the zones, as pictures that shaders drape over points and surfaces.
import { CanvasTexture, DataTexture, LinearFilter, Vector4 } from "three";

import { extentOf, grown, heightAt, ringOf, spanOf } from "../geometry.js";
import { type Position, type Position3, area, frame, relief, showsRelief, zoneOutlines } from "../state.js";

const SIDE = 1024;

/** Red within some rings, and green along them. */
class Mask {
  readonly #pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true })!;
  readonly texture = { value: new CanvasTexture(this.#pen.canvas) };
  /** West, south, east and north in the world. It is empty while there are no rings. */
  readonly box = { value: new Vector4() };
  #rings: readonly (readonly Position[])[] = [];

  constructor(readonly lineWidth: number) {
    this.#pen.canvas.width = this.#pen.canvas.height = 1;
    Object.assign(this.texture.value, { generateMipmaps: false, minFilter: LinearFilter, flipY: false });
  }

  draw(rings: readonly (readonly Position[])[]): void {
    if (rings.length === 0 || !frame.value) return void this.box.value.set(0, 0, 0, 0);
    const tight = extentOf(rings.flat());
    const [west, east, south, north] = grown(tight, 0.02 * spanOf(tight));
    this.box.value.fromArray(frame.value.worldBox([west, east, south, north]));
    if (rings.length === this.#rings.length && rings.every((ring, at) => ring === this.#rings[at])) return;
    this.#rings = rings;
    const path = new Path2D();
    for (const ring of rings) {
      ring.forEach(([x, y], at) => path[at === 0 ? "moveTo" : "lineTo"](x - west, y - south));
      path.closePath();
    }
    const pen = this.#pen;
    // Setting the size resets the pen, and a texture cannot grow in place.
    pen.canvas.width = pen.canvas.height = SIDE;
    this.texture.value.dispose();
    pen.fillRect(0, 0, SIDE, SIDE);
    pen.scale(SIDE / (east - west), SIDE / (north - south));
    const lineWidth = (this.lineWidth * spanOf(tight)) / SIDE;
    Object.assign(pen, {
      fillStyle: "#f00",
      strokeStyle: "#0f0",
      lineWidth,
      lineJoin: "round",
      globalCompositeOperation: "lighter",
    });
    pen.fill(path, "evenodd");
    pen.stroke(path);
    this.texture.value.needsUpdate = true;
  }
}

const [areaMask, zoneMask] = [new Mask(7), new Mask(3.5)];

export const markUniforms = {
  /** Whether points make way for a DEM. */
  isCutOut: { value: false },
  /** The DEM's shades, and its west, north, east and south in the world. */
  shades: { value: new DataTexture() },
  shadesBox: { value: new Vector4() },
  areaMask: areaMask.texture,
  areaBox: areaMask.box,
  zoneMask: zoneMask.texture,
  zoneBox: zoneMask.box,
};

/** Whether the shader leaves out a point here, to make way for a DEM. */
export function isCutOut([x, y]: Position3): boolean {
  return showsRelief.value && relief.value !== undefined && heightAt(relief.value, [x, y]) !== undefined;
}

export function drawMarks(): void {
  areaMask.draw(area.value ? [ringOf(area.value)] : []);
  zoneMask.draw(zoneOutlines.value);
}

export const MARKS_GLSL = /* glsl */ `
  uniform sampler2D areaMask, zoneMask, shades;
  uniform vec4 areaBox, zoneBox, shadesBox;
  uniform bool isCutOut;

  vec2 maskAt(sampler2D mask, vec4 box, vec2 world) {
    return textureLod(mask, (world - box.xy) / (box.zw - box.xy), 0.0).rg;
  }

  bool isUnderDem(vec2 world) {
    vec2 cell = (world - shadesBox.xy) / (shadesBox.zw - shadesBox.xy);
    bool isInside = all(lessThan(abs(cell - 0.5), vec2(0.5001)));
    return isCutOut && isInside && textureLod(shades, cell, 0.0).g >= 0.5;
  }

  vec3 marked(vec3 colour, vec2 world) {
    if (areaBox.z > areaBox.x) {
      vec2 mask = maskAt(areaMask, areaBox, world);
      vec3 dimmed = mix(colour, vec3(dot(colour, vec3(0.3, 0.5, 0.2))), 0.55) * vec3(0.5, 0.53, 0.6);
      if (isCutOut) dimmed = colour;
      colour = mix(mix(dimmed, colour, mask.r), vec3(1.0, 0.76, 0.29), mask.g);
    }
    if (zoneBox.z > zoneBox.x) {
      vec2 mask = maskAt(zoneMask, zoneBox, world);
      colour = mix(colour, vec3(1.0), max(0.14 * mask.r, mask.g));
    }
    return colour;
  }
`;

// A DEM as a mesh, coloured by its heights or its tint, and shaded by its hillshade.
import {
  BufferAttribute,
  BufferGeometry,
  DataTexture,
  DoubleSide,
  FloatType,
  LinearFilter,
  Mesh,
  RGFormat,
  RedFormat,
  ShaderMaterial,
  Vector2,
} from "three";

import type { Frame } from "../data/frame.js";
import type { Relief } from "../process/relief.js";
import { colourUniforms, lookup } from "./colouring.js";
import { ContourLines } from "./contours.js";
import { MARKS_GLSL, markUniforms } from "./marks.js";
import { TINT_RAMPS, rampTable } from "./palette.js";

const MOST_VERTICES_ACROSS = 400;

const vertexShader = /* glsl */ `
  varying vec3 place;
  varying vec2 cell;

  void main() {
    place = vec3((modelMatrix * vec4(position, 1.0)).xy, position.z);
    cell = uv;
    gl_Position = projectionMatrix * (modelViewMatrix * vec4(position, 1.0));
  }
`;

const fragmentShader = /* glsl */ `
  uniform sampler2D ramp, tintRamp;
  uniform highp sampler2D tints;
  uniform bool isTinted;
  uniform vec2 stretch;
  varying vec3 place;
  varying vec2 cell;
  ${MARKS_GLSL}

  void main() {
    vec2 shade = texture2D(shades, cell).rg;
    if (shade.g < 0.5) discard;
    float value = isTinted ? texture2D(tints, cell).r : place.z;
    vec2 along = vec2((value - stretch.x) / (stretch.y - stretch.x), 0.5);
    float light = shade.r / shade.g;
    vec3 colour = mix(textureLod(ramp, along, 0.0).rgb, vec3(0.92), 0.2) * (0.3 + 0.95 * light);
    // A tint is read against its legend, so it is shaded less.
    if (isTinted) colour = (isnan(value) ? vec3(0.4) : textureLod(tintRamp, along, 0.0).rgb) * (0.62 + 0.45 * light);
    gl_FragColor = vec4(marked(colour, place.xy), 1.0);
  }
`;

export class Surface {
  readonly stretch = new Vector2();
  readonly contours = new ContourLines();
  readonly #tintRamp = lookup(LinearFilter);
  readonly #tint = { tints: { value: new DataTexture() }, isTinted: { value: false } };
  readonly mesh = new Mesh(
    new BufferGeometry(),
    new ShaderMaterial({
      vertexShader,
      fragmentShader,
      side: DoubleSide,
      uniforms: {
        ...markUniforms,
        ...this.#tint,
        ramp: colourUniforms.ramp,
        tintRamp: { value: this.#tintRamp.texture },
        stretch: { value: this.stretch },
      },
    }),
  );

  show(relief: Relief, frame: Frame): void {
    this.mesh.geometry.dispose();
    markUniforms.shades.value.dispose();
    this.mesh.geometry = geometryOf(relief);
    this.mesh.position.set(relief.extent[0] - frame.origin[0], relief.extent[3] - frame.origin[1], 0);
    const texture = new DataTexture(relief.shades, relief.columns, relief.rows, RGFormat);
    const [west, south, east, north] = frame.worldBox(relief.extent);
    markUniforms.shadesBox.value.set(west, north, east, south);
    markUniforms.shades.value = Object.assign(texture, {
      magFilter: LinearFilter,
      minFilter: LinearFilter,
      needsUpdate: true,
    });
    const meshStep = (east - west) / Math.min(relief.columns, MOST_VERTICES_ACROSS);
    this.contours.show(relief.contours ?? [], frame, meshStep);
    this.#showTint(relief);
  }

  #showTint({ tint, columns, rows }: Relief): void {
    this.#tint.tints.value.dispose();
    this.#tint.isTinted.value = tint !== undefined;
    if (!tint) return void (this.#tint.tints.value = new DataTexture());
    this.#tintRamp.set(rampTable(TINT_RAMPS[tint.kind]));
    this.#tint.tints.value = new DataTexture(tint.values, columns, rows, RedFormat, FloatType);
    this.#tint.tints.value.needsUpdate = true;
  }
}

/** The DEM's mesh, with its origin at the north-west corner. A triangle that lacks a height is left out. */
function geometryOf({ columns, rows, heights, extent: [west, east, south, north] }: Relief): BufferGeometry {
  const [across, down] = [columns, rows].map((cells) =>
    Math.max(2, Math.min(cells, MOST_VERTICES_ACROSS)),
  ) as [number, number];
  const [positions, uvs] = [new Float32Array(3 * across * down), new Float32Array(2 * across * down)];
  const isKnown = new Uint8Array(across * down);
  for (let row = 0, at = 0; row < down; row++) {
    for (let column = 0; column < across; column++, at++) {
      const [u, v] = [column / (across - 1), row / (down - 1)];
      const own = heights[Math.round(v * (rows - 1)) * columns + Math.round(u * (columns - 1))]!;
      isKnown[at] = Number(!Number.isNaN(own));
      positions.set([u * (east - west), v * (south - north), own || 0], 3 * at);
      uvs.set([u, v], 2 * at);
    }
  }
  const corners = new Uint32Array(6 * across * down);
  let count = 0;
  const add = (a: number, b: number, c: number) => {
    if (isKnown[a]! + isKnown[b]! + isKnown[c]! === 3) corners.set([a, b, c], 3 * count++);
  };
  for (let at = 0; at < across * (down - 1); at++) {
    if (at % across === across - 1) continue;
    add(at, at + across, at + 1);
    add(at + 1, at + across, at + across + 1);
  }
  return new BufferGeometry()
    .setAttribute("position", new BufferAttribute(positions, 3))
    .setAttribute("uv", new BufferAttribute(uvs, 2))
    .setIndex(new BufferAttribute(corners.slice(0, 3 * count), 1));
}

// Contour lines, drawn over a DEM's mesh.
import { BufferAttribute, BufferGeometry, LineSegments, ShaderMaterial } from "three";

import type { Frame } from "../data/frame.js";
import type { Contour } from "../process/contour-lines.js";

/** Every fifth level is drawn darker, as on a map. */
const LEVELS_PER_INDEX = 5;

const vertexShader = /* glsl */ `
  attribute float isIndex;
  uniform float lift;
  varying float opacity;

  void main() {
    vec4 seen = modelViewMatrix * vec4(position, 1.0);
    // The mesh is coarser than the lines, so they move along the line of sight until they clear it.
    if (!isOrthographic) seen.xyz *= 0.997 - min(0.2, lift / length(seen.xyz));
    opacity = mix(0.5, 1.0, isIndex);
    gl_Position = projectionMatrix * seen;
    // From straight above, nothing can hide a line.
    if (isOrthographic) gl_Position.z = -0.999;
  }
`;

const fragmentShader = /* glsl */ `
  varying float opacity;

  void main() {
    gl_FragColor = vec4(mix(vec3(0.55, 0.42, 0.3), vec3(0.1, 0.05, 0.02), opacity), 1.0);
  }
`;

export class ContourLines {
  readonly #lift = { value: 0 };
  readonly lines = Object.assign(
    new LineSegments(
      new BufferGeometry(),
      // Lines in the depth buffer would be outlined by the lighting.
      new ShaderMaterial({ vertexShader, fragmentShader, uniforms: { lift: this.#lift }, depthWrite: false }),
    ),
    { frustumCulled: false },
  );

  /** `meshStep` is the distance between the mesh's vertices, in world units. */
  show(contours: readonly Contour[], frame: Frame, meshStep: number): void {
    const count = contours.reduce((sum, { line }) => sum + 2 * Math.max(0, line.length - 1), 0);
    const [positions, isIndex] = [new Float32Array(3 * count), new Uint8Array(count)];
    const levels = Float64Array.from(new Set(contours.map(({ z }) => z))).sort();
    const interval = levels.length > 1 ? levels[1]! - levels[0]! : Infinity;
    let at = 0;
    for (const { z, line } of contours) {
      const start = at;
      line.forEach(([x, y], vertex) => {
        // An inner vertex ends one segment and begins the next.
        const uses = Number(vertex > 0) + Number(vertex < line.length - 1);
        for (let use = 0; use < uses; use++)
          positions.set([x - frame.origin[0], y - frame.origin[1], z], 3 * at++);
      });
      isIndex.fill(Number(Math.round(z / interval) % LEVELS_PER_INDEX === 0), start, at);
    }
    this.lines.geometry.dispose();
    this.lines.geometry = new BufferGeometry()
      .setAttribute("position", new BufferAttribute(positions, 3))
      .setAttribute("isIndex", new BufferAttribute(isIndex, 1));
    this.#lift.value = 2 * meshStep;
  }
}

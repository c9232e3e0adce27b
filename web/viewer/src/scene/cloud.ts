// The layers' blocks as objects of the scene, which can be drawn a share at a time.
import { BufferAttribute, BufferGeometry, type Frustum, Group, Points, ShaderMaterial, Vector4 } from "three";

import type { Block } from "../data/block.js";
import type { Layer } from "../data/layer.js";
import { RGB, layers, showsPoints, showsRelief, style } from "../state.js";
import { colourUniforms } from "./colouring.js";
import { MARKS_GLSL, markUniforms } from "./marks.js";
import { type PointSizes, finerThan } from "./sizes.js";

const vertexShader = /* glsl */ `
  attribute float classification, intensity, extra;
  attribute vec3 rgb;
  uniform int mode;
  uniform bool hasClasses, hasColour;
  uniform sampler2D ramp, palette;
  uniform vec2 stretch;
  uniform vec4 finerBox;
  uniform float white, spacing, finerSpacing, pixelsPerUnit, leastSize, greatestSize;
  varying vec4 colourAndSize;
  ${MARKS_GLSL}

  void main() {
    vec4 ofClass = texelFetch(palette, ivec2(classification, 0), 0);
    vec2 world = (modelMatrix * vec4(position, 1.0)).xy;
    float value = mode == 0 ? position.z : mode == 1 ? intensity : extra;
    vec3 colour;
    if (!hasColour || isnan(value)) colour = vec3(0.45, 0.48, 0.52);
    else if (mode == 2) colour = ofClass.rgb;
    else if (mode == 3) colour = rgb / white;
    else colour = textureLod(ramp, vec2((value - stretch.x) / (stretch.y - stretch.x), 0.5), 0.0).rgb;

    gl_Position = projectionMatrix * (modelViewMatrix * vec4(position, 1.0));
    bool isRefined = all(greaterThan(world, finerBox.xy)) && all(lessThan(world, finerBox.zw));
    float size = (isRefined ? finerSpacing : spacing) * pixelsPerUnit / gl_Position.w;
    gl_PointSize = clamp(size, leastSize, greatestSize);
    colourAndSize = vec4(marked(colour, world), gl_PointSize);
    bool isHidden = (hasClasses && ofClass.a == 0.0) || isUnderDem(world);
    if (isHidden) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
  }
`;

const fragmentShader = /* glsl */ `
  varying vec4 colourAndSize;

  void main() {
    if (colourAndSize.a > 3.0 && length(gl_PointCoord - 0.5) > 0.5) discard;
    gl_FragColor = vec4(colourAndSize.rgb, 1.0);
  }
`;

const sizeUniforms = { pixelsPerUnit: { value: 1 }, leastSize: { value: 1 }, greatestSize: { value: 1 } };

/** A layer's material. All share one shader program and none is disposed of, since compiling it again would stall the page. */
function layerMaterial() {
  const own = {
    hasClasses: { value: false },
    hasColour: { value: false },
    white: { value: 255 },
    spacing: { value: 1 },
    finerSpacing: { value: 1 },
    finerBox: { value: new Vector4() },
  };
  const uniforms = { ...colourUniforms, ...markUniforms, ...sizeUniforms, ...own };
  const material = new ShaderMaterial({ vertexShader, fragmentShader, uniforms });
  Object.assign(material.defaultAttributeValues, {
    classification: [0],
    intensity: [0],
    extra: [0],
    rgb: [0, 0, 0],
  });
  return { material, own };
}

interface Drawn {
  points: Points;
  isInView: boolean;
  /** How many of its points are in the picture. */
  done: number;
}

export class Cloud {
  readonly group = new Group();
  readonly #materials = new WeakMap<Layer, ReturnType<typeof layerMaterial>>();
  readonly #drawn = new Map<Block, Drawn>();
  #frustum: Frustum | undefined;

  /** One point, with the columns that most files have. */
  static specimen(): Points {
    const geometry = new BufferGeometry()
      .setAttribute("position", new BufferAttribute(new Float32Array(3), 3))
      .setAttribute("classification", new BufferAttribute(new Uint8Array(1), 1))
      .setAttribute("intensity", new BufferAttribute(new Uint16Array(1), 1));
    return Object.assign(new Points(geometry, layerMaterial().material), { frustumCulled: false });
  }

  /** Follows the layers. Blocks that are new have yet to be drawn. */
  sync(): void {
    const gone = new Set(this.#drawn.keys());
    for (const layer of layers.value) {
      if (!this.#materials.has(layer)) this.#materials.set(layer, layerMaterial());
      this.#dress(layer);
      for (const block of layer.blocks) if (!gone.delete(block)) this.#add(layer, block);
    }
    for (const block of gone) {
      this.#drawn.get(block)?.points.removeFromParent().geometry.dispose();
      this.#drawn.delete(block);
    }
  }

  /** Starts a new picture. */
  reset(frustum: Frustum): void {
    this.#frustum = frustum;
    this.group.visible = showsPoints();
    markUniforms.isCutOut.value = showsRelief.value && showsPoints();
    for (const [block, drawn] of this.#drawn)
      Object.assign(drawn, { done: 0, isInView: this.#sees(block, drawn.points) });
  }

  /** Points in view that the picture lacks. */
  get remaining(): number {
    let count = 0;
    if (!this.group.visible) return 0;
    for (const [block, { isInView, done }] of this.#drawn) if (isInView) count += block.count - done;
    return count;
  }

  /** Has the next render draw this share of the remaining points. */
  select(share: number): void {
    for (const [block, drawn] of this.#drawn) {
      const count = drawn.isInView ? Math.ceil((block.count - drawn.done) * share) : 0;
      drawn.points.visible = count > 0;
      drawn.points.geometry.setDrawRange(drawn.done, count);
      drawn.done += count;
    }
  }

  size({ pixelsPerUnit, leastSize, greatestSize }: PointSizes): void {
    sizeUniforms.pixelsPerUnit.value = pixelsPerUnit;
    sizeUniforms.leastSize.value = leastSize;
    sizeUniforms.greatestSize.value = greatestSize;
  }

  #dress(layer: Layer): void {
    const { own } = this.#materials.get(layer)!;
    const [{ columns, frame }, colour] = [layer, style.colour.value];
    const finer = finerThan(layer);
    own.hasClasses.value = columns.includes("classification");
    own.hasColour.value = columns.includes(colour === RGB ? "red" : colour);
    own.white.value = layer.white;
    own.spacing.value = layer.spacing;
    own.finerSpacing.value = finer?.spacing ?? 0;
    own.finerBox.value.fromArray(finer ? frame.worldBox(finer.extent) : [0, 0, 0, 0]);
  }

  #add(layer: Layer, block: Block): void {
    const geometry = new BufferGeometry().setAttribute("position", new BufferAttribute(block.positions, 3));
    const columns = {
      classification: block.classes,
      intensity: block.intensity,
      extra: block.extra,
      rgb: block.rgb,
    };
    for (const [name, values] of Object.entries(columns)) {
      if (values) geometry.setAttribute(name, new BufferAttribute(values, values.length / block.count));
    }
    const points = new Points(geometry, this.#materials.get(layer)?.material);
    points.frustumCulled = false;
    points.position.set(block.origin[0] - layer.frame.origin[0], block.origin[1] - layer.frame.origin[1], 0);
    this.group.add(points);
    this.#drawn.set(block, { points, isInView: this.#sees(block, points), done: 0 });
  }

  #sees(block: Block, points: Points): boolean {
    points.updateWorldMatrix(true, false);
    return this.#frustum?.intersectsBox(block.box.clone().applyMatrix4(points.matrixWorld)) ?? false;
  }
}

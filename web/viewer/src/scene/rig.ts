// The camera, and the ways to move it.
import { signal } from "@preact/signals-core";
import {
  Box3,
  Euler,
  Frustum,
  MOUSE,
  MathUtils,
  Matrix4,
  OrthographicCamera,
  PerspectiveCamera,
  Quaternion,
  Raycaster,
  TOUCH,
  Vector2,
  Vector3,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

import { extentOf } from "../geometry.js";
import { Trigger } from "../reactions.js";
import { type Extent, type Position, type Position3, frame } from "../state.js";

/** Where the camera is. Angles are in degrees: the heading from north, and the tilt from straight down. */
export interface View {
  target: Position3;
  distance: number;
  heading: number;
  tilt: number;
}

export const OPENING_ANGLES = { heading: 24, tilt: 57 };
/** The margin around fitted data, in CSS pixels. */
const MARGIN = { x: 12, y: 62 };
/** From above, what lies within this much of the target's height is always drawn. */
const LEAST_FLAT_DEPTH = 2e4;
const FIELD_OF_VIEW = 36;
const SLOPE = Math.tan(MathUtils.degToRad(FIELD_OF_VIEW / 2));

export class Rig {
  readonly moved = new Trigger();
  readonly isTopDown = signal(false);
  /** Whether the user has moved it since it was last fitted to the data. */
  isPlaced = false;
  /** In CSS pixels. */
  readonly size = new Vector2(1, 1);
  readonly controls: OrbitControls;
  /** Everything that may be drawn, in the world. */
  readonly bounds = new Box3();
  // The controls always move this one. From above, the flat one shows what it would at the target's depth.
  readonly #deep = new PerspectiveCamera(FIELD_OF_VIEW);
  readonly #flat = new OrthographicCamera();
  #orbitAngles = OPENING_ANGLES;

  constructor(canvas: HTMLCanvasElement) {
    this.#deep.up.set(0, 0, 1);
    this.#deep.position.set(0, -1, 1);
    this.controls = Object.assign(new OrbitControls(this.#deep, canvas), {
      zoomToCursor: true,
      screenSpacePanning: false,
      minDistance: 0.05,
      maxDistance: 1e9,
      keyPanSpeed: 24,
      keyRotateSpeed: 8,
    });
    // A pinch keeps the ground under the fingers only at a speed of 1.
    const pace = (speed: number) => () => (this.controls.zoomSpeed = speed);
    canvas.addEventListener("pointerdown", pace(1), { capture: true });
    canvas.addEventListener("wheel", pace(1.6), { capture: true, passive: true });
    this.controls.listenToKeyEvents(canvas);
    this.controls.addEventListener("change", () => {
      this.isPlaced = true;
      this.update();
    });
    this.#constrain();
  }

  get camera(): PerspectiveCamera | OrthographicCamera {
    return this.isTopDown.value ? this.#flat : this.#deep;
  }

  /** CSS pixels in a unit of the world, at a depth of 1 or in the flat view at any. */
  get pixelsPerUnit(): number {
    return (this.camera.projectionMatrix.elements[5] * this.size.y) / 2;
  }

  /** The length of a CSS pixel at the target. */
  get pixelLength(): number {
    return (2 * SLOPE * this.controls.getDistance()) / this.size.y;
  }

  get worldToClip(): Matrix4 {
    return new Matrix4().multiplyMatrices(this.camera.projectionMatrix, this.camera.matrixWorldInverse);
  }

  get frustum(): Frustum {
    return new Frustum().setFromProjectionMatrix(this.worldToClip);
  }

  get view(): View {
    const { controls } = this;
    return {
      target: frame.value?.fromWorld(controls.target) ?? [0, 0, 0],
      distance: controls.getDistance(),
      heading: -MathUtils.radToDeg(controls.getAzimuthalAngle()),
      tilt: MathUtils.radToDeg(controls.getPolarAngle()),
    };
  }

  set view({ target, distance, heading, tilt }: View) {
    if (frame.value) this.controls.target.copy(frame.value.toWorld(target));
    this.#deep.position.copy(this.controls.target).addScaledVector(backwards(heading, tilt), distance);
    this.controls.update();
    this.isPlaced = true;
    this.update();
  }

  setTopDown(isTopDown: boolean): void {
    if (isTopDown === this.isTopDown.value) return;
    const { view, isPlaced } = this;
    if (isTopDown) this.#orbitAngles = { heading: view.heading, tilt: view.tilt };
    this.isTopDown.value = isTopDown;
    this.#constrain();
    this.view = { ...view, ...(isTopDown ? { heading: 0, tilt: 0 } : this.#orbitAngles) };
    this.isPlaced = isPlaced;
  }

  /** Brings a box of the world into view. */
  fit(box: Box3, angles: Pick<View, "heading" | "tilt">): void {
    if (!frame.value || box.isEmpty()) return;
    const turn = new Quaternion().setFromEuler(
      new Euler(MathUtils.degToRad(angles.tilt), 0, -MathUtils.degToRad(angles.heading), "ZYX"),
    );
    const centre = box.getCenter(new Vector3());
    const corners = [...Array(8).keys()].map((corner) => {
      const side = (axis: number) => (corner & (1 << axis) ? box.max : box.min);
      return new Vector3(side(0).x, side(1).y, side(2).z).sub(centre).applyQuaternion(turn.clone().invert());
    });
    // On each axis of the screen, the nearest place from which both outermost corners are in view.
    const [[right, backForWidth], [up, backForHeight]] = (["x", "y"] as const).map((axis) => {
      const slope =
        (SLOPE * Math.max(0.6 * this.size[axis], this.size[axis] - 2 * MARGIN[axis])) / this.size.y;
      const depth = this.isTopDown.value ? 0 : slope;
      const reach = (sign: number) =>
        Math.max(...corners.map((corner) => sign * corner[axis] + depth * corner.z));
      return [(reach(1) - reach(-1)) / 2, (reach(1) + reach(-1)) / 2 / slope];
    }) as [[number, number], [number, number]];
    const shift = new Vector3(right, up, 0).applyQuaternion(turn);
    // The target slides along the line of sight, back to the box's own height.
    const slide = angles.tilt < 80 ? shift.z / backwards(angles.heading, angles.tilt).z : 0;
    const target = centre.add(shift).addScaledVector(backwards(angles.heading, angles.tilt), -slide);
    this.view = {
      target: frame.value.fromWorld(target),
      distance: Math.max(1, backForWidth + slide, backForHeight + slide),
      ...angles,
    };
    this.isPlaced = false;
  }

  /** Follows a change of the controls, the size or the bounds. */
  update(): void {
    const [deep, flat, distance] = [this.#deep, this.#flat, this.controls.getDistance()];
    const farthest = this.bounds.isEmpty()
      ? 0
      : this.bounds.distanceToPoint(deep.position) + this.bounds.getSize(new Vector3()).length();
    const far = 2 * Math.max(farthest, distance);
    Object.assign(deep, { aspect: this.size.x / this.size.y, near: distance / 30, far });
    const [top, right] = [SLOPE * distance, SLOPE * distance * deep.aspect];
    // Its depths are evenly spaced, so room for a distant source would leave too few to tell a roof from the ground.
    const rise = this.bounds.isEmpty()
      ? 0
      : Math.max(...[this.bounds.min, this.bounds.max].map(({ z }) => Math.abs(z - this.controls.target.z)));
    const depth = Math.max(LEAST_FLAT_DEPTH, 2 * rise, 2 * distance);
    Object.assign(flat, { left: -right, right, top, bottom: -top, near: -depth, far: depth });
    flat.position.copy(this.controls.target);
    for (const camera of [deep, flat]) {
      camera.updateProjectionMatrix();
      camera.updateMatrixWorld();
    }
    this.moved.fire();
  }

  rayAt([x, y]: Position): Raycaster {
    const caster = new Raycaster();
    caster.setFromCamera(new Vector2((2 * x) / this.size.x - 1, 1 - (2 * y) / this.size.y), this.camera);
    if (this.isTopDown.value) caster.ray.origin.z = this.#flat.position.z + this.#flat.far;
    return caster;
  }

  /** Where a pixel's ray comes down to the target's height, or has gone twice as far as the target. */
  groundAt(pixel: Position): Vector3 {
    const { ray } = this.rayAt(pixel);
    const down = (this.controls.target.z - ray.origin.z) / ray.direction.z;
    const limit = this.isTopDown.value ? Infinity : 2 * this.controls.getDistance();
    return ray.at(down > 0 ? Math.min(down, limit) : limit, new Vector3());
  }

  /** A position's pixel, or undefined if it is behind the camera. */
  pixelOf(position: Position3): Position | undefined {
    const point = frame.value?.toWorld(position).project(this.camera);
    if (!point || (point.z > 1 && !this.isTopDown.value)) return undefined;
    return [((1 + point.x) * this.size.x) / 2, ((1 - point.y) * this.size.y) / 2];
  }

  visibleExtent(): Extent | undefined {
    const [scene, { x, y }] = [frame.value, this.size];
    const pixels = [0, x].flatMap((across) => [0, y / 2, y].map((down): Position => [across, down]));
    const grounds = scene && pixels.map((pixel) => scene.fromWorld(this.groundAt(pixel)));
    return grounds && extentOf(grounds.map(([east, north]) => [east, north]));
  }

  /** Frees the first button and finger for a tool that drags, or gives them back. */
  lendDrag(isLent: boolean): void {
    const isTopDown = this.isTopDown.value;
    this.controls.mouseButtons.LEFT = isLent ? null : isTopDown ? MOUSE.PAN : MOUSE.ROTATE;
    this.controls.touches.ONE = isLent ? null : isTopDown ? TOUCH.PAN : TOUCH.ROTATE;
  }

  #constrain(): void {
    const isTopDown = this.isTopDown.value;
    const turn = isTopDown ? 0 : Infinity;
    Object.assign(this.controls, {
      maxPolarAngle: isTopDown ? 0 : 1.62,
      minAzimuthAngle: -turn,
      maxAzimuthAngle: turn,
    });
  }
}

/** From the target towards the camera. */
function backwards(heading: number, tilt: number): Vector3 {
  const [turn, lean] = [MathUtils.degToRad(heading), Math.max(1e-6, MathUtils.degToRad(tilt))];
  return new Vector3(-Math.sin(turn) * Math.sin(lean), -Math.cos(turn) * Math.sin(lean), Math.cos(lean));
}

// Draws only when something has changed, and only as many points in a frame as the GPU keeps up with.
import { effect } from "@preact/signals-core";
import { Group, Scene, WebGLRenderer } from "three";

import { spreadOf, tintStretchOf } from "../data/sample.js";
import { onChange, watch } from "../reactions.js";
import {
  area,
  firstPoints,
  frame,
  layers,
  relief,
  showsRelief,
  sources,
  style,
  zoneOutlines,
} from "../state.js";
import { tell } from "../tasks.js";
import { Cloud } from "./cloud.js";
import { colours } from "./colouring.js";
import { Lighting } from "./lighting.js";
import { drawMarks } from "./marks.js";
import type { Rig } from "./rig.js";
import { pointSizes } from "./sizes.js";
import { Surface } from "./surface.js";

const FRAME_MILLISECONDS = 40;
const LEAST_POINTS_PER_FRAME = 100_000;
/** How long a sketch stands before the full picture is begun. */
const STILL_MILLISECONDS = 120;
/** A picture that takes longer than this to build is shown as it stands. */
const BUILD_MILLISECONDS = 1500;

/**
 * After a change it draws a sketch of as many points as fit one frame. Once all is still it builds the full
 * picture over several frames, out of sight. Points that arrive later are drawn onto that picture.
 */
export class Painter {
  readonly surface = new Surface();
  readonly #renderer: WebGLRenderer;
  readonly #gl: WebGL2RenderingContext;
  readonly #rig: Rig;
  readonly #cloud = new Cloud();
  readonly #lighting = new Lighting();
  readonly #world = new Group().add(this.#cloud.group, this.surface.mesh, this.surface.contours.lines);
  readonly #scene = new Scene().add(this.#world);
  #picture: "stale" | "sketch" | "building" | "full" = "stale";
  #isPresented = true;
  #isScheduled = false;
  #awaitsFirstPoints = false;
  #pointsPerFrame = 400_000;
  #changedAt = 0;
  #presentAt = 0;
  #inFlight: { fence: WebGLSync; since: number; points: number; isFirst: boolean } | undefined;

  constructor(canvas: HTMLCanvasElement, rig: Rig) {
    this.#renderer = new WebGLRenderer({
      canvas,
      alpha: true,
      depth: false,
      powerPreference: "high-performance",
    });
    Object.assign(this.#renderer, { autoClear: false, sortObjects: false });
    this.#gl = this.#renderer.getContext() as WebGL2RenderingContext;
    this.#rig = rig;
    const restart = () => {
      [this.#picture, this.#changedAt] = ["stale", performance.now()];
      this.#schedule();
    };
    effect(drawMarks);
    effect(() => relief.value && frame.value && this.surface.show(relief.value, frame.value));
    watch(
      () => [
        rig.moved.value,
        colours.value,
        area.value,
        zoneOutlines.value,
        relief.value,
        showsRelief.value,
        style.pointSize.value,
        style.lighting.value,
      ],
      restart,
    );
    onChange(sources, () => (this.#awaitsFirstPoints = true));
    // Points are sized by their layer's spacing, which is settled when it has loaded.
    let settled: unknown[] = [];
    onChange(layers, () => {
      const before = settled;
      settled = layers.value.filter((layer) => layer.status === "loaded");
      if (settled.some((layer) => !before.includes(layer))) restart();
      this.#schedule();
    });
    canvas.addEventListener("webglcontextlost", () => {
      this.#inFlight = undefined;
      tell(
        "error",
        "The graphics card dropped the picture. If it does not come back, lower the point budget and reload.",
      );
    });
    canvas.addEventListener("webglcontextrestored", restart);
    this.#warmUp();
  }

  #schedule(): void {
    this.#renderer.domElement.ariaBusy = "true";
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    requestAnimationFrame(() => {
      this.#isScheduled = false;
      if (!this.#gl.isContextLost() && (this.#isGpuBusy() || this.#step())) this.#schedule();
      else this.#renderer.domElement.ariaBusy = "false";
    });
  }

  /** With only one frame ever in flight, no call has to wait for the GPU. */
  #isGpuBusy(): boolean {
    if (!this.#inFlight) return false;
    const [gl, { fence, since, points, isFirst }] = [this.#gl, this.#inFlight];
    if (gl.getSyncParameter(fence, gl.SYNC_STATUS) !== gl.SIGNALED) return true;
    gl.deleteSync(fence);
    this.#inFlight = undefined;
    if (isFirst) firstPoints.fire();
    const taken = performance.now() - since;
    const pace = Math.min(1.5, Math.max(0.5, FRAME_MILLISECONDS / taken));
    if (points >= this.#pointsPerFrame / 2) {
      this.#pointsPerFrame = Math.min(2e7, Math.max(LEAST_POINTS_PER_FRAME, this.#pointsPerFrame * pace));
    }
    // A slow GPU is often the CPU, which decoding needs more.
    if (this.#isPresented) this.#presentAt = performance.now() + Math.min(1000, 3 * taken);
    return false;
  }

  /** Does one frame's work, and tells whether there is more. */
  #step(): boolean {
    const now = performance.now();
    const isStale = this.#picture === "stale";
    if (this.#picture === "sketch" && now - this.#changedAt < STILL_MILLISECONDS) return true;
    this.#cloud.sync();
    const begins = isStale || this.#picture === "sketch";
    if (begins) this.#begin();
    const remaining = this.#cloud.remaining;
    if (!begins && remaining === 0 && this.#isPresented) return false;
    if (this.#picture === "full" && now < this.#presentAt && !this.#awaitsFirstPoints) return true;
    if (begins && remaining === 0 && !showsRelief.value) return this.#blank();

    const share = Math.min(1, this.#pointsPerFrame / remaining);
    if (begins || remaining > 0) this.#draw(share, isStale ? Math.min(2.5, share ** -0.5) : 1);
    this.#picture = share === 1 ? "full" : isStale ? "sketch" : "building";
    this.#isPresented =
      this.#picture !== "building" || (!begins && now > this.#presentAt + BUILD_MILLISECONDS);
    if (this.#isPresented) this.#lighting.present(this.#renderer, this.#rig, style.lighting.value);

    const isFirst = this.#awaitsFirstPoints && this.#isPresented && remaining > 0;
    if (isFirst) this.#awaitsFirstPoints = false;
    const fence = this.#gl.fenceSync(this.#gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    this.#gl.flush();
    this.#inFlight = fence ? { fence, since: now, points: remaining * share, isFirst } : undefined;
    return true;
  }

  /** An empty picture needs no lighting, and must not hold up the first points. */
  #blank(): false {
    this.#renderer.setRenderTarget(null);
    this.#renderer.clear();
    [this.#picture, this.#isPresented] = ["full", true];
    return false;
  }

  /** Has the shaders compiled while the data is still being opened. */
  #warmUp(): void {
    this.#renderer.setRenderTarget(this.#lighting.target);
    this.#renderer.render(Cloud.specimen(), this.#rig.camera);
    this.#lighting.present(this.#renderer, this.#rig, 1);
  }

  #begin(): void {
    const [renderer, { size }] = [this.#renderer, this.#rig];
    const ratio = Math.min(2, devicePixelRatio);
    const [width, height] = [Math.floor(size.x * ratio), Math.floor(size.y * ratio)];
    if (width !== this.#lighting.target.width || height !== this.#lighting.target.height) {
      renderer.setDrawingBufferSize(size.x, size.y, ratio);
      this.#lighting.target.setSize(width, height);
    }
    if (frame.value) this.#world.scale.copy(frame.value.scale);
    const dem = relief.value;
    if (dem) this.surface.stretch.fromArray(dem.tint ? tintStretchOf(dem.tint) : spreadOf(dem.sorted));
    this.surface.mesh.visible = showsRelief.value;
    this.surface.contours.lines.visible = showsRelief.value && Boolean(dem?.contours?.length);

    this.#cloud.reset(this.#rig.frustum);
    renderer.setRenderTarget(this.#lighting.target);
    renderer.clear();
  }

  #draw(share: number, boost: number): void {
    this.#cloud.size(pointSizes(this.#rig.pixelsPerUnit, this.#renderer.getPixelRatio(), boost));
    this.#cloud.select(share);
    this.#renderer.setRenderTarget(this.#lighting.target);
    this.#renderer.render(this.#scene, this.#rig.camera);
  }
}

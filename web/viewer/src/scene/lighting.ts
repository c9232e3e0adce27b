// Eye-dome lighting: a pixel is darkened by how far its neighbours stand in front of it.
import {
  DepthTexture,
  FloatType,
  NearestFilter,
  ShaderMaterial,
  Vector2,
  WebGLRenderTarget,
  type WebGLRenderer,
} from "three";
import { FullScreenQuad } from "three/addons/postprocessing/Pass.js";

import type { Rig } from "./rig.js";

const vertexShader = "void main() { gl_Position = vec4(position.xy, 0.0, 1.0); }";

const fragmentShader = /* glsl */ `
  uniform sampler2D colours, depths;
  uniform vec2 range;
  uniform ivec2 last;
  uniform bool isFlat;
  uniform float strength, pixelsPerUnit, pixelRatio;

  float distanceOf(float depth) {
    return isFlat ? mix(range.x, range.y, depth) : range.x * range.y / mix(range.y, range.x, depth);
  }

  float pixelsAt(float distance) {
    return isFlat ? pixelsPerUnit : pixelsPerUnit / distance;
  }

  float depthAt(ivec2 pixel) {
    return texelFetch(depths, clamp(pixel, ivec2(0), last), 0).r;
  }

  vec2 depthsAround(ivec2 pixel, ivec2 reach) {
    return vec2(depthAt(pixel + reach), depthAt(pixel - reach));
  }

  // How far a pixel lies behind two opposite neighbours, from 0 to 1. On an even slope the two cancel.
  float hollow(vec2 around, float own, float pixelsPerRun) {
    vec2 rise = (own - vec2(distanceOf(around.x), distanceOf(around.y))) * pixelsPerRun;
    rise = max(rise, -2.5) * step(around, vec2(0.9999999));
    float both = max(0.0, rise.x + rise.y) + 0.12 * max(0.0, max(rise.x, rise.y));
    return both / (both + 7.0);
  }

  void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    int near = int(round(pixelRatio)), far = 3 * near;
    float depth = depthAt(pixel), right = depthAt(pixel + ivec2(near, 0)), above = depthAt(pixel + ivec2(0, near));
    gl_FragColor = vec4(0.0);
    if (min(depth, min(right, above)) == 1.0) return;
    vec2 across = vec2(right, depthAt(pixel - ivec2(near, 0))), along = vec2(above, depthAt(pixel - ivec2(0, near)));
    // A pinhole in a surface takes the colour beside it.
    float rim = min(max(across.x, across.y), max(along.x, along.y));
    if (rim < depth && (distanceOf(depth) - distanceOf(rim)) * pixelsAt(distanceOf(rim)) > 12.0) {
      pixel += rim == across.x ? ivec2(near, 0) : rim == across.y ? ivec2(-near, 0) : ivec2(0, rim == along.x ? near : -near);
      depth = rim;
    }
    gl_FragColor = texelFetch(colours, pixel, 0);
    if (gl_FragColor.a == 0.0 || strength == 0.0) return;
    float own = distanceOf(depth), perRun = pixelsAt(own) / float(near);
    float edges = hollow(across, own, perRun) + hollow(along, own, perRun);
    float shelter = hollow(depthsAround(pixel, ivec2(far, far)), own, perRun / 4.2)
      + hollow(depthsAround(pixel, ivec2(far, -far)), own, perRun / 4.2);
    gl_FragColor.rgb *= exp(-strength * (0.32 * edges + 0.36 * shelter) * vec3(1.0, 0.96, 0.86));
  }
`;

export class Lighting {
  /** What the scene is drawn into. It keeps its picture between frames. */
  readonly target = new WebGLRenderTarget(1, 1, {
    depthTexture: new DepthTexture(1, 1, FloatType),
    minFilter: NearestFilter,
    magFilter: NearestFilter,
  });
  readonly #uniforms = {
    colours: { value: this.target.texture },
    depths: { value: this.target.depthTexture },
    range: { value: new Vector2() },
    last: { value: new Vector2() },
    isFlat: { value: false },
    strength: { value: 1 },
    pixelsPerUnit: { value: 1 },
    pixelRatio: { value: 1 },
  };
  readonly #quad = new FullScreenQuad(
    new ShaderMaterial({ vertexShader, fragmentShader, uniforms: this.#uniforms, depthTest: false }),
  );

  /** Puts the picture on the canvas. */
  present(renderer: WebGLRenderer, rig: Rig, strength: number): void {
    const uniforms = this.#uniforms;
    uniforms.range.value.set(rig.camera.near, rig.camera.far);
    uniforms.last.value.set(this.target.width - 1, this.target.height - 1);
    uniforms.isFlat.value = rig.isTopDown.value;
    uniforms.strength.value = strength;
    uniforms.pixelRatio.value = renderer.getPixelRatio();
    uniforms.pixelsPerUnit.value = rig.pixelsPerUnit * renderer.getPixelRatio();
    renderer.setRenderTarget(null);
    this.#quad.render(renderer);
  }
}

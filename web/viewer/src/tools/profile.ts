// The points along a line, read afresh and at full resolution if they are few enough.
import { signal } from "@preact/signals-core";

import { Layer } from "../data/layer.js";
import { currentExtra, overviews } from "../data/overview.js";
import { roundStep, whole } from "../format.js";
import { extentOf, overlapOf, sizeOf } from "../geometry.js";
import { onChange } from "../reactions.js";
import { colours } from "../scene/colouring.js";
import { type Position, type Position3, drawer, frame } from "../state.js";
import { Latest, attempt } from "../tasks.js";
import { h } from "../ui/dom.js";
import { ProfilePlot } from "./profile-plot.js";

const MOST_POINTS = 150_000;
/** The most that are taken from the line's bounding box, of which the corridor may be a sliver. */
const MOST_POINTS_AROUND = 20_000_000;

export const profileLine = signal<readonly [Position3, Position3] | undefined>(undefined);
/** The point under the pointer in the plot. */
export const profileCursor = signal<Position3 | undefined>(undefined);

const latest = new Latest();
let shown: { plot: ProfilePlot; recolour: () => void } | undefined;

onChange(colours, () => shown?.recolour());
onChange(drawer, () => {
  if (drawer.value?.content === shown?.plot.element) return;
  latest.renew();
  shown = profileLine.value = profileCursor.value = undefined;
});

export function showProfile(from: Position3, to: Position3): void {
  const scene = frame.value;
  const length = scene?.distance(from, to);
  if (!scene || !length) return;
  const [perX, perY] = scene.lengthPer;
  const plot = new ProfilePlot(scene, from, to, (position) => (profileCursor.value = position));
  const spacing = Math.min(
    ...overviews().map((layer) => layer.spacing * Math.sqrt(layer.count / layer.source.count)),
  );
  const usual = roundStep(Math.max(length / 200, 2 * spacing || 0));
  const width = h("input", {
    type: "number",
    min: "0",
    step: "any",
    value: String(usual),
    onchange: () => void load(),
  });
  const count = h("span", { className: "muted", role: "status" });
  let extra = currentExtra();

  async function load(): Promise<void> {
    if (!(width.valueAsNumber > 0)) width.value = String(usual);
    const [east, north] = [(to[0] - from[0]) * perX, (to[1] - from[1]) * perY];
    const side = width.valueAsNumber / 2 / Math.hypot(east, north);
    const beside = ([x, y]: Position3, sign: number): Position => [
      x - (sign * side * north) / perX,
      y + (sign * side * east) / perY,
    ];
    const ring = [beside(from, 1), beside(from, -1), beside(to, -1), beside(to, 1)];
    const region = extentOf(ring);
    const met = overviews().filter((layer) => sizeOf(overlapOf(layer.extent, region)) > 0);
    const around = (MOST_POINTS * sizeOf(region) * perX * perY) / (length! * width.valueAsNumber);
    const [budget, preview] = [MOST_POINTS, Math.min(around, MOST_POINTS_AROUND)].map((all) =>
      Math.ceil(all / met.length),
    ) as [number, number];
    extra = currentExtra();
    const layers = met.map(
      (layer) => new Layer(layer.source, layer.frame, { budget, preview, extra, region, ring }),
    );
    const read = async (watching: Parameters<Layer["load"]>[0]) => {
      for (const layer of layers) await layer.load(watching, () => plot.show(layers));
    };
    const signal = latest.renew();
    count.textContent = "";
    await attempt("Reading the profile", read, signal);
    if (signal.aborted) return;
    plot.show(layers);
    count.textContent = `${whole(layers.reduce((sum, layer) => sum + layer.count, 0))} points`;
  }

  shown = { plot, recolour: () => (extra === currentExtra() ? plot.redraw() : void load()) };
  const extras = [count, h("label", { className: "inline" }, "Width", width, scene.lengthSymbol)];
  drawer.value = { title: `Profile of ${scene.length(length, 0.1)}`, extras, content: plot.element };
  profileLine.value = [from, to];
  void load();
}

// Heights against distance along a line.
import type { Frame } from "../data/frame.js";
import type { Layer } from "../data/layer.js";
import { roundStep } from "../format.js";
import { colourOf, isShown } from "../scene/colouring.js";
import type { Position3 } from "../state.js";
import { h } from "../ui/dom.js";

const MARGIN = { left: 64, right: 28, top: 10, bottom: 26 };
const [GRID_COLOUR, TEXT_COLOUR] = ["#ffffff14", "#9aa5b5"];

export class ProfilePlot {
  readonly #canvas = h("canvas", { role: "img", ariaLabel: "Heights along the line from A to B" });
  readonly #reading = h("output", { className: "reading" });
  readonly element = h("div", { className: "plot" }, this.#canvas, this.#reading);
  #layers: readonly Layer[] = [];
  /** The highest point in each column of pixels. */
  #tops: (Position3 | undefined)[] = [];
  #isScheduled = false;

  constructor(
    readonly frame: Frame,
    readonly from: Position3,
    readonly to: Position3,
    onCursor: (position: Position3 | undefined) => void,
  ) {
    const follow = (top: Position3 | undefined) => {
      const along = top && frame.length(this.#shareAlong(top) * frame.distance(from, to), 0.1);
      this.#reading.textContent = top ? `Top ${frame.height(top[2])} at ${along}` : "";
      onCursor(top);
    };
    const topNear = (column: number) =>
      [0, 1, -1, 2, -2, 3, -3].map((off) => this.#tops[column + off]).find(Boolean);
    this.#canvas.addEventListener("pointermove", (event) => follow(topNear(Math.round(event.offsetX))));
    this.#canvas.addEventListener("pointerleave", () => follow(undefined));
    new ResizeObserver(() => this.redraw()).observe(this.element);
  }

  show(layers: readonly Layer[]): void {
    this.#layers = layers;
    this.redraw();
  }

  redraw(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setTimeout(() => {
      this.#isScheduled = false;
      if (this.element.clientWidth > 0 && this.element.clientHeight > 0) this.#draw();
    }, 60);
  }

  #shareAlong([x, y]: Position3): number {
    const [{ from, to }, [perX, perY]] = [this, this.frame.lengthPer];
    const [east, north] = [(to[0] - from[0]) * perX, (to[1] - from[1]) * perY];
    return ((x - from[0]) * perX * east + (y - from[1]) * perY * north) / (east ** 2 + north ** 2);
  }

  #heightRange(): [low: number, high: number] {
    let [low, high] = [Infinity, -Infinity];
    for (const block of this.#layers.flatMap((layer) => layer.blocks)) {
      for (let index = 0; index < block.count; index++) {
        if (!isShown(block, index)) continue;
        low = Math.min(low, block.value("z", index));
        high = Math.max(high, block.value("z", index));
      }
    }
    const margin = Math.max(0.06 * (high - low), 0.1);
    return low <= high ? [low - margin, high + margin] : [this.from[2] - 1, this.from[2] + 1];
  }

  #draw(): void {
    const [{ clientWidth: width, clientHeight: height }, ratio] = [this.element, devicePixelRatio];
    const pen = Object.assign(this.#canvas, { width: width * ratio, height: height * ratio }).getContext(
      "2d",
    )!;
    const [low, high] = this.#heightRange();
    const [wide, tall] = [width - MARGIN.left - MARGIN.right, height - MARGIN.top - MARGIN.bottom];
    const across = (share: number) => MARGIN.left + share * wide;
    const down = (z: number) => MARGIN.top + ((high - z) / (high - low)) * tall;

    const image = pen.createImageData(pen.canvas.width, pen.canvas.height);
    const [pixels, dot] = [new Uint32Array(image.data.buffer), Math.round(2 * ratio)];
    this.#tops = [];
    for (const layer of this.#layers) {
      for (const block of layer.blocks) {
        for (let index = 0; index < block.count; index++) {
          if (!isShown(block, index)) continue;
          const [position, colour] = [block.at(index), colourOf(layer, block, index)];
          const x = across(this.#shareAlong(position));
          if (position[2] > (this.#tops[Math.round(x)]?.[2] ?? -Infinity))
            this.#tops[Math.round(x)] = position;
          const corner =
            Math.round((down(position[2]) - 1) * ratio) * image.width + Math.round((x - 1) * ratio);
          const opaque = 0xff000000 | (colour[2]! << 16) | (colour[1]! << 8) | colour[0]!;
          for (let row = 0; row < dot; row++)
            pixels.fill(opaque, corner + row * image.width, corner + row * image.width + dot);
        }
      }
    }
    pen.putImageData(image, 0, 0);

    pen.scale(ratio, ratio);
    Object.assign(pen, {
      font: `11px ${getComputedStyle(this.element).fontFamily}`,
      globalCompositeOperation: "destination-over",
    });
    const rule = (
      text: string,
      textAlign: CanvasTextAlign,
      at: [number, number],
      line: [number, number, number, number],
    ) => {
      Object.assign(pen, { fillStyle: TEXT_COLOUR, textAlign, textBaseline: "middle" }).fillText(text, ...at);
      Object.assign(pen, { fillStyle: GRID_COLOUR }).fillRect(...line);
    };
    const length = this.frame.distance(this.from, this.to);
    const [run, rise] = [roundStep((length * 80) / wide), roundStep(((high - low) * 26) / tall)];
    for (let tick = 0; tick <= length / run && wide > 0; tick++) {
      const x = Math.round(across((tick * run) / length));
      rule(this.frame.length(tick * run, run), "center", [x, height - 12], [x, MARGIN.top, 1, tall]);
    }
    for (let tick = 0, first = Math.ceil(low / rise); tick <= high / rise - first && tall > 0; tick++) {
      const y = Math.round(down((first + tick) * rise));
      rule(
        this.frame.height((first + tick) * rise, rise),
        "right",
        [MARGIN.left - 8, y],
        [MARGIN.left, y, wide, 1],
      );
    }
  }
}

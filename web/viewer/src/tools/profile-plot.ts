// Paints heights against distance along a line.
import { roundStep } from "../format.js";
import { colourOf } from "../scene/colouring.js";
import type { Course } from "./course.js";
import type { Station } from "./profile.js";

const MARGIN = { right: 28, top: 22, bottom: 26 };
const [GRID_COLOUR, TEXT_COLOUR, DEM_COLOUR] = ["#ffffff14", "#9aa5b5", "#ffc24b"];

export interface Plotted {
  course: Course;
  points: readonly Station[];
  surface: readonly (Station | undefined)[];
}

/** From a distance and a height to CSS pixels. */
export interface Axes {
  across: (distance: number) => number;
  down: (z: number) => number;
}

/** Paints the profile and returns its axes, or undefined if the canvas has no room. */
export function plot(canvas: HTMLCanvasElement, plotted: Plotted): Axes | undefined {
  const [{ clientWidth: width, clientHeight: height }, ratio] = [canvas, devicePixelRatio];
  const tall = height - MARGIN.top - MARGIN.bottom;
  if (width < 120 || tall <= 0) return undefined;
  const pen = Object.assign(canvas, { width: width * ratio, height: height * ratio }).getContext("2d")!;
  pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;

  const [{ frame, length }, [low, high]] = [plotted.course, heightRange(plotted)];
  const rise = roundStep((high - low) * Math.min(26 / tall, 0.2));
  const levels = multiples(rise, low, high).map((z) => ({ z, text: frame.height(z, rise) }));
  const left = 16 + Math.max(24, ...levels.map(({ text }) => pen.measureText(text).width));
  const wide = width - left - MARGIN.right;
  const axes: Axes = {
    across: (distance) => left + (distance / length) * wide,
    down: (z) => MARGIN.top + ((high - z) / (high - low)) * tall,
  };

  paintPoints(pen, plotted.points, axes);
  pen.scale(ratio, ratio);
  paintSurface(pen, plotted.surface, axes);
  Object.assign(pen, { globalCompositeOperation: "destination-over", textBaseline: "middle" });
  const run = roundStep((length * 80) / wide);
  for (const distance of multiples(run, 0, length)) {
    const x = Math.round(axes.across(distance));
    Object.assign(pen, { fillStyle: GRID_COLOUR }).fillRect(x, MARGIN.top, 1, tall);
    Object.assign(pen, { fillStyle: TEXT_COLOUR, textAlign: "center" });
    pen.fillText(frame.length(distance, run), x, height - 12);
  }
  for (const { z, text } of levels) {
    const y = Math.round(axes.down(z));
    Object.assign(pen, { fillStyle: GRID_COLOUR }).fillRect(left, y, wide, 1);
    Object.assign(pen, { fillStyle: TEXT_COLOUR, textAlign: "right" }).fillText(text, left - 8, y);
  }
  return axes;
}

function multiples(step: number, low: number, high: number): number[] {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}

function heightRange({ course, points, surface }: Plotted): [low: number, high: number] {
  let [low, high] = [Infinity, -Infinity];
  for (const station of [...points, ...surface]) {
    if (station) [low, high] = [Math.min(low, station.position[2]), Math.max(high, station.position[2])];
  }
  if (low > high) low = high = course.line[0][2];
  const margin = 0.06 * (high - low) || Math.max(1, 1e-6 * Math.abs(low));
  return [low - margin, high + margin];
}

/** Pixel by pixel, since a call for each of 150,000 points would take a second. */
function paintPoints(
  pen: CanvasRenderingContext2D,
  points: readonly Station[],
  { across, down }: Axes,
): void {
  const [image, ratio] = [pen.createImageData(pen.canvas.width, pen.canvas.height), devicePixelRatio];
  const [pixels, dot] = [new Uint32Array(image.data.buffer), Math.round(2 * ratio)];
  for (const { position, distance, point } of points) {
    const colour = colourOf(point!.layer, point!.block, point!.index);
    const corner =
      Math.round((down(position[2]) - 1) * ratio) * image.width + Math.round((across(distance) - 1) * ratio);
    const opaque = 0xff000000 | (colour[2]! << 16) | (colour[1]! << 8) | colour[0]!;
    for (let row = 0; row < dot; row++)
      pixels.fill(opaque, corner + row * image.width, corner + row * image.width + dot);
  }
  pen.putImageData(image, 0, 0);
}

function paintSurface(
  pen: CanvasRenderingContext2D,
  surface: Plotted["surface"],
  { across, down }: Axes,
): void {
  const path = new Path2D();
  surface.forEach((station, at) => {
    if (station)
      path[surface[at - 1] ? "lineTo" : "moveTo"](across(station.distance), down(station.position[2]));
  });
  Object.assign(pen, { strokeStyle: DEM_COLOUR, lineWidth: 1.5, lineJoin: "round" }).stroke(path);
}

import type { Area, Extent, Line, Position, Position3 } from "./state.js";

export function extentOf(positions: Iterable<Position | Position3>): Extent {
  let [west, east, south, north] = [Infinity, -Infinity, Infinity, -Infinity];
  for (const [x, y] of positions) {
    [west, east, south, north] = [
      Math.min(west, x),
      Math.max(east, x),
      Math.min(south, y),
      Math.max(north, y),
    ];
  }
  return [west, east, south, north];
}

export function cornersOf([west, east, south, north]: Extent): Position[] {
  return [
    [west, south],
    [east, south],
    [east, north],
    [west, north],
  ];
}

export const ringOf = (area: Area): readonly Position[] =>
  "box" in area ? cornersOf(area.box) : area.polygon;
export const unionOf = (extents: readonly Extent[]): Extent => extentOf(extents.flatMap(cornersOf));

export function overlapOf(a: Extent, b: Extent): Extent {
  return [Math.max(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.min(a[3], b[3])];
}

export const centreOf = ([west, east, south, north]: Extent): Position => [
  (west + east) / 2,
  (south + north) / 2,
];

export function holds([west, east, south, north]: Extent, [x, y]: Position | Position3): boolean {
  return x >= west && x <= east && y >= south && y <= north;
}

/** Whether two extents overlap or touch. The extent of a straight track has no area, and can only touch. */
export function meets(a: Extent, b: Extent): boolean {
  const [west, east, south, north] = overlapOf(a, b);
  return west <= east && south <= north;
}

export function between([from, to]: Line, share: number): Position3 {
  const along = (axis: 0 | 1 | 2) => from[axis] + share * (to[axis] - from[axis]);
  return [along(0), along(1), along(2)];
}

export interface HeightGrid {
  columns: number;
  rows: number;
  extent: Extent;
  /** Row by row from the north-west. NaN where there is none. */
  heights: Float32Array;
}

/** The height of the cell that holds the position. */
export function heightAt(
  { columns, rows, extent, heights }: HeightGrid,
  position: Position | Position3,
): number | undefined {
  if (!holds(extent, position)) return undefined;
  const [[west, east, south, north], [x, y]] = [extent, position];
  const cell = (share: number, count: number) => Math.min(count - 1, Math.floor(share * count));
  const z =
    heights[cell((north - y) / (north - south), rows) * columns + cell((x - west) / (east - west), columns)];
  return Number.isNaN(z) ? undefined : z;
}

/** An extent's area, which is zero if it is empty. */
export function sizeOf([west, east, south, north]: Extent): number {
  return Math.max(0, east - west) * Math.max(0, north - south);
}

export function grown([west, east, south, north]: Extent, margin: number): Extent {
  return [west - margin, east + margin, south - margin, north + margin];
}

export const spanOf = ([west, east, south, north]: Extent): number => Math.max(east - west, north - south);

export function polygonText(ring: readonly Position[]): string {
  return JSON.stringify({ type: "Polygon", coordinates: [[...ring, ring[0]]] });
}

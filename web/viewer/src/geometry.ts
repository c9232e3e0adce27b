import type { Area, Extent, Position } from "./state.js";

export function extentOf(positions: Iterable<Position>): Extent {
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

/** Zero for an extent that is empty. */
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

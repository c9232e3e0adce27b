// A run's contours, read back so that they can be drawn.
import type { Frame } from "../data/frame.js";
import { bytes } from "../format.js";
import type { Position } from "../state.js";
import { type Watching, tell } from "../tasks.js";
import { reprojectLines } from "./reproject.js";

/** Parsing takes about ten times a file's size in memory. */
const MOST_BYTES = 30e6;

export interface Contour {
  z: number;
  /** In the scene's CRS. */
  line: Position[];
}

interface Collection {
  crs?: { properties: { name: string } };
  features: { properties: { z: number }; geometry: { coordinates: Position[] } }[];
}

export async function readContours(file: File, frame: Frame, watching: Watching): Promise<Contour[]> {
  if (file.size > MOST_BYTES) {
    const text = `Contours of over ${bytes(MOST_BYTES)} are not drawn, but the download has them all. Take a wider interval or a smaller area to see them.`;
    tell("note", text);
    return [];
  }
  const { crs, features } = JSON.parse(await file.text()) as Collection;
  const lines = await reprojectLines(
    features.map(({ geometry }) => geometry.coordinates),
    { from: crs?.properties.name ?? "EPSG:4326", to: frame.srs },
    watching,
  );
  return features.map(({ properties }, at) => ({ z: properties.z, line: lines[at]! }));
}

// Brings the lines of a GeoJSON into the scene's CRS.
import { read } from "swathe";

import type { Position } from "../state.js";
import type { Watching } from "../tasks.js";

/** The package moves the vertices, as it would any points. Without both CRSs they stay where they are. */
export async function reprojectLines(
  lines: Position[][],
  { from, to }: { from: string | undefined; to: string | undefined },
  watching: Watching,
): Promise<Position[][]> {
  if (!from || !to || lines.length === 0) return lines;
  const rows = lines.map((line, at) => line.map(([x, y]) => `${x},${y},0,${at}\n`).join(""));
  const stream = read(new File(["x,y,z,line\n", rows.join("")], "vertices.csv"), {
    src_srs: from,
    columns: ["x", "y", "line"],
    ...watching,
  });
  const moved = lines.map((): Position[] => []);
  for await (const { x, y, line } of stream.pipe("stream_reproject", { dst_srs: to })) {
    x.forEach((east, at) => moved[Number(line[at])]?.push([east, y[at]!]));
  }
  return moved;
}

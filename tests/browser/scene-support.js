// Made-up scenes whose every number is known, and the viewer on them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { native } from "../node/support.js";
import { Viewer, startViewer } from "./viewer-support.js";

/** The rows that `row(column, line)` gives for a lattice. */
export const lattice = (columns, lines, row) =>
  Array.from({ length: columns * lines }, (_, at) => row(at % columns, Math.floor(at / columns)));

export const csv = (header, rows) => [header, ...rows].join("\n");

/** A point every metre on 100 by 80 m of ground at 100 m, with a flat roof at 124 m on the middle 40 by 30. */
export const [WEST, SOUTH] = [500_000, 5_000_000];
export const town = csv(
  "x,y,z,classification",
  lattice(101, 81, (x, y) => {
    const isRoof = Math.abs(x - 50) <= 20 && Math.abs(y - 40) <= 15;
    return [WEST + x, SOUTH + y, isRoof ? 124 : 100, isRoof ? 6 : 2];
  }),
);

/** The link of a view from above, in which a unit of the world takes so many pixels of a scene 500 high. */
export const above = ([x, y], pixels, z = 0) =>
  `top=1&lighting=0&camera=${x},${y},${z},${250 / pixels / Math.tan(Math.PI / 10)},0,0`;

export async function startScenes(t) {
  const started = await startViewer(t);
  const { folder, server, context, url } = started;
  return {
    ...started,
    /** Serves text as a file of this name: as it is, or converted with these words. */
    put(name, text, ...words) {
      const [path, plain] = [join(folder, name), join(folder, `${name}.csv`)];
      writeFileSync(words.length > 0 ? plain : path, text);
      if (words.length > 0) native("swathe", words[0], plain, ...words.slice(1), "-q", "-o", path);
    },
    async show(t, names, fragment = "", { within = context, prepare } = {}) {
      const query = [names].flat().map((name) => `url=${server.url}/${name}`);
      const viewer = await Viewer.open(t, within, `${url}?${query.join("&")}#v=1&${fragment}`, prepare);
      await viewer.shows([names].flat()[0]);
      return viewer;
    },
  };
}

/** The words that convert text and give it a CRS. */
export const inCrs = (crs) => ["convert", "--reader-args", `src_srs=${crs}`];

/** The facts of the point at a pixel, once it has been read from its file. */
export async function pickAt(viewer, pixel) {
  await viewer.scene.press("Escape");
  await viewer.clickAt(pixel);
  await viewer.page.locator(".readout", { hasText: "File" }).waitFor();
  return viewer.facts(".readout");
}

export async function measure(viewer, from, to) {
  await viewer.press("Measure");
  await viewer.clickAt(from, to);
  await viewer.page.locator(".readout", { hasText: "Slope" }).waitFor();
  return viewer.facts(".readout");
}

import { type Info, type PointChunk, type ReadOptions, type Stream, SwatheError, info, read } from "swathe";

import type { Args } from "../schema.js";
import type { Extent } from "../state.js";
import type { Watching } from "../tasks.js";
import { type Basis, type Frame, groundScale, srsOf } from "./frame.js";

/** Something to open. */
export interface Input {
  /** The name that the user sees. */
  name: string;
  /** The path in a recipe: a URL, or the name of one of `files`. */
  path: string;
  /** The data file and then its companions, such as a `.prj`. A URL has no files, and an EPT has many. */
  files: File[];
  /** The reader's arguments. */
  args: Args;
}

export interface Source extends Input, Basis {
  /** Points, or a raster's cells. */
  count: number;
  columns: readonly string[];
}

export const isRemote = ({ path }: Pick<Input, "path">): boolean => /^https?:\/\//i.test(path);

/** An input as the package takes it: the path, with reader arguments beside it. */
export const asSource = ({ path, args }: Input) => ({ ...args, source: path });

/** The input for a URL. Only http and https are accepted, since other text could name one of the package's modules. */
export function urlInput(address: string): Input {
  const url = URL.canParse(address, location.href) ? new URL(address, location.href) : undefined;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    throw new Error(`“${address}” is not an http or https address.`);
  }
  if (url.username || url.password)
    throw new Error("An address cannot hold a login. Use a signed URL instead.");
  const parts = url.pathname.split("/").filter(Boolean);
  const name = parts.slice(parts.at(-1) === "ept.json" ? -2 : -1).join("/");
  return { name: name || url.host, path: url.href, files: [], args: {} };
}

// A file is always named as a recipe names it, so that all reads share what is remembered of its chunks.
export function describe(input: Input, scan: boolean, watching: Watching): Promise<Info> {
  return info(asSource(input), { files: input.files, scan, ...watching });
}

export async function openSource(input: Input, watching: Watching): Promise<Source> {
  let found = await describe(input, false, watching);
  if (found.kind === "points" && !found.bounds) found = await describe(input, true, watching);
  const [count, columns, edges] =
    found.kind === "points"
      ? [found.count, found.column_names, found.bounds]
      : [(found.size?.[0] ?? 0) * (found.size?.[1] ?? 0), ["x", "y", "z"], found.extent];
  if (count === 0) throw new Error(`${input.name} holds no points.`);
  if (!edges) throw new Error(`${input.name} does not say where its cells are.`);
  const extent: Extent = [edges[0], edges[1], edges[2], edges[3]];
  return { ...input, info: found, count, columns, extent, metresPer: await groundScale(found, extent) };
}

export function isReprojected(source: Source, frame: Frame): boolean {
  const own = srsOf(source.info);
  return own !== undefined && frame.srs !== undefined && own !== frame.srs;
}

/** The CRS that a source's points are shown in. Points are reprojected only if both the source and the scene have one. */
export function shownSrs(source: Source, frame: Frame): string | undefined {
  return isReprojected(source, frame) ? frame.srs : srsOf(source.info);
}

export interface Request extends Pick<
  ReadOptions,
  "columns" | "preview" | "memory" | "signal" | "onProgress"
> {
  /** In the scene's CRS. */
  region?: Extent;
}

/** A source's points, in the scene's CRS. */
export function pointsOf(source: Source, frame: Frame, request: Request): Stream<PointChunk> {
  const regionSrs = request.region && shownSrs(source, frame);
  const stream = read(asSource(source), { files: source.files, ...request, ...(regionSrs && { regionSrs }) });
  return isReprojected(source, frame)
    ? stream.pipe("stream_reproject", { dst_srs: frame.srs as string })
    : stream;
}

/** Rethrows an error, unless it only says that a region misses the data. */
export function unlessEmpty(error: unknown): void {
  if (!(error instanceof SwatheError && ["no_data", "invalid_region"].includes(error.code))) throw error;
}

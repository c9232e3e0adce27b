import type { ZonalSource as Resolved } from "../generated/types.js";
import type { Engine } from "./engine.js";
import { isInMemory } from "./memory-files.js";
import type { HostOptions } from "./request.js";
import { type SingleSource, isContents } from "./sources.js";
import { isByteStream } from "./spool.js";

/** The STAC item that a raster came from. */
export interface Provenance {
  readonly item_id: string | null;
  readonly collection: string | null;
  readonly datetime: string | null;
  readonly start_datetime: string | null;
  readonly end_datetime: string | null;
  readonly asset: string;
}

/** A raster, and the STAC item that it came from. It cannot be changed. */
export class ZonalSource {
  /** What the item says of each band's scale, offset and nodata. */
  declare readonly bands?: readonly object[];
  /** The paths and URLs of a cloud of points or of tiles, if there are several. `url` then only says how many. */
  declare readonly files?: readonly string[];
  /** The time of each band, from a NetCDF's time axis. It is read for `long`, and for `bands: "all"`. */
  declare readonly times?: readonly (string | null)[];
  readonly url: string;
  readonly stac: Provenance | null;

  constructor(
    url: string,
    stac: Provenance | null = null,
    bands?: readonly object[],
    files?: readonly string[],
    times?: readonly (string | null)[],
  ) {
    this.url = url;
    this.stac = stac && Object.freeze({ ...stac });
    Object.freeze(Object.assign(this, bands && { bands }, files && { files }, times && { times }));
  }
}

export interface StacItem {
  assets?: Record<string, { href?: string; roles?: unknown }>;
}

/** A search of a STAC API, which is followed to its last page. */
export interface StacSearch {
  url: string | URL;
  collections?: string | readonly string[];
  ids?: string | readonly string[];
  /** An instant, a year, a month, a day or `start/end`. */
  datetime?: string;
  /** West, south, east and north. Default: around the areas. */
  bbox?: readonly [number, number, number, number];
  query?: object;
  /** CQL2, as text or as JSON. */
  filter?: string | object;
  /** The most items to take. */
  limit?: number;
}

/** Exactly one of `url`, `sources` and `search` is needed. */
export interface SourceOptions extends HostOptions {
  /** A raster, a file of points, a folder or glob of either, or the URL or path of a STAC item. */
  url?: SingleSource | StacItem;
  sources?: Iterable<SingleSource | StacItem | ZonalSource>;
  search?: string | URL | StacSearch;
  /** The asset to take from each item. Default: the first with the role `data`, else the first. */
  asset?: string;
}

/** Sources as the core takes them. */
export interface FoundSources {
  sources: Resolved[];
  /** The areas of a file, each with its label as `id`, and the `properties` that are kept. */
  areas: object[];
  /** The core's inputs: the areas, then whatever is held in memory or may be sent the user's headers. */
  inputs: SingleSource[];
  warnings: string[];
  /** A URL without its credentials. */
  displayName: (url: string) => string;
}

/** Resolves a URL, a list or a search to rasters. Every option is checked before any request is made. */
export async function findSources(
  engine: Engine,
  areas: SingleSource,
  options: SourceOptions,
): Promise<FoundSources> {
  const { url, sources, search, ...others } = options;
  if (sources !== undefined && (typeof sources === "string" || !(Symbol.iterator in Object(sources)))) {
    throw new TypeError("`sources` is a list; give a single source as `url`");
  }
  const inputs: SingleSource[] = [areas];
  const forCore = (source: unknown) => {
    if (isContents(source)) {
      // The path that `toInputs` gives an input in memory.
      return `\0${inputs.push(source) - 1}`;
    }
    if (isByteStream(source))
      throw new TypeError("a zonal job reads a source more than once; give `await spool(stream)`");
    if (!isLocation(source)) return source;
    inputs.push(source);
    return engine.pathOf(source, options);
  };
  const asked = isLocation(search) ? { url: search } : search;
  forCore(asked?.url);
  const wanted = { url: forCore(url), sources: sources && Array.from(sources, forCore), search: asked };
  const { result: found } = await engine.complete({
    action: { type: "zonalSources" },
    source: inputs,
    options: { ...others, ...wanted },
  });
  const { withoutCredentials } = await engine.exports();
  const names = new Map(found.sources.map(({ url }) => [url, withoutCredentials(url)]));
  return { ...found, inputs, displayName: (url) => names.get(url) ?? url };
}

function isLocation(source: unknown): source is string | URL {
  return typeof source === "string" || source instanceof URL;
}

/** The sources as users see them. One in memory goes by its file's name, if it has one. */
export function toZonalSources({ sources, inputs }: FoundSources): ZonalSource[] {
  const nameOf = (url: string, position: number) =>
    isInMemory(url)
      ? ((inputs[Number(url.slice(1))] as Partial<File>).name ?? `source ${position + 1}`)
      : url;
  return sources.map(
    ({ url, stac, bands, files, times }, position) =>
      new ZonalSource(
        nameOf(url, position),
        stac as Provenance | undefined,
        bands,
        files?.map(nameOf),
        times,
      ),
  );
}

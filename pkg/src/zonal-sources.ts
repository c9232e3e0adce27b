import type { ZonalSource as Resolved } from "../generated/types.js";
import type { Engine, HostOptions } from "./engine.js";
import type { SingleSource } from "./sources.js";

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
  readonly url: string;
  readonly stac: Provenance | null;

  constructor(url: string, stac: Provenance | null = null, bands?: readonly object[]) {
    this.url = url;
    this.stac = stac && Object.freeze({ ...stac });
    Object.freeze(Object.assign(this, bands && { bands }));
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
  /** A raster, or the URL or path of a STAC item. */
  url?: SingleSource | StacItem;
  sources?: Iterable<SingleSource | StacItem | ZonalSource>;
  search?: string | URL | StacSearch;
  /** The asset to take from each item. Default: the first with the role `data`, else the first. */
  asset?: string;
}

/** Sources as the core takes them. */
export interface Found {
  sources: Resolved[];
  /** The core's inputs: the areas, then whatever is held in memory or may be sent the user's headers. */
  inputs: SingleSource[];
  warnings: string[];
  /** A URL without its credentials. */
  shown: (url: string) => string;
}

/** Checks every option before any request. */
export async function findSources(
  engine: Engine,
  areas: SingleSource,
  options: SourceOptions,
): Promise<Found> {
  const { url, sources, search, ...others } = options;
  if (sources !== undefined && (typeof sources === "string" || !(Symbol.iterator in Object(sources)))) {
    throw new TypeError("`sources` is a list; give a single source as `url`");
  }
  const inputs: SingleSource[] = [areas];
  const forCore = (source: unknown) => {
    if (source instanceof Blob || source instanceof Uint8Array || source instanceof ArrayBuffer) {
      // The key that `resolveSources` gives an input in memory.
      return `\0${inputs.push(source) - 1}`;
    }
    if (!isLocation(source)) return source;
    inputs.push(source);
    return engine.pathOf(source, options);
  };
  const asked = isLocation(search) ? { url: search } : search;
  forCore(asked?.url);
  const wanted = { url: forCore(url), sources: sources && Array.from(sources, forCore), search: asked };
  const { result } = await engine.complete({
    action: "zonal sources",
    source: inputs,
    options: { ...others, ...wanted },
    hooks: [],
  });
  const found = result as Found;
  const { shown } = await engine.exports();
  const names = new Map(found.sources.map(({ url }) => [url, shown(url)]));
  return { ...found, inputs, shown: (url) => names.get(url) ?? url };
}

function isLocation(source: unknown): source is string | URL {
  return typeof source === "string" || source instanceof URL;
}

/** A source in memory goes by its file's name, if it has one. */
export function shownSources({ sources, inputs }: Found): ZonalSource[] {
  const shown = (url: string, position: number) =>
    url.startsWith("\0")
      ? ((inputs[Number(url.slice(1))] as Partial<File>).name ?? `source ${position + 1}`)
      : url;
  return sources.map(
    ({ url, stac, bands }, position) =>
      new ZonalSource(shown(url, position), stac as Provenance | undefined, bands),
  );
}

import type { BandInfo, WindowOrigin, WindowSummary } from "../generated/types.js";
import type { Column } from "./columns.js";
import type { Engine } from "./engine.js";
import type { HostOptions } from "./request.js";
import type { Source } from "./sources.js";

/** One band of a window, a row at a time from its first. The caller owns the arrays. */
export interface WindowBand extends BandInfo {
  /** The cells as stored, in the raster's own type. A cell stands for `value * scale + offset`. */
  values: Column;
  /** 0 for a cell that is nodata, masked or not finite, else 1. */
  valid: Uint8Array;
}

/** A rectangle of a raster's cells. */
export interface RasterWindow extends Omit<WindowOrigin, "bands"> {
  /** The number of cells in a band. */
  length: number;
  bands: WindowBand[];
}

/** The windows of some rasters. Nothing happens until it is iterated, and each iteration starts afresh. */
export class RasterStream implements AsyncIterable<RasterWindow> {
  readonly #start: () => AsyncGenerator<object, { result: WindowSummary }, void>;
  /** The summary of the last iteration that reached its end. */
  summary: WindowSummary | undefined;

  /** @internal */
  constructor(engine: Engine, source: Source, options: HostOptions) {
    this.#start = () => engine.execute({ action: { type: "readRaster" }, source, options });
  }

  /** Yields the windows in input order. Breaking out cancels the run. */
  async *[Symbol.asyncIterator](): AsyncGenerator<RasterWindow, void, void> {
    for await (const chunk of this.#chunks()) {
      const { length, source, epsg, first, size, geotransform, bands, ...columns } = chunk as RasterWindow;
      const arrays = Object.values<Column>(columns);
      const withCells = (band: BandInfo, at: number) =>
        ({ ...band, values: arrays[2 * at], valid: arrays[2 * at + 1] }) as WindowBand;
      yield { length, source, epsg, first, size, geotransform, bands: bands.map(withCells) };
    }
  }

  async *#chunks(): AsyncGenerator<object, void, void> {
    this.summary = (yield* this.#start()).result;
  }
}

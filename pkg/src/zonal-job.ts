import type { Policy, Settled } from "./batch-run.js";
import { type Batch, BatchStream, batch } from "./batch.js";
import type { Engine } from "./engine.js";
import { type CoreFailure, SwatheError } from "./error.js";
import { isInMemory } from "./memory-files.js";
import { checkOptions } from "./options.js";
import type { HostOptions } from "./request.js";
import { type FoundSources, type Provenance, type ZonalSource, toZonalSources } from "./zonal-sources.js";

/** A GeoJSON Point, Polygon, MultiPolygon or Feature, `[longitude, latitude]`, or a site with a `location`. */
export type Aoi = object;

/** One band's statistics. Statistics of the values are null for an area with no data. */
export type BandStatistics = Record<string, number | null> & {
  unique?: number[];
  freq_hist?: Record<string, number>;
  shares?: Record<string, number>;
};

export interface ZonalRunOptions<P extends Policy = Policy> extends Pick<
  HostOptions,
  "signal" | "onProgress"
> {
  /** The most reads at once. Default: 8, or two for each worker if that is more. */
  maxWorkers?: number;
  /** `raise` throws a pair's error, and `return` puts a `BatchFailure` in its result's place. Default: `raise`. */
  errors?: P;
}

export type ZonalBatch<P extends Policy> = Batch<ZonalTask, Settled<ZonalTask, ZonalResult, P>>;
export type ZonalStream<P extends Policy> = BatchStream<ZonalTask, ZonalResult, P>;

/** What the action `zonalResults` prints for each pair. */
type Line = { stats: ZonalResult["stats"]; kept: Record<string, unknown> } | CoreFailure;

/** One area against one source. It cannot be changed. */
export class ZonalTask {
  constructor(
    readonly aoi: Aoi,
    readonly label: unknown,
    readonly source: ZonalSource,
  ) {
    Object.freeze(this);
  }
}

export class ZonalResult {
  readonly aoi: Aoi;
  readonly label: unknown;
  /** The raster's path, or its URL without any login or query. */
  readonly source: string;
  readonly stac: Provenance | null;
  readonly #kept: Record<string, unknown>;
  readonly #times: ZonalSource["times"];

  /** @internal */
  constructor(
    /** By band, as in `stats.band_1.mean`, or for points by column, as in `stats.z.p95`. */
    readonly stats: Record<string, BandStatistics>,
    { aoi, label, source }: ZonalTask,
    name: string,
    kept: Record<string, unknown>,
  ) {
    [this.#kept, this.#times] = [kept, source.times];
    [this.aoi, this.label, this.source, this.stac] = [aoi, label, name, source.stac];
  }

  /** One row: `label`, the kept properties, `source`, `stac` for an item, then `band_1_mean` and so on. */
  toRecord(): Record<string, unknown> {
    const figures = this.toLongRecords().map(({ band, stat, value }) => [`${band}_${stat}`, value] as const);
    const { label, source, stac } = this;
    return {
      ...{ label, ...this.#kept },
      label,
      source,
      ...(stac && { stac }),
      ...Object.fromEntries(figures),
    };
  }

  /** A row for each band and statistic, with its `time` if the source has `times`. */
  toLongRecords() {
    const { label, source, stac } = this;
    return Object.entries(this.stats).flatMap(([band, stats]) =>
      Object.entries<unknown>(stats).map(([stat, value]) => ({
        ...{ label, ...this.#kept },
        label,
        source,
        band,
        ...(this.#times && { time: this.#times[Number(band.replace("band_", "")) - 1] }),
        stat,
        value,
        ...(stac && { stac }),
      })),
    );
  }
}

/** Areas and sources whose options have been checked. It has computed nothing, and can be run again and again. */
export class ZonalJob<Default extends Policy = "raise"> {
  readonly sources: readonly ZonalSource[];
  /** Warnings from preparing the job, and from the last run that reached its end. */
  warnings: string[];
  /** What the last run over points decided, such as which ground it used. */
  remarks: string[] = [];
  readonly #engine: Engine;
  readonly #found: FoundSources;
  readonly #options: ZonalRunOptions;

  /** @internal */
  constructor(
    engine: Engine,
    readonly aois: readonly Aoi[],
    readonly labels: readonly unknown[],
    found: FoundSources,
    options: ZonalRunOptions,
  ) {
    [this.#engine, this.#found, this.#options] = [engine, found, options];
    this.sources = Object.freeze(toZonalSources(found));
    this.warnings = found.warnings;
  }

  /** Areas times sources. */
  get requestCount(): number {
    return this.aois.length * this.sources.length;
  }

  /** Every pair, made on demand: the first area with each source, then the second, and so on. */
  *tasks(): Generator<ZonalTask, void, void> {
    for (const [position, aoi] of this.aois.entries()) {
      for (const source of this.sources) yield new ZonalTask(aoi, this.labels[position], source);
    }
  }

  /** Computes every pair, in order. With `stream`, results are given as they come and are not kept. */
  run<P extends Policy = Default>(options: ZonalRunOptions<P> & { stream: true }): ZonalStream<P>;
  run<P extends Policy = Default>(options?: ZonalRunOptions<P> & { stream?: false }): Promise<ZonalBatch<P>>;
  run({ stream = false, ...own }: ZonalRunOptions & { stream?: boolean } = {}): unknown {
    checkOptions("a zonal job's run()", { stream, ...own }, [
      "stream",
      "maxWorkers",
      "errors",
      "signal",
      "onProgress",
    ]);
    const options = { ...this.#options, ...own };
    const { displayName } = this.#found;
    const lines = new WeakMap<ZonalTask, Line>();
    const settle = (task: ZonalTask) => {
      const line = lines.get(task) as Line;
      lines.delete(task);
      if ("stats" in line) return new ZonalResult(line.stats, task, displayName(task.source.url), line.kept);
      const { code, message: reason, file, remedies } = line.error;
      throw new SwatheError(code, `area ${String(task.label)}: ${line.advice}`, {
        reason,
        remedies,
        file: file && (isInMemory(file) ? task.source.url : file),
      });
    };
    // The core computes pairs concurrently, and a task is yielded only with its result. So one at a time is enough.
    const oneAtATime = { maxWorkers: 1, errors: options.errors, signal: options.signal };
    const tasks = this.#computed(options, lines);
    if (stream) return new BatchStream(tasks, settle, oneAtATime);
    const errorContext = ({ source: { url, stac } }: ZonalTask) => ({
      source: displayName(url),
      ...(stac && { stac }),
    });
    return batch(tasks, settle, { ...oneAtATime, label: (task) => task.label, errorContext });
  }

  async *#computed(
    options: ZonalRunOptions,
    lines: WeakMap<ZonalTask, Line>,
  ): AsyncGenerator<ZonalTask, void, void> {
    const tasks = this.tasks();
    for await (const line of this.#lines(options)) {
      const task = tasks.next().value as ZonalTask;
      lines.set(task, line as Line);
      yield task;
    }
  }

  async *#lines(own: ZonalRunOptions): AsyncGenerator<object, void, void> {
    const { inputs, sources, warnings } = this.#found;
    const options = { ...own, sources };
    const { result } = yield* this.#engine.execute({
      action: { type: "zonalResults" },
      source: inputs,
      options,
    });
    this.warnings = [...warnings, ...result.warnings];
    this.remarks = result.remarks;
  }
}

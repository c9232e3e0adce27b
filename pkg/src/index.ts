// What every runtime's entry exports.
export type * from "../generated/types.js";
export type { InfoOptions, RasterOptions, ReadOptions, Recipe } from "./api.js";
export {
  catalog,
  defaultAsset,
  explain,
  index,
  info,
  read,
  readRaster,
  registerHook,
  registerReader,
  resolveSources,
  run,
  sourceFromItem,
  spool,
  zonalStats,
} from "./api.js";
export { Batch, BatchStream, type BatchTableOptions, batch } from "./batch.js";
export { BatchFailure, type BatchOptions, type Settled } from "./batch-run.js";
export type * from "./chunks.js";
export type { Column } from "./columns.js";
export { SwatheError } from "./error.js";
export { crsInfo, groundLengths, searchCrs } from "./geodesy.js";
export type {
  EntriesHook,
  HookArguments,
  HookChunk,
  HookContext,
  HookDefinition,
  HookEntry,
  HookInput,
  StreamColumns,
  StreamHook,
} from "./hook.js";
export { BaseReader, type ReaderBounds, type ReaderChunk, type ReaderFile } from "./reader.js";
export type { RasterStream, RasterWindow, WindowBand } from "./raster.js";
export type { Output } from "./runtime.js";
export type { Hook, ModuleSource, SingleSource, Source } from "./sources.js";
export type { ByteStream, SpoolOptions, Spooled } from "./spool.js";
export type { RunResult, Stream } from "./stream.js";
export type { Aois, ZonalStatsOptions } from "./zonal.js";
export {
  type Aoi,
  type BandStatistics,
  ZonalJob,
  ZonalResult,
  type ZonalRunOptions,
  ZonalTask,
} from "./zonal-job.js";
export {
  type Provenance,
  type SourceOptions,
  type StacItem,
  type StacSearch,
  ZonalSource,
} from "./zonal-sources.js";

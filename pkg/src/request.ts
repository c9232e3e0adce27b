// What the API asks of the engine, and what it gets back.
import type { Action } from "../generated/action.js";
import type {
  Indexed,
  Info,
  Listing,
  Progress,
  Summary,
  WindowSummary,
  ZonalSource,
} from "../generated/types.js";
import type { RegisteredHook } from "./hook.js";
import type { MemoryFiles } from "./memory-files.js";
import type { Folder, Output } from "./runtime.js";
import { type HookCall, type Source, toInputs } from "./sources.js";

/** Options that stay on the JavaScript side. */
export interface HostOptions {
  /** Cancels the run, which then fails with the code `cancelled` and leaves no output. */
  signal?: AbortSignal;
  /** Called as files are opened, points read and tiles written. */
  onProgress?: (progress: Progress) => void;
  /** Takes each line that `pipe`, `list` or `xyz-write` prints. Default: `console.log`. */
  onLine?: (line: string) => void;
  /** How many workers to use. It never changes the result. Default: one for each processor, up to 16. */
  workers?: number;
  /** HTTP headers. They are sent only to the origins of the URLs that are given as sources. */
  headers?: Record<string, string> | Iterable<[string, string]>;
  /** Makes the requests, in place of Node's `http` or the global `fetch`. Proxy variables are then ignored. */
  fetch?: typeof fetch;
  /**
   * The only files that a `File`, a `Blob` or bytes may refer to. In a browser they are also the run's folder, so
   * sources, recipes and hooks can name them.
   */
  files?: readonly File[] | FileList;
}

export type RecipeSource = { words: readonly string[] } | { text: string } | { document: object };

export interface Request<A extends Action = Action> {
  action: A;
  source?: Source;
  /** The host's options, among any for the core. */
  options: HostOptions;
  hooks?: HookCall[];
  recipe?: RecipeSource;
  /** Functions that were given to `pipe()`, as hooks for this request alone. */
  functions?: RegisteredHook[];
}

/** A task of the command line, whose job is JSON text already. */
export interface CommandTask {
  action: Action;
  job: string;
  options: HostOptions;
  /** Whether the user agrees to a large download. It is called from wasm, so it must not throw. */
  confirm: (what: string) => boolean;
}

/** The result of each action. Those that only the command line asks for are never opened in JavaScript. */
interface Results {
  run: Summary;
  info: Info;
  index: Indexed;
  readRaster: WindowSummary;
  explain: string;
  catalog: Listing;
  zonalSources: { sources: ZonalSource[]; areas: object[]; warnings: string[] };
  zonalResults: { warnings: string[]; remarks: string[] };
  defaultAsset: string | null;
  checkModules: unknown;
  export: unknown;
  recipeSchema: unknown;
  regions: unknown;
  split: unknown;
  zonal: unknown;
}

export interface Outcome<A extends Action> {
  result: Results[A["type"]];
  /** The files that hooks were asked to write. Downloads are not among them. */
  outputs: Record<string, Output>;
}

const HOST_ONLY = new Set(["signal", "onProgress", "onLine", "workers", "fetch", "files"]);

/** The core's `Job`, as JSON text. Sources that have no path are added to `memoryFiles`. */
export function jobText(request: Request, folder: Folder, memoryFiles: MemoryFiles): string {
  const { hooks = [], recipe } = request;
  const { headers, ...others } = request.options;
  const forCore = Object.entries(others).filter(([name]) => !HOST_ONLY.has(name));
  const options = { ...Object.fromEntries(forCore), headers: headersByName(headers) };
  const inputs = "source" in request ? toInputs(request.source, folder, memoryFiles) : [];
  return JSON.stringify({ inputs, options, hooks, recipe }, (_, value) => forJson(value, folder));
}

const drainedHeaders = new WeakMap<object, object>();

/** An iterator gives its headers only once, so they are kept for later runs of the same stream or zonal job. */
function headersByName(headers: HostOptions["headers"]): unknown {
  if (!(Symbol.iterator in Object(headers))) return headers;
  const pairs = headers as Iterable<[string, string]>;
  const named = drainedHeaders.get(pairs) ?? Object.fromEntries(pairs);
  if ("next" in Object(pairs)) drainedHeaders.set(pairs, named);
  return named;
}

/** Converts values that JSON would drop or make null, so that the core can use them or name the mistake. */
function forJson(value: unknown, folder: Folder): unknown {
  if (typeof value === "function") return "a function";
  if (typeof value === "bigint") return Number(value);
  if (typeof value === "number" && !Number.isFinite(value)) return String(value);
  if (typeof value === "string" && value.startsWith("file:/")) return folder.pathOf(value);
  return ArrayBuffer.isView(value) || value instanceof Set ? [...(value as Iterable<unknown>)] : value;
}

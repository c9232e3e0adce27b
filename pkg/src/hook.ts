import type { ChunkOrigin, HookStage } from "../generated/types.js";
import type { PointChunk } from "./chunks.js";
import { REGISTERED, areWords } from "./definition.js";
import { SwatheError } from "./error.js";
import { checkOptions } from "./options.js";
import type { Column } from "./runtime.js";

/** One file on its way through the hooks, with the fields that the audit shows. */
export interface HookEntry {
  /** Where it comes from. */
  url: string;
  /** Where it is, or will be saved. */
  dst_fn: string;
  metadata?: Record<string, unknown>;
  artifacts?: Record<string, string>;
  [field: string]: unknown;
}

/** What one call of a hook is about. */
export interface HookContext {
  stage: HookStage;
  /** The run's folder for outputs. */
  outdir: string;
}

/** The arguments that were given, as the recipe spelt them. */
export type HookArguments = Record<string, unknown>;

/** Columns of equal length. A column `keep` marks the points that stay. */
export type HookChunk = Partial<ChunkOrigin> &
  Record<"x" | "y" | "z", Column | number[]> &
  Record<string, unknown>;

/** Nothing stands for what the function was given, with any changes, and `null` for none of it. */
type Gives<T> = T | null | undefined | void | Promise<T | null | undefined | void>;

export type StreamFunction = (
  chunk: PointChunk & { keep?: ArrayLike<number | boolean> },
  args: HookArguments,
  context: HookContext,
) => Gives<HookChunk>;

export type EntriesFunction = (
  entries: HookEntry[],
  args: HookArguments,
  context: HookContext,
) => Gives<Partial<HookEntry>[]>;

const NUMBER_TYPES = {
  uint8: "U8",
  int8: "I8",
  uint16: "U16",
  int16: "I16",
  uint32: "U32",
  int32: "I32",
  uint64: "U64",
  int64: "I64",
  float32: "F32",
  float64: "F64",
} as const;

/** What the planner must know of a stream hook. */
export interface StreamColumns {
  /** The columns that it reads beside x, y and z. Fewer are faster. Default: all. */
  columns?: readonly string[];
  /** The columns that it adds, each with its type. A list stands for `float64` columns. */
  adds?: readonly string[] | Record<string, keyof typeof NUMBER_TYPES>;
}

interface Named {
  /** What recipes call it. It may not be that of a built-in hook. */
  name: string;
  description?: string;
  /** The names of its arguments, or each name with a description. */
  argNames?: readonly string[] | Record<string, string>;
  /** Lets a recipe from a URL use it. Set it only if no argument can make it write or run anything. */
  safe?: boolean;
}

export interface StreamHook extends Named, StreamColumns {
  stage: "stream";
  run: StreamFunction;
}

export interface EntriesHook extends Named {
  /** Its default, which `stage=` changes. */
  stage: Exclude<HookStage, "stream"> | "pre" | "post";
  run: EntriesFunction;
}

export type HookDefinition = StreamHook | EntriesHook;

export interface RegisteredHook {
  /** `Declaration` of the core crate. */
  declaration: { name: string } & Record<string, unknown>;
  definition: HookDefinition;
}

const FIELDS = ["name", "stage", "run", "description", "argNames", "columns", "adds", "safe"];
const STAGES = ["manifest", "file", "stream", "collection", "finalize", "pre", "post"];

/** Checks a definition. */
export function describeHook(definition: HookDefinition, origin = REGISTERED): RegisteredHook {
  const {
    name,
    stage,
    run,
    description = "",
    argNames = [],
    columns,
    adds = [],
    safe,
  } = Object(definition) as Omit<StreamHook, "stage"> & { stage: string };
  const need = (isMet: boolean, what: string) => {
    const hook = typeof name === "string" && name ? `the hook \`${name}\`` : "a hook";
    if (!isMet) throw new SwatheError("invalid_argument", `${hook} needs ${what}`);
  };
  need(typeof name === "string" && /^\w[\w-]*$/.test(name), "a `name` of letters, digits, - and _");
  // An instance of a class may keep fields of its own.
  if (Object.getPrototypeOf(definition) === Object.prototype)
    checkOptions(`the hook \`${name}\``, definition, FIELDS);
  need(STAGES.includes(stage), `a \`stage\`: ${STAGES.slice(0, 5).join(", ")}`);
  need(typeof run === "function", "a function `run`");
  need(typeof description === "string", "text as its `description`");
  need(columns === undefined || areWords(columns), "a list of names as its `columns`");
  const [described, added] = [pairs(argNames, ""), pairs(adds, "float64")];
  need(described?.every(([key]) => key !== "stage") === true, "names other than `stage` as its `argNames`");
  const types = Object.keys(NUMBER_TYPES);
  need(
    added?.every(([, type]) => types.includes(type)) === true,
    `\`adds\` of the types ${types.join(", ")}`,
  );
  const typed = added?.map(([column, type]) => [column, NUMBER_TYPES[type as keyof typeof NUMBER_TYPES]]);
  return {
    declaration: {
      name,
      stage,
      description,
      origin,
      arguments: described,
      columns,
      adds: typed,
      safe: safe === true,
    },
    definition,
  };
}

/** From names, or from an object of texts. */
function pairs(given: unknown, fallback: string): [string, string][] | undefined {
  if (areWords(given)) return given.map((name) => [name, fallback]);
  if (typeof given !== "object" || !given || Array.isArray(given)) return undefined;
  const entries = Object.entries(given) as [string, string][];
  return entries.every(([, text]) => typeof text === "string") ? entries : undefined;
}

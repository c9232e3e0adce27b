import type { ChunkOrigin, HookStage } from "../generated/types.js";
import type { PointChunk } from "./chunks.js";
import type { Column } from "./columns.js";
import { SwatheError } from "./error.js";
import { REGISTERED, checkOptions, isListOfNames } from "./options.js";

/** One file on its way through the hooks, with the fields that the audit shows. */
export interface HookEntry {
  /** Where the file comes from. */
  url: string;
  /** Where the file is, or will be saved. */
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

/**
 * The arguments that were given, as the recipe spelt them. Swathe checks their names but not their values, so a hook
 * may state their types: `run: (chunk, { by = 1 }: { by?: number }) => ...`.
 */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type HookArguments<Name extends string = string> = Record<Name, any>;

/** Columns of equal length. A column `keep` marks the points that stay. */
export type HookChunk = Partial<ChunkOrigin> &
  Record<"x" | "y" | "z", Column | number[]> &
  Record<string, unknown>;

/** A typed array stores `true` as 1, so `chunk.z.map((z) => z > 0)` makes a mask for `keep`. */
type MapsToMask<Values> = Values extends Column
  ? Values & { map(test: (value: number, index: number) => number | boolean): Values }
  : Values;

/** The points that a stream hook is given. */
export type HookInput = { [Name in keyof PointChunk]: MapsToMask<PointChunk[Name]> } & {
  keep?: ArrayLike<number | boolean>;
};

/** A hook may return nothing, to pass on its input with any changes, or `null` to drop all of it. */
type Returns<T> = T | null | undefined | void | Promise<T | null | undefined | void>;

export type StreamFunction<ArgName extends string = string> = (
  chunk: HookInput,
  args: HookArguments<ArgName>,
  context: HookContext,
) => Returns<HookChunk>;

export type EntriesFunction<ArgName extends string = string> = (
  entries: HookEntry[],
  args: HookArguments<ArgName>,
  context: HookContext,
) => Returns<Partial<HookEntry>[]>;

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

interface HookBasics<ArgName extends string> {
  /** What recipes call it. It may not be that of a built-in hook. */
  name: string;
  description?: string;
  /** The names of its arguments, or each name with a description. */
  argNames?: readonly ArgName[] | Record<ArgName, string>;
  /** Lets a recipe from a URL use it. Set it only if no argument can make it write or run anything. */
  safe?: boolean;
}

export interface StreamHook<ArgName extends string = string> extends HookBasics<ArgName>, StreamColumns {
  stage: "stream";
  run: StreamFunction<NoInfer<ArgName>>;
}

export interface EntriesHook<ArgName extends string = string> extends HookBasics<ArgName> {
  /** The default stage, which the argument `stage=` changes. */
  stage: Exclude<HookStage, "stream"> | "pre" | "post";
  run: EntriesFunction<NoInfer<ArgName>>;
}

export type HookDefinition<ArgName extends string = string> = StreamHook<ArgName> | EntriesHook<ArgName>;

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
  need(columns === undefined || isListOfNames(columns), "a list of names as its `columns`");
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

/** The entries of an object of strings, or a list of names each paired with `fallback`. */
function pairs(given: unknown, fallback: string): [string, string][] | undefined {
  if (isListOfNames(given)) return given.map((name) => [name, fallback]);
  if (typeof given !== "object" || !given || Array.isArray(given)) return undefined;
  const entries = Object.entries(given) as [string, string][];
  return entries.every(([, text]) => typeof text === "string") ? entries : undefined;
}

import type { HookArgs, Summary } from "../generated/types.js";
import { type ArrowTable, tableOfChunks } from "./arrow.js";
import type { ChunkBase, GridChunk, SumsChunk } from "./chunks.js";
import type { Engine } from "./engine.js";
import { SwatheError } from "./error.js";
import { type StreamColumns, type StreamFunction, describeHook } from "./hook.js";
import { checkOptions } from "./options.js";
import type { Outcome, Request } from "./request.js";
import type { Output } from "./runtime.js";

/** What a finished run leaves. */
export interface RunResult<Contents = Output> {
  /** Each file written, keyed by the name it was given: in Node its absolute path, in a browser a `File`. */
  outputs: Record<string, Contents>;
  summary: Summary;
}

type Yields<Name, Chunk> = Name extends "grid"
  ? GridChunk
  : Name extends "points2pixels" | "point2pixel" | "points_to_pixel" | "multi_stack" | "multi-stack"
    ? SumsChunk
    : Chunk;

type RunOutcome = Outcome<{ type: "run"; stream: boolean }>;
type StreamRequest = Omit<Request, "action"> & Required<Pick<Request, "hooks">>;

const RUN = { type: "run", stream: false } as const;

export function toRunResult({ result, outputs }: RunOutcome): RunResult {
  return { outputs, summary: result };
}

/** A source and its hooks. Nothing happens until it is iterated or run, and each of those starts afresh. */
export class Stream<Chunk> implements AsyncIterable<Chunk> {
  readonly #engine: Engine;
  readonly #request: StreamRequest;
  /** The outputs and summary of the last run or iteration that reached its end. */
  outputs: RunResult["outputs"] | undefined;
  summary: Summary | undefined;

  /** @internal */
  constructor(engine: Engine, request: StreamRequest) {
    this.#engine = engine;
    this.#request = request;
  }

  /** Appends a hook, by name or as a string such as `grid:inc=1,output=dem.tif`. Returns this same stream. */
  pipe<Name extends keyof HookArgs>(hook: Name, args?: HookArgs[Name]): Stream<Yields<Name, Chunk>>;
  pipe<Name extends keyof HookArgs>(
    hook: `${Name}:${string}`,
    args?: Partial<HookArgs[Name]>,
  ): Stream<Yields<Name, Chunk>>;
  /** Appends a preset or a hook of your own. A preset's arguments go under the names of its hooks. */
  pipe<Name extends string>(hook: Name extends keyof HookArgs ? never : Name, args?: object): Stream<Chunk>;
  /** Appends a function that changes, filters or adds to each chunk of points, in input order. */
  pipe(hook: StreamFunction, columns?: StreamColumns): Stream<Chunk & Record<string, unknown>>;
  pipe(hook: unknown, args: unknown = null): Stream<unknown> {
    if (typeof hook === "function") {
      checkOptions("pipe() with a function", args ?? undefined, ["columns", "adds"]);
      const functions = (this.#request.functions ??= []);
      const name = `function-${functions.length + 1}`;
      functions.push(
        describeHook({ ...(args as StreamColumns), name, stage: "stream", run: hook as StreamFunction }),
      );
      return this.pipe(name);
    }
    if (typeof hook !== "string") throw new SwatheError("invalid_argument", "a hook is a name or a function");
    this.#request.hooks.push({ name: hook, args });
    return this;
  }

  /** Does the work without streaming any chunk. Its other options are those that `read` was given. */
  run(): Promise<RunResult>;
  /** Gives the outputs' contents, and leaves no file. */
  run(options: { as: "bytes" }): Promise<RunResult<Uint8Array>>;
  run(options: { as: "stream" }): Promise<RunResult<ReadableStream<Uint8Array>>>;
  async run(options?: { as?: unknown }): Promise<RunResult<unknown>> {
    checkOptions("a stream's run(), whose options go to read()", options, options?.as ? ["as"] : []);
    if (options?.as) return this.#runAs(options.as);
    return this.#record(await this.#engine.complete({ ...this.#request, action: RUN }));
  }

  /** All that the stream yields, as a `Table` of the optional package `apache-arrow`. */
  async toArrow<Table = ArrowTable>(): Promise<Table> {
    return (await tableOfChunks(this as AsyncIterable<ChunkBase>)) as Table;
  }

  async #runAs(form: unknown): Promise<RunResult<unknown>> {
    if (form !== "bytes" && form !== "stream")
      throw new SwatheError("invalid_argument", "`as` is `bytes` or `stream`");
    if ((this.#request.options as { outdir?: unknown }).outdir !== undefined)
      throw new SwatheError("invalid_argument", "`as` leaves no file, so the run takes no `outdir`");
    const folder = await this.#engine.privateFolder();
    try {
      const options = { ...this.#request.options, outdir: folder.outdir };
      const { result, outputs } = await this.#engine.complete({ ...this.#request, options, action: RUN });
      const contents = Object.entries(outputs).map(
        async ([name, output]) => [name, await folder[form](output)] as const,
      );
      const summary = { ...result, outputs: Object.keys(outputs), outdir: undefined };
      return { outputs: Object.fromEntries(await Promise.all(contents)), summary };
    } finally {
      await folder.remove();
    }
  }

  /** Yields what leaves the last hook, in input order. Breaking out cancels the run and writes nothing. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Chunk, void, void> {
    const chunks = this.#engine.execute({ ...this.#request, action: { type: "run", stream: true } });
    this.#record(yield* chunks as AsyncGenerator<Chunk, RunOutcome, void>);
  }

  #record(outcome: RunOutcome): RunResult {
    const result = toRunResult(outcome);
    [this.outputs, this.summary] = [result.outputs, result.summary];
    return result;
  }
}

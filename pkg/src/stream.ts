import type { HookArgs, Summary } from "../generated/types.js";
import type { GridChunk, SumsChunk } from "./chunks.js";
import type { Engine } from "./engine.js";
import { SwatheError } from "./error.js";
import { type StreamColumns, type StreamFunction, describeHook } from "./hook.js";
import { checkOptions } from "./options.js";
import type { Outcome, Request } from "./request.js";
import type { Output } from "./runtime.js";

/** What a finished run leaves. */
export interface RunResult {
  /** Each file written, keyed by the name it was given: in Node its absolute path, in a browser a `File`. */
  outputs: Record<string, Output>;
  summary: Summary;
}

type Yields<Name, Chunk> = Name extends "grid"
  ? GridChunk
  : Name extends "points2pixels" | "point2pixel" | "points_to_pixel" | "multi_stack" | "multi-stack"
    ? SumsChunk
    : Chunk;

type RunOutcome = Outcome<{ type: "run"; stream: boolean }>;
type StreamRequest = Omit<Request, "action"> & Required<Pick<Request, "hooks">>;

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

  /** Does the work without streaming any chunk. Its options are those that `read` was given. */
  async run(options?: never): Promise<RunResult> {
    checkOptions("a stream's run(), whose options go to read()", options, []);
    return this.#record(
      await this.#engine.complete({ ...this.#request, action: { type: "run", stream: false } }),
    );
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

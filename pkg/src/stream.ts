import type { HookArgs, Summary } from "../generated/types.js";
import type { GridChunk, SumsChunk } from "./chunks.js";
import type { Engine, Outcome, Request } from "./engine.js";
import { SwatheError } from "./error.js";

/** What a finished run leaves. */
export interface RunResult {
  /** The absolute path of each file written, keyed by the name it was given. */
  outputs: Record<string, string>;
  summary: Summary;
}

type Yields<Name> = Name extends "grid" ? GridChunk : SumsChunk;

/** A source and its hooks. Nothing happens until it is iterated or run, and each of those starts afresh. */
export class Stream<Chunk> implements AsyncIterable<Chunk> {
  readonly #engine: Engine;
  readonly #request: Omit<Request, "action">;
  /** Those of the last run or iteration that reached its end. */
  outputs: RunResult["outputs"] | undefined;
  summary: Summary | undefined;

  /** @internal */
  constructor(engine: Engine, request: Omit<Request, "action">) {
    this.#engine = engine;
    this.#request = request;
  }

  /** Appends a hook, by name or as a string such as `grid:inc=1,output=dem.tif`. Returns this same stream. */
  pipe<Name extends keyof HookArgs>(hook: Name, args?: HookArgs[Name]): Stream<Yields<Name>>;
  pipe<Name extends keyof HookArgs>(
    hook: `${Name}:${string}`,
    args?: Partial<HookArgs[Name]>,
  ): Stream<Yields<Name>>;
  pipe(hook: unknown, args: unknown = null): Stream<unknown> {
    if (typeof hook !== "string") throw new SwatheError("invalid_argument", "a hook is given by its name");
    this.#request.hooks.push({ name: hook, args });
    return this;
  }

  /** Does the work without streaming any chunk. */
  async run(): Promise<RunResult> {
    return this.#record(await this.#engine.complete({ ...this.#request, action: "run" }));
  }

  /** Yields what leaves the last hook, in input order. Breaking out cancels the run and writes nothing. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Chunk, void, void> {
    const chunks = this.#engine.execute({ ...this.#request, action: "stream" });
    this.#record(yield* chunks as AsyncGenerator<Chunk, Outcome, void>);
  }

  #record({ result, outputs }: Outcome): RunResult {
    this.outputs = outputs;
    this.summary = result as Summary;
    return { outputs, summary: this.summary };
  }
}

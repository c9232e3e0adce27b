/// <reference lib="esnext.disposable" preserve="true" />
import { type ArrowTable, loadArrow } from "./arrow.js";
import {
  BatchFailure,
  type BatchOptions,
  BatchRun,
  type Compute,
  type Inputs,
  type Policy,
  type Settled,
} from "./batch-run.js";
import { checkOptions } from "./options.js";

const RUN_OPTIONS = ["maxWorkers", "errors", "signal"];

type Row = Record<string, unknown>;

/** How a batch's inputs show in its table. */
export interface BatchTableOptions<Item> {
  /** Gives the column `label`. */
  label?: (item: Item, position: number) => unknown;
  /** Gives more columns for an input that failed. */
  errorContext?: (item: Item, position: number) => Row;
}

/** Every input's result, in input order. Nothing is computed again. */
export class Batch<Item, Result> implements Iterable<Result> {
  readonly #inputs: Item[];
  readonly #results: Result[];
  readonly #table: BatchTableOptions<Item>;
  readonly #toCsv: (records: string) => string;

  /** @internal */
  constructor(
    inputs: Item[],
    results: Result[],
    table: BatchTableOptions<Item>,
    toCsv: (records: string) => string,
  ) {
    [this.#inputs, this.#results, this.#table, this.#toCsv] = [inputs, results, table, toCsv];
  }

  get length(): number {
    return this.#results.length;
  }

  /** A copy of the inputs, aligned with the results. */
  get inputs(): Item[] {
    return [...this.#inputs];
  }

  /** A copy of the results. */
  results(): Result[] {
    return [...this.#results];
  }

  /** A negative position counts from the end. */
  at(position: number): Result | undefined {
    return this.#results.at(position);
  }

  slice(start?: number, end?: number): Result[] {
    return this.#results.slice(start, end);
  }

  [Symbol.iterator](): Iterator<Result> {
    return this.#results.values();
  }

  /**
   * A row for each input. A result gives its `toRecord()`, else its fields, else the column `value`; a failure gives
   * the column `error`. Every row has every column, in the order that they were first met, with null for a gap.
   */
  toRecords(): Row[] {
    const { label, errorContext } = this.#table;
    const rows = this.#results.map((result, position): Row => {
      const item = this.#inputs[position] as Item;
      const fields =
        result instanceof BatchFailure
          ? { ...errorContext?.(item, position), error: result }
          : fieldsOf(result);
      return { ...(label && { label: label(item, position) }), ...fields };
    });
    const gaps = Object.fromEntries(rows.flatMap(Object.keys).map((column) => [column, null]));
    return rows.map((row) => ({ ...gaps, ...row }));
  }

  /** The records as CSV. Text that looks like a formula stays text in a spreadsheet, and numbers stay numbers. */
  toCSV(options?: never): string {
    checkOptions("toCSV()", options, []);
    const plain = (_: string, value: unknown) => {
      if (typeof value === "bigint")
        return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
      return typeof value === "string" ? value.toWellFormed() : (value ?? null);
    };
    return this.#toCsv(JSON.stringify(this.toRecords(), plain));
  }

  /** A `Table` of the optional package `apache-arrow`. Failures and nested values become text. */
  async toArrow<Table = ArrowTable>(): Promise<Table> {
    const arrow = await loadArrow();
    const rows = this.toRecords();
    const column = (name: string) => {
      const values = rows.map((row) => row[name] ?? null);
      const [kind, ...others] = new Set(
        values.filter((value) => value !== null).map((value) => typeof value),
      );
      if (others.length === 0 && kind !== "object" && kind !== "string") return arrow.vectorFromArray(values);
      const text = (value: unknown) =>
        typeof value === "string" || typeof value === "bigint" || value instanceof BatchFailure
          ? value.toString()
          : JSON.stringify(value);
      return arrow.vectorFromArray(
        values.map((value) => (value === null ? null : text(value))),
        new arrow.Utf8(),
      );
    };
    return new arrow.Table(
      Object.fromEntries(Object.keys(rows[0] ?? {}).map((name) => [name, column(name)])),
    ) as Table;
  }
}

function fieldsOf(result: unknown): Row {
  const object = Object(result) as { toRecord?: () => Row };
  if (typeof object.toRecord === "function") return object.toRecord();
  return result === object && Object.prototype.toString.call(result) === "[object Object]"
    ? object
    : { value: result };
}

/**
 * Computes every input, with at most `maxWorkers` at once. Under `raise` all of them still run, and the first failure
 * in input order is then thrown.
 */
export async function batch<Item, Value, P extends Policy = "raise">(
  inputs: Inputs<Item>,
  compute: Compute<Item, Value>,
  options: BatchOptions<P> & BatchTableOptions<Item> = {},
): Promise<Batch<Item, Settled<Item, Value, P>>> {
  checkOptions("batch()", options, [...RUN_OPTIONS, "label", "errorContext"]);
  const run = new BatchRun(inputs, compute, options);
  await run.results(true).next();
  const slots = run.slots.filter((slot) => slot !== undefined);
  const results = slots.map((slot) => slot.result as Settled<Item, Value, P>);
  return new Batch(
    slots.map((slot) => slot.item),
    results,
    { ...options },
    (records) => run.exports?.recordsToCsv(records) ?? "",
  );
}

/** Results in input order, computed only `maxWorkers` ahead of the loop. It runs once, and keeps nothing. */
export class BatchStream<Item, Value, P extends Policy = "raise"> implements AsyncIterable<
  Settled<Item, Value, P>
> {
  readonly #run: BatchRun<Item, Value>;
  readonly #results: AsyncGenerator<Settled<Item, Value, P>, void, void>;

  constructor(inputs: Inputs<Item>, compute: Compute<Item, Value>, options: BatchOptions<P> = {}) {
    checkOptions("a BatchStream", options, RUN_OPTIONS);
    this.#run = new BatchRun(inputs, compute, options);
    this.#results = this.#run.results(false) as AsyncGenerator<Settled<Item, Value, P>, void, void>;
  }

  [Symbol.asyncIterator](): AsyncGenerator<Settled<Item, Value, P>, void, void> {
    return this.#results;
  }

  next(): Promise<IteratorResult<Settled<Item, Value, P>, void>> {
    return this.#results.next();
  }

  /** Pulls no more input, and waits for the work in flight. Leaving a loop over the stream does the same. */
  async close(): Promise<void> {
    this.#run.stop();
    await this.#results.return();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

import { ABOUT_THE_CHUNK, toChunk } from "./chunks.js";
import { packColumns } from "./definition.js";
import type {
  EntriesHook,
  HookArguments,
  HookContext,
  HookDefinition,
  HookEntry,
  StreamFunction,
  StreamHook,
} from "./hook.js";
import type { RawChunk } from "./runtime.js";

/** `HookContext` of the core crate. */
interface Call extends HookContext {
  args: HookArguments;
  source: string;
  epsg: number | null;
}

/** One call of a user's hook, for `crates/wasm/src/hook.rs`. Entries cross as JSON text. */
export async function callHook(
  hook: HookDefinition,
  call: string,
  input: string | RawChunk,
): Promise<unknown> {
  // A user's code must not run while wasm is on the stack.
  await Promise.resolve();
  const { args, source, epsg, ...context } = JSON.parse(call) as Call;
  if (typeof input === "string") {
    const entries = JSON.parse(input) as HookEntry[];
    const given = await (hook as EntriesHook).run(entries, args, context);
    const left: unknown = given === undefined ? entries : (given ?? []);
    if (!Array.isArray(left) || !left.every(isRecord))
      throw new TypeError("it should give a list of entries");
    return JSON.stringify(left);
  }
  const chunk = toChunk(input, { source, epsg });
  const given = await (hook as StreamHook).run(chunk as Parameters<StreamFunction>[0], args, context);
  const left: unknown = given === undefined ? chunk : given;
  if (left !== null && !(isRecord(left) && "x" in left)) {
    throw new TypeError(
      "it should give a chunk with `x`, `y` and `z`, `null` or nothing; to filter, set `chunk.keep`",
    );
  }
  const isColumn = ([name, values]: [string, unknown]) =>
    !ABOUT_THE_CHUNK.includes(name) || ArrayBuffer.isView(values);
  const renamed = input[1].map(([name]) => name).filter((name) => ABOUT_THE_CHUNK.includes(name));
  const asStored = ([key, values]: [string, unknown]): [string, unknown] => [
    renamed.find((name) => `${name}_` === key) ?? key,
    values,
  ];
  const { described, bytes } = packColumns(
    Object.entries(left ?? {})
      .filter(isColumn)
      .map(asStored),
  );
  return [JSON.stringify(described), ...bytes];
}

function isRecord(value: unknown): value is object {
  return Object.prototype.toString.call(value) === "[object Object]";
}

// Calls of users' hooks, for `crates/wasm/src/hook.rs`.
import { CHUNK_FIELDS, toChunk } from "./chunks.js";
import { type PackedColumn, type RawChunk, packColumn } from "./columns.js";
import type {
  EntriesHook,
  HookArguments,
  HookContext,
  HookEntry,
  StreamFunction,
  StreamHook,
} from "./hook.js";

/** `HookContext` of the core crate. */
export interface HookInvocation extends HookContext {
  args: HookArguments;
  source: string;
  epsg: number | null;
}

/** Returns the entries that the hook leaves. They may hold any of the user's values, so they go back as JSON text. */
export async function callEntriesHook(
  hook: EntriesHook,
  { args, stage, outdir }: HookInvocation,
  entries: HookEntry[],
): Promise<string> {
  const returned = await hook.run(entries, args, { stage, outdir });
  const output: unknown = returned === undefined ? entries : (returned ?? []);
  if (!Array.isArray(output) || !output.every(isRecord))
    throw new TypeError("it should give a list of entries");
  return JSON.stringify(output);
}

/** Returns the columns of the chunk that the hook leaves. */
export async function callStreamHook(
  hook: StreamHook,
  { args, stage, outdir, source, epsg }: HookInvocation,
  input: RawChunk,
): Promise<PackedColumn[]> {
  const chunk = toChunk(input, { source, epsg });
  const returned = await hook.run(chunk as Parameters<StreamFunction>[0], args, { stage, outdir });
  const output: unknown = returned === undefined ? chunk : returned;
  if (output !== null && !(isRecord(output) && "x" in output)) {
    throw new TypeError(
      "it should give a chunk with `x`, `y` and `z`, `null` or nothing; to filter, set `chunk.keep`",
    );
  }
  const renamed = input[1].map(([name]) => name).filter((name) => CHUNK_FIELDS.includes(name));
  return Object.entries<unknown>(output ?? {})
    .filter(([key, values]) => !CHUNK_FIELDS.includes(key) || ArrayBuffer.isView(values))
    .map(([key, values]) => packColumn(renamed.find((name) => `${name}_` === key) ?? key, values));
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

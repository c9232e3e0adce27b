import type { ErrorCode, Remedy } from "../generated/types.js";

/** `Error` of the core crate. */
export interface CoreError {
  code: ErrorCode;
  message: string;
  file?: string | null;
  remedies?: readonly Remedy[];
}

/** What wasm throws for an error of the core's. `advice` is its message followed by its remedies. */
export interface CoreFailure {
  error: CoreError;
  advice: string;
}

export function isCoreFailure(thrown: unknown): thrown is CoreFailure {
  return "advice" in Object(thrown);
}

interface Details extends Pick<CoreError, "file" | "remedies"> {
  reason?: string;
  cause?: unknown;
}

/** Any failure in Swathe. Its `code` is stable; its message is for people. */
export class SwatheError extends Error {
  override name = "SwatheError";
  readonly code: ErrorCode;
  /** The input or output concerned. */
  readonly file: string | undefined;
  /** What went wrong, without the file's name or the remedies. */
  readonly reason: string;
  /** Settings, any one of which would avoid the error. */
  readonly remedies: readonly Remedy[];

  constructor(code: ErrorCode, message: string, options: Details = {}) {
    super(options.file ? `${options.file}: ${message}` : message, options);
    this.code = code;
    this.file = options.file ?? undefined;
    this.reason = options.reason ?? message;
    this.remedies = options.remedies ?? [];
  }
}

/** The error of a cancelled run. It is named `AbortError`, which code written for `fetch` looks for. */
export function abortError(signal: AbortSignal): SwatheError {
  const error = new SwatheError("cancelled", "the run was aborted", { cause: signal.reason });
  error.name = "AbortError";
  return error;
}

export function messageOf(cause: unknown): string {
  return cause instanceof Error ? cause.message : String(cause);
}

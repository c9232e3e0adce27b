import type { ErrorCode, Remedy } from "../generated/types.js";

/** `Error` of the core crate. */
export interface CoreError {
  code: ErrorCode;
  message: string;
  file?: string | null;
  remedies?: readonly Remedy[];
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
  /** Settings, any one of which gets past it. */
  readonly remedies: readonly Remedy[];

  constructor(code: ErrorCode, message: string, options: Details = {}) {
    super(options.file ? `${options.file}: ${message}` : message, options);
    this.code = code;
    this.file = options.file ?? undefined;
    this.reason = options.reason ?? message;
    this.remedies = options.remedies ?? [];
  }
}

/** It bears the name that code written for `fetch` looks for. */
export function abortError(signal: AbortSignal): SwatheError {
  const error = new SwatheError("cancelled", "the run was aborted", { cause: signal.reason });
  error.name = "AbortError";
  return error;
}

import type { ErrorCode } from "../generated/types.js";

/** Any failure in Swathe. Its `code` is stable; its message is for people. */
export class SwatheError extends Error {
  override name = "SwatheError";
  readonly code: ErrorCode;
  /** The input or output concerned. */
  readonly file: string | undefined;

  constructor(code: ErrorCode, message: string, options: { file?: string | null; cause?: unknown } = {}) {
    super(options.file ? `${options.file}: ${message}` : message, options);
    this.code = code;
    this.file = options.file ?? undefined;
  }
}

/** It bears the name that code written for `fetch` looks for. */
export function abortError(signal: AbortSignal): SwatheError {
  const error = new SwatheError("cancelled", "the run was aborted", { cause: signal.reason });
  error.name = "AbortError";
  return error;
}

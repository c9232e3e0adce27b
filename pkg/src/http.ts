import { SwatheError } from "./error.js";
import type { Reply, Send } from "./runtime.js";

interface Asked {
  url: string;
  headers: [string, string][];
  body: string | null;
  proxy: string | null;
}

/** One request. Redirects, retries and checks are the core's. */
export class Exchange {
  readonly #abort = new AbortController();
  readonly #response: Promise<Reply>;
  readonly #onEnd: () => void;
  #body: ReadableStreamDefaultReader<Uint8Array> | undefined;
  #isRead = false;

  constructor(request: string, send: Send, onEnd: () => void) {
    const { url, headers, body, proxy } = JSON.parse(request) as Asked;
    const options = {
      method: body === null ? "GET" : "POST",
      headers: Object.fromEntries(headers),
      body,
      signal: this.#abort.signal,
    };
    this.#onEnd = onEnd;
    // A user's `fetch` must not run while wasm is on the stack.
    this.#response = Promise.resolve()
      .then(() => send(url, options, proxy))
      .catch(failed(`cannot reach the server${proxy ? " through the proxy" : ""}`));
  }

  async head(): Promise<string> {
    const response = await this.#response;
    this.#body = response.body?.getReader();
    return JSON.stringify([response.status, [...response.headers]]);
  }

  async next(): Promise<Uint8Array | undefined> {
    const block = await this.#body?.read().catch(failed("cannot read the reply"));
    this.#isRead = block?.value === undefined;
    return block?.value;
  }

  /** Aborting a reply that is complete would close a connection that can serve again. */
  end(): void {
    if (!this.#isRead) queueMicrotask(() => this.#abort.abort());
    this.#onEnd();
  }
}

/** An error's own message may repeat the URL, with its credentials, so only what precedes any URL is kept. */
function failed(doing: string): (error: unknown) => never {
  return (error) => {
    if (error instanceof SwatheError) throw error;
    const cause = (error as Error | undefined)?.cause ?? error;
    const { code = "", message = String(cause) } = Object(cause) as { code?: unknown; message?: unknown };
    const kind = /CERT|SSL|TLS|SIGNATURE/.test(String(code)) ? "denied" : "io";
    throw new SwatheError(kind, `${doing}: ${String(message).split(/\s*\S+:\/\//)[0] || String(code)}`);
  };
}

// Requests by Node's `http`, unless the program has a `fetch` of its own. Node's `fetch` ignores proxies, and takes a
// compressed reply that breaks off for a whole one.
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { type Duplex, pipeline, type Readable } from "node:stream";

import { SwatheError } from "../../pkg/src/error.js";
import type { FetchInit, Network, Reply } from "../../pkg/src/runtime.js";
import { changeToFetch } from "./global-fetch.js";

const HEADERS = { "user-agent": "swathe (Node.js)", "accept-encoding": "identity" };
const ANSWER_SECONDS = 120;

export function connect(usersFetch: typeof fetch | undefined): Network {
  const change = usersFetch ? "none" : changeToFetch();
  const send: Network["fetch"] = (url, init, proxy) => {
    const options = { ...init, headers: { ...HEADERS, ...init.headers } };
    // A wrapper of the global `fetch`, such as a tracer, would go round the proxy that the variables name.
    const chosen = usersFetch ?? (change === "none" || proxy ? undefined : globalThis.fetch);
    return chosen ? viaFetch(chosen, url, options) : viaHttp(url, options, proxy);
  };
  return { fetch: send, choosesProxy: usersFetch !== undefined || change === "proxy" };
}

async function viaFetch(send: typeof fetch, url: string, options: FetchInit): Promise<Reply> {
  const response = await send(url, { ...options, redirect: "manual" });
  const { ok, headers } = response;
  const hasEnd = headers.has("content-length") || headers.has("transfer-encoding");
  if (!ok || hasEnd || !/gzip|deflate|br|zstd/i.test(headers.get("content-encoding") ?? "")) return response;
  throw new SwatheError(
    "unsupported",
    "the reply is compressed and has no length, so `fetch` cannot tell whether it is whole",
  );
}

const viaHttp: Network["fetch"] = async (url, { body, ...options }, proxy) => {
  // Runs on local files need not load TLS.
  const { open } = await import("./proxy.js");
  const request = open(new URL(url), options, proxy ? new URL(proxy) : undefined);
  const late = new Error(`it did not answer within ${ANSWER_SECONDS} s`);
  const timer = setTimeout(() => request.destroy(late), ANSWER_SECONDS * 1e3);
  try {
    // A failure after the head has come is reported by the body.
    request.on("error", () => {}).end(body ?? undefined);
    const [reply] = (await once(request, "response")) as [IncomingMessage];
    // Only `set-cookie` comes as a list, since its values cannot be joined.
    const headers = Object.entries(reply.headers).flatMap(([name, values]) =>
      [values ?? []].flat().map((value): [string, string] => [name, value]),
    );
    return { status: reply.statusCode ?? 0, headers, body: streamOf(reply) };
  } catch (cause) {
    // A server may close a connection that it had offered to keep, as MinIO does after a refusal.
    const wasStale = request.reusedSocket && (cause as { code?: unknown }).code === "ECONNRESET";
    if (wasStale) return viaHttp(url, { body, ...options }, proxy);
    throw cause;
  } finally {
    clearTimeout(timer);
  }
};

/** Nothing is decoded until it is read, since the body of a redirect may be in any encoding. */
function streamOf(reply: IncomingMessage): ReadableStream<Uint8Array> {
  let blocks: AsyncIterator<Uint8Array, undefined> | undefined;
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>) => {
    blocks ??= (await decoded(reply))[Symbol.asyncIterator]();
    const { value } = await blocks.next();
    if (value) controller.enqueue(value);
    else controller.close();
  };
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

async function decoded(reply: IncomingMessage): Promise<Readable> {
  const coding = reply.headers["content-encoding"]?.toLowerCase() ?? "";
  if (/,|^zstd$|^compress$/.test(coding))
    throw new SwatheError(
      "unsupported",
      `the server sent it in the encoding \`${coding}\`, which was not asked for`,
    );
  // Buckets repeat whatever the uploader wrote in this header, such as a character set.
  if (!["gzip", "x-gzip", "deflate", "br"].includes(coding)) return reply;
  const zlib = await import("node:zlib");
  const decoder: Duplex = coding === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip();
  return pipeline(reply, decoder, () => {});
}

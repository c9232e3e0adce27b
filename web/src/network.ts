// What a browser hides from a page's requests: why one failed, where it was redirected, and most headers.
import { SwatheError } from "../../pkg/src/error.js";
import type { Send } from "../../pkg/src/runtime.js";

/** The browser itself keeps `authorization` from another origin. It would pass any other header on. */
const SAFE_TO_REDIRECT = ["range", "if-range", "accept", "accept-encoding", "authorization"];

export function connect(send: typeof fetch = globalThis.fetch): Send {
  const lengths = new Map<string, Promise<string | null>>();

  async function request(url: string, options: Parameters<Send>[1]): Promise<Response> {
    const follows = Object.keys(options.headers).every((name) =>
      SAFE_TO_REDIRECT.includes(name.toLowerCase()),
    );
    // Chromium's cache lets only one request for a URL through at a time.
    const cache = "range" in options.headers ? "no-store" : "default";
    let response: Response;
    try {
      response = await send(url, { ...options, cache, redirect: follows ? "follow" : "manual" });
    } catch (error) {
      throw (error instanceof TypeError && (await refusal(new URL(url), options, send))) || error;
    }
    if (response.type !== "opaqueredirect") return response;
    throw new SwatheError(
      "denied",
      "the server redirects, and a browser would send the request's headers wherever that leads; give the final address",
    );
  }

  /**
   * From the start of a request for all of it, since signed URLs and many servers refuse HEAD. It asks for a range,
   * or the browser would accept a compressed reply, and hide that its length is not the file's.
   */
  async function lengthOf(url: string, options: Parameters<Send>[1]): Promise<string | null> {
    const ask = async (range: string) => {
      const reply = await request(url, {
        ...options,
        headers: { ...options.headers, range },
      });
      void reply.body?.cancel();
      return reply.ok ? reply.headers.get("content-length") : null;
    };
    const length = await ask("bytes=0-");
    // Some servers cut a long range short. Of the last byte and the next, only one exists.
    return length && (await ask(`bytes=${Number(length) - 1}-${length}`)) === "1" ? length : null;
  }

  return async (url, options) => {
    const response = await request(url, options);
    const { status, body, headers } = response;
    // It may be the length before the browser unpacked the body. The browser itself notices one that is cut short.
    if (response.type === "cors" && !options.headers.range)
      return { status, body, headers: [...headers].filter(([name]) => name !== "content-length") };
    const first = /^bytes=(\d+)-/.exec(options.headers.range ?? "")?.[1];
    const sent = headers.get("content-length");
    if (status !== 206 || headers.has("content-range") || !first || !sent) return response;

    // Few servers expose this header to other origins. Without it the core would fetch the whole file.
    if (!lengths.has(url)) lengths.set(url, lengthOf(url, options));
    const length = await lengths.get(url)?.catch((error: unknown) => {
      lengths.delete(url);
      throw error;
    });
    const range = `bytes ${first}-${Number(first) + Number(sent) - 1}/${length}`;
    return length ? { status, body, headers: [...headers, ["content-range", range]] } : response;
  };
}

/** Why the browser refused a request, if it did. Otherwise the network failed, and the core tries again. */
async function refusal(url: URL, { signal, headers }: Parameters<Send>[1], send: typeof fetch) {
  if (url.origin === origin) return undefined;
  // A request whose reply cannot be read needs no consent, so it shows whether the server is there.
  const probe = send(url.origin + url.pathname, {
    method: "HEAD",
    mode: "no-cors",
    credentials: "omit",
    signal,
  });
  if (await probe.then(Boolean, () => false)) {
    const names = Object.keys(headers).join(", ");
    return new SwatheError(
      "denied",
      `the server does not let pages of ${origin} read this file (CORS). It has to send ` +
        `Access-Control-Allow-Origin${names && `, and allow the request headers: ${names}`}. ` +
        "Or download the file, and open your copy",
    );
  }
  const isMixed = url.protocol === "http:" && origin.startsWith("https:");
  return isMixed && new SwatheError("denied", "a page on https may not read from http; use an https address");
}

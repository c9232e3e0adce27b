// Connects a request to its server, directly or through the proxy that the core chose.
import type { ClientRequest, IncomingMessage } from "node:http";
import type { RequestOptions } from "node:https";
import type { Duplex } from "node:stream";
import { urlToHttpOptions } from "node:url";

// The bundler would hoist plain imports to the package's start, where these take 10 ms of every run.
const { default: http } = await import("node:http");
const { default: https } = await import("node:https");
const { default: tls } = await import("node:tls");

/** The agent for each proxy, by the proxy's URL. */
const tunnelAgents = new Map<string, TunnelAgent>();

export function open(url: URL, options: RequestOptions, proxy: URL | undefined): ClientRequest {
  if (!proxy) return protocolOf(url).request(url, options);
  if (url.protocol === "http:") return askProxy(proxy, url.host, { ...options, path: url.href });
  if (!tunnelAgents.has(proxy.href)) tunnelAgents.set(proxy.href, new TunnelAgent(proxy));
  // An agent is not told of a request's signal, and a proxy that never answers must not outlast the run.
  const tunnelled: Tunnelled = { ...options, agent: tunnelAgents.get(proxy.href), abandoned: options.signal };
  return https.request(url, tunnelled);
}

interface Tunnelled extends RequestOptions {
  abandoned?: AbortSignal;
}

function protocolOf(url: URL) {
  return url.protocol === "https:" ? https : http;
}

function askProxy(proxy: URL, host: string, options: RequestOptions): ClientRequest {
  const { auth, hostname, port } = urlToHttpOptions(proxy);
  const login = auth && { "proxy-authorization": `Basic ${Buffer.from(auth).toString("base64")}` };
  const headers = { ...options.headers, host, ...login };
  // Left to itself, Node would check the proxy's certificate against the `host` header. An address is no server name.
  const servername = /^[\d.]+$|:/.test(hostname ?? "") ? "" : (hostname ?? "");
  return protocolOf(proxy).request({ ...options, hostname, port, servername, headers });
}

/** Makes TLS connections inside a proxy's `CONNECT` tunnels, and keeps them for further requests. */
class TunnelAgent extends https.Agent {
  readonly #proxy: URL;

  constructor(proxy: URL) {
    super({ keepAlive: true, timeout: 5000 });
    this.#proxy = proxy;
  }

  override createConnection(
    options: Tunnelled,
    done?: (error: Error | null, socket: Duplex) => void,
  ): undefined {
    const { host, port, servername, abandoned: signal } = options;
    const path = `${host?.includes(":") ? `[${host}]` : host}:${port}`;
    const fail = done as (error: Error) => void;
    const onTunnel = ({ statusCode }: IncomingMessage, socket: Duplex) => {
      if (statusCode === 200)
        return done?.(null, tls.connect({ socket, host: host ?? undefined, servername }));
      socket.destroy();
      fail(new Error(`the proxy answered HTTP ${statusCode}`));
    };
    askProxy(this.#proxy, path, { method: "CONNECT", path, agent: false, signal })
      .on("connect", onTunnel)
      .on("error", fail)
      .end();
  }
}

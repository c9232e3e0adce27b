import { createReadStream, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { pipeline } from "node:stream";

const TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/**
 * Serves a folder on loopback until the test ends. `intercept(request, response, number)` may answer a request
 * itself by returning true.
 */
export async function serve(t, folder, intercept = () => false) {
  const served = { url: "", requests: [], bytes: 0 };
  const server = createServer((request, response) => {
    if (intercept(request, response, served.requests.push(request) - 1)) return;
    const name = decodeURIComponent(new URL(request.url, served.url).pathname);
    const path = join(folder, name.replace(/\/$/, "/index.html"));
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) return void response.writeHead(404).end();
    const [, first, last] = /(\d+)-(\d+)?/.exec(request.headers.range) ?? [];
    const [start, end] = [Number(first ?? 0), Math.min(Number(last ?? Infinity), stats.size - 1)];
    const length = Math.max(end + 1 - start, 0);
    served.bytes += length;
    response.writeHead(first ? 206 : 200, {
      etag: `"${stats.mtimeMs}"`,
      "content-length": length,
      "content-type": TYPES[extname(path)] ?? "application/octet-stream",
      ...(first && { "content-range": `bytes ${start}-${end}/${stats.size}` }),
    });
    if (request.isCut)
      response.write(readFileSync(path).subarray(start, start + (length >> 1)), () => response.destroy());
    else if (length === 0) response.end();
    else pipeline(createReadStream(path, { start, end }), response, () => {});
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close().closeAllConnections());
  served.url = `http://127.0.0.1:${server.address().port}`;
  return served;
}

import { readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

/**
 * Serves a folder on loopback until the test ends. `intercept(request, response, number)` may answer a request
 * itself by returning true.
 */
export async function serve(t, folder, intercept = () => false) {
  const served = { url: "", requests: [], bytes: 0 };
  const server = createServer((request, response) => {
    if (intercept(request, response, served.requests.push(request) - 1)) return;
    const path = join(folder, decodeURIComponent(new URL(request.url, served.url).pathname));
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) return void response.writeHead(404).end();
    const [, first, last] = /(\d+)-(\d+)/.exec(request.headers.range) ?? [];
    const body = readFileSync(path).subarray(Number(first ?? 0), Number(last ?? stats.size) + 1);
    const range = first && {
      "content-range": `bytes ${first}-${Number(first) + body.length - 1}/${stats.size}`,
    };
    served.bytes += body.length;
    response.writeHead(first ? 206 : 200, {
      etag: `"${stats.mtimeMs}"`,
      "content-length": body.length,
      ...range,
    });
    if (request.isCut) response.write(body.subarray(0, body.length >> 1), () => response.destroy());
    else response.end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close().closeAllConnections());
  served.url = `http://127.0.0.1:${server.address().port}`;
  return served;
}

// Turns an uploaded survey into a surface model, and keeps no file.
//   node examples/upload-server.js 8080
//   curl --data-binary @examples/survey.laz 'http://127.0.0.1:8080/?inc=2' -o dsm.tif
import { createServer } from "node:http";
import { pipeline } from "node:stream/promises";

import { SwatheError, read, spool } from "swathe";

const MAX_UPLOAD_BYTES = Number(process.env.MAX_UPLOAD_BYTES ?? 2 ** 30);
const MOST_AT_ONCE = 4;
let running = 0;

async function answer(request, response) {
  const inc = Number(new URL(request.url, "http://localhost").searchParams.get("inc") ?? 1);
  const stop = new AbortController();
  response.on("close", () => stop.abort());
  const signal = AbortSignal.any([stop.signal, AbortSignal.timeout(600_000)]);

  const upload = await spool(request, { name: "upload", maxBytes: MAX_UPLOAD_BYTES, signal });
  try {
    const { outputs } = await read(upload, { memory: "256M", signal })
      .pipe("grid", { inc, mode: "max", output: "dsm.tif" })
      .run({ as: "stream" });
    response.writeHead(200, { "content-type": "image/tiff" });
    await pipeline(outputs["dsm.tif"], response, { signal });
  } finally {
    await upload.close();
  }
}

function refuse(response, status, message) {
  if (response.headersSent) return response.destroy();
  response.writeHead(status, { "content-type": "text/plain", connection: "close" }).end(message);
}

const server = createServer(async (request, response) => {
  if (request.method !== "POST") return refuse(response, 405, "POST a file of points");
  if (running === MOST_AT_ONCE) return refuse(response, 503, "Try again shortly");
  running += 1;
  try {
    await answer(request, response);
  } catch (error) {
    const isOurs = !(error instanceof SwatheError) || ["internal", "io"].includes(error.code);
    if (isOurs) console.error(error);
    refuse(
      response,
      isOurs ? 500 : error.code === "too_large" ? 413 : 400,
      isOurs ? "Failed" : error.message,
    );
  } finally {
    running -= 1;
  }
});
server.listen(Number(process.argv[2] ?? 8080), "127.0.0.1", () => console.log(server.address().port));

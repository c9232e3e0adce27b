import { parentPort } from "node:worker_threads";

import { serve } from "../../pkg/src/worker.js";

parentPort?.on(
  "message",
  serve((reply, transfer) => parentPort?.postMessage(reply, transfer)),
);

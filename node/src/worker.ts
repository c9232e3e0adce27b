import { parentPort } from "node:worker_threads";

import { listen } from "../../pkg/src/worker.js";

parentPort?.on(
  "message",
  listen((reply, transfer) => parentPort?.postMessage(reply, transfer)),
);

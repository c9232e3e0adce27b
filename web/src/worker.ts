import type { WorkerRequest } from "../../pkg/src/runtime.js";
import { listen } from "../../pkg/src/worker.js";

const answer = listen((reply, transfer) => postMessage(reply, { transfer }));
addEventListener("message", ({ data }: MessageEvent<WorkerRequest>) => answer(data));

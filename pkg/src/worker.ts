import { Instance } from "./instance.js";
import type { UnitResult, WorkerReply, WorkerRequest } from "./runtime.js";

/** The message handler of a worker. A trap fails its own unit, and the next gets a fresh instance. */
export function serve(reply: (reply: WorkerReply, transfer: ArrayBuffer[]) => void) {
  let module: WebAssembly.Module;
  let instance: Instance | undefined;
  return (request: WorkerRequest): void => {
    if ("module" in request) module = request.module;
    instance = Instance.reuse(instance, module);
    if ("module" in request) return reply({ ready: true }, []);
    try {
      const result = instance.exports.runUnit(request.kind, request.unit, request.input) as UnitResult;
      const arrays = [result[0], ...(result[1]?.[1].map(([, values]) => values) ?? [])];
      reply(
        { result },
        arrays.map((array) => array.buffer as ArrayBuffer),
      );
    } catch (cause) {
      instance.trapped = true;
      reply({ failure: String(cause) }, []);
    }
  };
}

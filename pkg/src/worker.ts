import { Instance } from "./instance.js";
import type { UnitReply, UnitRequest, UnitResult, WorkerReply, WorkerRequest } from "./runtime.js";

/** Makes a function that runs units in an instance of their own. A trap fails its own unit, and the next gets a fresh instance. */
export function unitRunner(module: WebAssembly.Module): (request: UnitRequest) => UnitReply {
  let instance = Instance.createSync(module);
  return ({ kind, unit, input, rest }) => {
    if (!instance.isUsable) instance = Instance.createSync(module);
    try {
      if (rest) instance.addRest(rest);
      const ran = instance.exports.runUnit(kind, unit, input) as UnitResult | undefined;
      return ran ? { result: [ran[0], ran[1], input] } : { returned: { kind, unit, input } };
    } catch (cause) {
      instance.trapped = true;
      return { failure: String(cause) };
    }
  };
}

/** The message handler of a worker. */
export function listen(post: (reply: WorkerReply, transfer: ArrayBuffer[]) => void) {
  let run: ReturnType<typeof unitRunner>;
  return (request: WorkerRequest): void => {
    if ("module" in request) {
      run = unitRunner(request.module);
      return post({ ready: true }, []);
    }
    const reply = run(request);
    const [report, chunk, input] = "result" in reply ? reply.result : [];
    const arrays = [report, input, ...(chunk?.[1].map(([, values]) => values) ?? [])];
    post(
      reply,
      arrays.flatMap((array) => (array ? [array.buffer as ArrayBuffer] : [])),
    );
  };
}

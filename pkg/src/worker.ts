import { Instance } from "./instance.js";
import type { UnitReply, UnitRequest, UnitResult, WorkerReply, WorkerRequest } from "./runtime.js";

/** Makes a function that runs units in an instance of their own. A trap fails its own unit, and the next gets a fresh instance. */
export function unitRunner(module: WebAssembly.Module): (request: UnitRequest) => UnitReply {
  let instance = Instance.createSync(module);
  const sent = new Map<string, WebAssembly.Module>();
  return ({ kind, unit, input, parts = [] }) => {
    for (const part of parts) sent.set(...part);
    if (!instance.isUsable) instance = Instance.createSync(module);
    try {
      for (;;) {
        const ran = instance.exports.runUnit(kind, unit, input) as UnitResult | undefined;
        if (ran) return { result: [ran[0], ran[1], input] };
        const lacks = instance.missedParts() ?? [];
        if (!lacks.every((name) => sent.has(name))) return { returned: { kind, unit, input }, lacks };
        instance.addParts([...sent].filter(([name]) => lacks.includes(name)));
      }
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

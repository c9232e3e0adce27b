// Detects whether a program has changed Node's global `fetch`. If so, it expects every request to go through that.

/** Where undici, which is Node's `fetch`, keeps what `setGlobalDispatcher` gave it. The newest layout is first. */
const DISPATCHERS = [2, 1].map((layout) => Symbol.for(`undici.globalDispatcher.${layout}`));

/** `proxy` if `fetch` goes through a proxy agent, and `other` if it is changed in any way, or cannot be recognised. */
export function changeToFetch(): "none" | "proxy" | "other" {
  if (typeof globalThis.fetch !== "function") return "none";
  const dispatcher = DISPATCHERS.map((key) => Reflect.get(globalThis, key) as object | undefined).find(
    Boolean,
  );
  // `EnvHttpProxyAgent` reads only some of the variables that name proxies, so the core still chooses.
  if (/^(?!Env).*Proxy/.test(dispatcher?.constructor.name ?? "")) return "proxy";
  const isNodes = /internal\/deps\/undici|lazyUndici/.test(String(globalThis.fetch));
  return isNodes && (!dispatcher || isPlain(dispatcher)) ? "none" : "other";
}

/** Whether an agent connects as the agent that undici installs by itself does. */
function isPlain(agent: object): boolean {
  const own = (name: string) => {
    const key = Object.getOwnPropertySymbols(agent).find(({ description }) => description === name);
    return Object(key && Reflect.get(agent, key)) as { name?: string; connect?: unknown };
  };
  const isComposed = Reflect.get(agent, "dispatch") !== Reflect.get(Object.getPrototypeOf(agent), "dispatch");
  return (
    agent.constructor.name === "Agent" &&
    !isComposed &&
    own("factory").name === "defaultFactory" &&
    !own("options").connect
  );
}

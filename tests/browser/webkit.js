// WebKitGTK under Xvfb. Playwright drives only its own build of WebKit, so this speaks WebDriver.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const START_MILLISECONDS = 120_000;

/** As much of a Playwright context as the package's tests use. Pages take turns, so their calls must not overlap. */
export async function launchWebKit(t) {
  const { call, stop } = await startDriver();
  let session;
  t.after(async () => {
    if (session) await call("DELETE", session).finally(stop);
    else await stop();
  });
  const capabilities = { alwaysMatch: { timeouts: { script: 600_000 } } };
  session = `/session/${(await call("POST", "/session", { capabilities })).sessionId}`;
  const post = (path, body) => call("POST", session + path, body);
  // A session ends with its last window, and opens one only from a window that is open.
  const first = await call("GET", `${session}/window`);

  async function newPage() {
    await post("/window", { handle: first });
    const { handle } = await post("/window/new", { type: "tab" });
    const inPage = async (method, path, body) => {
      await post("/window", { handle });
      return call(method, session + path, body);
    };
    return {
      goto: (url) => inPage("POST", "/url", { url }),
      close: () => inPage("DELETE", "/window"),
      evaluate: (run, argument) =>
        inPage("POST", "/execute/sync", { script: `return (${run})(arguments[0])`, args: [argument] }),
      async setInputFiles(value, paths) {
        const [element] = Object.values(await inPage("POST", "/element", { using: "css selector", value }));
        await inPage("POST", `/element/${element}/value`, { text: paths.join("\n") });
      },
    };
  }
  return { newPage };
}

async function startDriver() {
  const [port, home] = [await freePort(), mkdtempSync(join(tmpdir(), "swathe-webkit-"))];
  const env = { ...process.env, HOME: home, XDG_CACHE_HOME: home, XDG_DATA_HOME: home, NO_AT_BRIDGE: "1" };
  const words = ["--auto-servernum", "WebKitWebDriver", "--host=127.0.0.1", `--port=${port}`];
  // In a group of their own, the driver, the display and the browser can be ended together.
  const driver = spawn("xvfb-run", words, { env, detached: true, stdio: "ignore" });
  await once(driver, "spawn");
  const ended = once(driver, "exit");
  const stop = async () => {
    if (driver.exitCode === null) process.kill(-driver.pid);
    await ended;
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  };
  async function call(method, path, body) {
    const text = JSON.stringify(body) ?? "";
    const headers = { "content-length": Buffer.byteLength(text) };
    const sent = request({ host: "127.0.0.1", port, method, path, headers, agent: false }).end(text);
    const [response] = await once(sent, "response");
    const { value } = await json(response);
    if (response.statusCode !== 200) throw new Error(`WebKit, ${path}: ${value.error}: ${value.message}`);
    return value;
  }
  const deadline = Date.now() + START_MILLISECONDS;
  while (!(await call("GET", "/status").catch(() => false))) {
    if (driver.exitCode !== null || Date.now() > deadline) {
      await stop();
      throw new Error("WebKitWebDriver did not start under xvfb-run");
    }
    await setTimeout(100);
  }
  return { call, stop };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

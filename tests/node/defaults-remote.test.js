// Replies that break off or drip, and proxies: `npx swathe` beside the native command.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { test } from "node:test";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";

import { info } from "swathe";

import { serve } from "./server.js";
import { failsWith, nativePath, root, scratch } from "./support.js";

const COMMANDS = {
  native: [nativePath("swathe")],
  node: [process.execPath, join(root, "node/bin/swathe.js")],
};
const ROWS = Array.from({ length: 3000 }, (_, row) => `${row} 5 ${(row * 7919) % 1000}\n`).join("");

function swathe([program, ...first], cwd, words, variables = {}) {
  const env = { HOME: cwd, SWATHE_OFFLINE: "1", ...variables };
  return new Promise((resolve) => {
    execFile(program, [...first, ...words.split(" ")], { cwd, env }, (error, stdout, stderr) =>
      resolve({ failed: error !== null, stdout, stderr }),
    );
  });
}

async function listening(t, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

/** Each way in which a reply can say where it ends. */
const FRAMINGS = {
  close: (body) => ["connection: close\r\n\r\n", body],
  length: (body) => [`connection: close\r\ncontent-length: ${body.length}\r\n\r\n`, body],
  chunks: (body) => [
    `connection: close\r\ntransfer-encoding: chunked\r\n\r\n${body.length.toString(16)}\r\n`,
    body,
    "\r\n0\r\n\r\n",
  ],
};

/** Serves whatever `reply.parts` holds, after a status line. */
async function serveRaw(t) {
  const reply = { parts: [] };
  const bytes = () => Buffer.concat(["HTTP/1.1 200 OK\r\n", ...reply.parts].map((part) => Buffer.from(part)));
  const { url } = await serve(t, "", ({ socket }) => socket.end(bytes()));
  return Object.assign(reply, { url: `${url}/a.xyz` });
}

test("a compressed reply that breaks off is an error, however it is framed", async (t) => {
  const [reply, folder] = [await serveRaw(t), scratch(t)];
  // Having used `fetch` is no change to it.
  await fetch("data:,");
  const read = (options) => info(reply.url, { scan: true, retries: 0, ...options });
  for (const [coding, pack] of Object.entries({
    gzip: gzipSync,
    deflate: deflateSync,
    br: brotliCompressSync,
  })) {
    const [whole, head] = [pack(ROWS), `content-encoding: ${coding}\r\n`];
    for (const [name, framed] of Object.entries(FRAMINGS)) {
      reply.parts = [head, ...framed(whole)];
      assert.equal((await read()).count, 3000);
      for (const length of [0, whole.length >> 1, whole.length - 1]) {
        reply.parts = [head, ...framed(whole.subarray(0, length))];
        await failsWith(read(), "io", /cannot read the reply/);
        const { stderr } = await swathe(COMMANDS.native, folder, `info ${reply.url} --retries 0`);
        assert.match(
          stderr,
          /cannot read the reply|not asked for/,
          `${length} bytes of ${coding} by ${name}`,
        );
      }
    }
  }
  reply.parts = FRAMINGS.chunks(ROWS).slice(0, 2);
  await failsWith(read(), "io", /cannot read the reply/);
  reply.parts = ["content-encoding: gzip\r\n", ...FRAMINGS.close(gzipSync(ROWS).subarray(0, 999))];
  await failsWith(read({ fetch }), "unsupported", /cannot tell whether it is whole/);
});

test("half a reply is not kept as a download", async (t) => {
  const [reply, folder, whole] = [await serveRaw(t), scratch(t), gzipSync(ROWS)];
  const saved = join(folder, "url_fetcher/a.xyz");
  for (const body of [whole.subarray(0, whole.length >> 1), whole]) {
    reply.parts = ["content-encoding: gzip\r\n", ...FRAMINGS.close(body)];
    const { failed } = await swathe(COMMANDS.node, folder, `run ${reply.url} --hook checksum --retries 0`);
    assert.deepEqual([failed, existsSync(saved)], [body !== whole, body === whole]);
  }
  assert.equal(readFileSync(saved, "utf8"), ROWS);
});

test("a server that drips is given up on", async (t) => {
  const { url } = await serve(t, "", (_, response) => {
    const drip = setInterval(() => response.write("1"), 1000);
    return response.writeHead(200, { "content-length": 1e6 }).on("close", () => clearInterval(drip));
  });
  const check = async (command, verb) => {
    const { stderr } = await swathe(command, scratch(t), `${verb} ${url}/a.xyz --retries 0`);
    assert.match(stderr, /a\.xyz: the server sent less than 4 KiB in 30 s/);
  };
  await Promise.all(
    Object.values(COMMANDS).flatMap((command) => [check(command, "info"), check(command, "run")]),
  );
});

test("proxies are followed or refused", async (t) => {
  const folder = scratch(t);
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test";
  const extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
  execFileSync("openssl", `${request} ${extensions}`.split(" "), { cwd: folder, stdio: "pipe" });
  const keys = { key: readFileSync(join(folder, "key")), cert: readFileSync(join(folder, "cert")) };
  const trusted = { SSL_CERT_FILE: "cert", NODE_EXTRA_CA_CERTS: "cert" };

  const seen = new Set();
  const answer = (name) => (asked, response) => {
    seen.add(name + (asked.headers["proxy-authorization"] ?? ""));
    response.writeHead(asked.url.endsWith("/a.xyz") ? 200 : 404).end(ROWS);
  };
  const plain = await listening(t, http.createServer(answer("server")));
  const secure = await listening(t, https.createServer(keys, answer("server")));
  const tunnel = (asked, socket) => {
    seen.add(`tunnel${asked.headers["proxy-authorization"] ?? ""}`);
    if (asked.url !== secure) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, connect(secure.split(":")[1], "127.0.0.1"), socket, () => {});
  };
  const proxy = await listening(t, http.createServer(answer("proxy")).on("connect", tunnel));
  const secureProxy = await listening(t, https.createServer(keys, answer("proxy")).on("connect", tunnel));

  const [login, socks] = ["Basic bWU6YUBi", `socks5://${proxy}`];
  for (const [url, variables, want, fault] of [
    [`http://${plain}`, { http_proxy: `me:a%40b@${proxy}`, ALL_PROXY: socks }, [`proxy${login}`]],
    [
      `https://${secure}`,
      { ...trusted, HTTPS_PROXY: `http://me:a%40b@${proxy}` },
      [`tunnel${login}`, "server"],
    ],
    [`https://${secure}`, { ...trusted, ALL_PROXY: `https://${secureProxy}` }, ["tunnel", "server"]],
    [`https://${secure}`, { ...trusted, ALL_PROXY: socks, NO_PROXY: "127.0.0.1" }, ["server"]],
    [`https://${secure}`, { https_proxy: proxy }, ["tunnel"], /certificate/],
    [`https://${plain}`, { https_proxy: proxy }, ["tunnel"], /through the proxy.*403/],
    [`http://${plain}`, { ALL_PROXY: socks }, [], /ALL_PROXY names a SOCKS proxy/],
  ]) {
    for (const [name, command] of Object.entries(COMMANDS)) {
      seen.clear();
      const { failed, stderr } = await swathe(command, folder, `info ${url}/a.xyz --retries 0`, variables);
      assert.deepEqual(
        [[...seen], failed],
        [want, Boolean(fault)],
        `${name} ${Object.keys(variables)}: ${stderr}`,
      );
      if (fault) assert.match(stderr, fault);
    }
  }
});

test("a program's own fetch or dispatcher is used, but never to go round a proxy", async (t) => {
  const seen = new Set();
  const answer = (name) => (asked, response) => {
    seen.add(name + (asked.headers.via ?? ""));
    response.writeHead(asked.url.endsWith("/a.xyz") ? 200 : 404).end(ROWS);
  };
  const server = await listening(t, http.createServer(answer("server")));
  const proxy = await listening(t, http.createServer(answer("proxy")));
  const wrap = `const inner = fetch;
    globalThis.fetch = (url, init) => inner(url, { ...init, headers: { ...init.headers, via: "+fetch" } });`;
  // Making any object of `fetch` installs the plain agent.
  const dispatcher = (name) => `new Headers();
    const key = [2, 1].map((n) => Symbol.for("undici.globalDispatcher." + n)).find((key) => globalThis[key]);
    const plain = globalThis[key];
    globalThis[key] = new (class ${name} {
      dispatch = (asked, handler) => plain.dispatch({ ...asked, headers: { via: "+agent" }, origin: "http://${proxy}" }, handler);
    })();`;
  const socks = { ALL_PROXY: `socks5://${proxy}` };
  for (const [before, options, variables, want] of [
    [wrap, "", {}, "server+fetch"],
    [wrap, "", { http_proxy: proxy }, "proxy"],
    [wrap, "fetch", socks, "server+fetch"],
    [dispatcher("ProxyAgent"), "", socks, "proxy+agent"],
    [dispatcher("Other"), "", {}, "proxy+agent"],
  ]) {
    seen.clear();
    const program = `${before} const { info } = await import("swathe"); await info(process.argv[1], { ${options} });`;
    const command = [process.execPath, "--input-type=module", "-e", program];
    const { failed, stderr } = await swathe(command, root, `http://${server}/a.xyz`, {
      ...variables,
      HOME: scratch(t),
    });
    assert.deepEqual([[...seen], failed], [[want], false], `${before} ${Object.keys(variables)}: ${stderr}`);
  }
});

test("the error for a mistyped URL has no login", async () => {
  for (const start of ["http:/", "htp://", ""]) {
    const error = await info(`${start}me:SECRET@localhost/a.laz`).catch((thrown) => thrown);
    assert.match(error.file, /localhost\/a\.laz$/);
    assert.doesNotMatch(error.stack + JSON.stringify(error), /SECRET/);
  }
});

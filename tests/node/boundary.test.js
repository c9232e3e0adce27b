// Values that are awkward to pass between JavaScript and wasm.
import assert from "node:assert/strict";
import { test } from "node:test";

import { catalog, info } from "swathe";

import { failsWith } from "./support.js";

test("a column named `__proto__` is an ordinary key of a result", async () => {
  const { columns } = await info(new File(["x,y,z,__proto__\n1,2,3,4\n5,6,7,8\n"], "a.csv"), { scan: true });
  assert.equal(Object.getPrototypeOf(columns), Object.prototype);
  assert.equal(Object.getOwnPropertyDescriptor(columns, "__proto__").value.mean, 6);
});

test("an unknown kind of list is refused", () =>
  failsWith(catalog("hoks"), "invalid_argument", /^unknown variant `hoks`, expected one of `hooks`/));

test("a `fetch` that breaks its contract fails the request, and not the instance", async () => {
  const ask = (reply) => info("http://127.0.0.1/a.xyz", { retries: 0, fetch: async () => reply });
  await failsWith(ask(undefined), "io", /cannot reach the server/);
  const withoutStream = { status: 200, headers: new Headers(), body: {} };
  await failsWith(ask(withoutStream), "io", /not a ReadableStream/);
});

test("a large blob is read ahead, and every row arrives once", async (t) => {
  const rows = 1_500_000;
  const blob = new File(
    [Array.from({ length: rows }, (_, row) => `${row} 2 ${row % 5}\n`).join("")],
    "a.xyz",
  );
  const slice = t.mock.method(blob, "slice");
  const { count, columns } = await info(blob, { scan: true });
  assert.deepEqual([count, columns.x.mean.toFixed(4)], [rows, ((rows - 1) / 2).toFixed(4)]);
  assert.ok(slice.mock.calls.some(({ arguments: [start, end] }) => end - start > 4 << 20));
});

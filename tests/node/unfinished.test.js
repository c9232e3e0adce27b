import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { info, read } from "swathe";

import { example, failsWith, root, scratch } from "./support.js";

test("zeros in place of points are damage, and `recover` reads only true points", async (t) => {
  const plain = join(scratch(t), "plain.las");
  await read(example).pipe("write", { output: plain }).run();
  const cases = [
    [plain, 0.5, 1],
    [plain, 0.3, 0.6],
    [example, 0.5, 1],
    [join(root, "web/viewer/public/valley.laz"), 0.2, 1],
  ];
  for (const [path, from, to] of cases) {
    const bytes = readFileSync(path);
    const whole = await info(bytes);
    bytes.fill(0, Math.floor(from * bytes.length), Math.floor(to * bytes.length));
    await failsWith(info(bytes, { scan: true }), "damaged", /only zeros/);
    const { count, bounds, warnings } = await info(bytes, { scan: true, recover: true });
    assert.ok(Math.abs(count / whole.count - (1 - to + from)) < 0.1, `${count} points of ${path}`);
    bounds.forEach((edge, at) =>
      assert.ok((edge - whole.bounds[at]) * (at % 2 ? -1 : 1) > -0.02, `${bounds}`),
    );
    assert.match(warnings.join(), /recovered/);
  }
});

// A test's number is that of the property of the MERMAID client's executor that it holds.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";

import { BatchFailure, BatchStream, batch } from "swathe";

const range = (length) => Array.from({ length }, (_, item) => item);

function logged(count, plan = () => ({})) {
  const log = { pulled: 0, begun: [], ended: [], most: 0, errors: [], isReturned: false };
  log.inputs = (function* () {
    try {
      while (log.pulled < count) yield log.pulled++;
    } finally {
      log.isReturned = true;
    }
  })();
  log.compute = async (item) => {
    const { turns = 0, fails = false } = plan(item);
    log.most = Math.max(log.most, log.begun.push(item) - log.ended.length);
    for (let left = turns; left > 0; left--) await turn();
    log.ended.push(item);
    if (fails) throw (log.errors[item] = new Error(`item ${item}`));
    return 10 * item;
  };
  return log;
}

async function collect(stream, into = []) {
  for await (const result of stream) into.push(result);
  return into;
}

const modes = [
  async (...given) => (await batch(...given)).results(),
  (...given) => collect(new BatchStream(...given)),
];

test("1: options are checked before any input is touched", async () => {
  const log = logged(20, () => ({ turns: 1 }));
  for (const [options, kind] of [
    [{ maxWorkers: true }, TypeError],
    [{ maxWorkers: 1.5 }, TypeError],
    [{ maxWorkers: 0 }, RangeError],
    [{ errors: "skip" }, RangeError],
  ]) {
    assert.throws(() => new BatchStream(log.inputs, log.compute, options), kind);
    await assert.rejects(batch(log.inputs, log.compute, options), kind);
  }
  assert.equal(log.pulled, 0);
  await batch(log.inputs, log.compute);
  assert.equal(log.most, 8);
});

test("2, 3, 7: order and bound hold under random delays and failures", async () => {
  let seed = 1;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  for (const round of range(80)) {
    const [maxWorkers, plans] = [
      1 + random(6),
      range(random(25)).map(() => ({ turns: random(4), fails: random(5) === 0 })),
    ];
    const log = logged(plans.length, (item) => plans[item]);
    const slowly = async function* () {
      for (const item of log.inputs) yield random(2) ? item : turn(item);
    };
    const got = await modes[round % 2](round % 4 < 2 ? log.inputs : slowly(), log.compute, {
      maxWorkers,
      errors: "return",
    });
    assert.deepEqual(
      got,
      plans.map(({ fails }, item) => (fails ? new BatchFailure(item, log.errors[item]) : 10 * item)),
    );
    assert.ok(
      got.every(
        (result, item) =>
          !plans[item].fails || (result.error === log.errors[item] && `${result}` === `${result.error}`),
      ),
    );
    assert.deepEqual(log.begun, range(plans.length));
    assert.ok(log.most <= maxWorkers);
  }
});

test("3: two tasks may wait for each other", async () => {
  const releases = [];
  const meet = () =>
    new Promise((resolve) => releases.push(resolve) === 2 && releases.forEach((release) => release(1)));
  assert.deepEqual((await batch([0, 1], meet, { maxWorkers: 2 })).results(), [1, 1]);
});

test("4, 11, 12: a stream pulls only as results are taken, once", async () => {
  const log = logged(Infinity);
  const stream = new BatchStream(log.inputs, log.compute, { maxWorkers: 3 });
  await turn();
  assert.equal(log.pulled, 0);
  for (const taken of range(20)) {
    assert.equal((await stream.next()).value, 10 * taken);
    await turn();
    assert.equal(log.pulled, 3 + taken);
  }
  await stream[Symbol.asyncDispose]();
  assert.deepEqual([await collect(stream), stream.length, log.isReturned], [[], undefined, true]);

  const unused = logged(5);
  await new BatchStream(unused.inputs, unused.compute).close();
  assert.equal(unused.pulled, 0);
});

test("5: a stuck first input holds up a stream, but not a batch", async () => {
  for (const [mode, pulled] of [
    [modes[0], 20],
    [modes[1], 3],
  ]) {
    const log = logged(20);
    const stuck = async () => {
      for (let left = 9; left > 0; left--) await turn();
      return log.pulled;
    };
    assert.equal((await mode(log.inputs, (item) => item || stuck(), { maxWorkers: 3 }))[0], pulled);
  }
});

test("6: null is a result, and an abort escapes under either policy", async () => {
  for (const mode of modes) {
    assert.deepEqual(await mode([null, undefined], (item) => item, { errors: "return" }), [null, undefined]);
    for (const errors of ["raise", "return"]) {
      const [never, own, controller] = [
        new Promise(() => {}),
        AbortSignal.abort().reason,
        new AbortController(),
      ];
      await assert.rejects(
        mode(range(9), (item) => (item ? Promise.reject(own) : never), { errors }),
        (error) => error === own,
      );
      const aborting = () => (setImmediate(() => controller.abort()), never);
      await assert.rejects(mode(range(9), aborting, { errors, signal: controller.signal }), {
        name: "AbortError",
        code: "cancelled",
      });
    }
  }
});

test("8: an error of the inputs escapes as it is, once running work has ended", async () => {
  for (const mode of modes) {
    for (const errors of ["raise", "return"]) {
      const [log, own] = [logged(2, () => ({ turns: 3 })), new Error("no more")];
      const inputs = function* () {
        yield* log.inputs;
        throw own;
      };
      await assert.rejects(mode(inputs(), log.compute, { errors }), (error) => error === own);
      assert.deepEqual(log.ended, [0, 1]);
    }
  }
});

test("9: a batch gives copies, and computes nothing again", async () => {
  const log = logged(4);
  const done = await batch(log.inputs, log.compute);
  done.results().pop();
  done.inputs.pop();
  assert.deepEqual(
    [done.length, done.at(-1), done.slice(1, 3), [...done], done.inputs],
    [4, 30, [10, 20], [0, 10, 20, 30], range(4)],
  );
  assert.deepEqual([done.toCSV(), log.begun], ["value\n0\n10\n20\n30\n", range(4)]);
});

test("10: a batch runs everything, and throws its first failure in input order", async () => {
  const log = logged(9, (item) => ({ turns: item === 2 ? 9 : 0, fails: item === 2 || item === 5 }));
  await assert.rejects(batch(log.inputs, log.compute, { maxWorkers: 2 }), (error) => error === log.errors[2]);
  assert.equal(log.ended.length, 9);
});

test("13: a stream delivers up to its failure, and stops there", async () => {
  for (const [maxWorkers, failing] of [
    [1, 0],
    [4, 2],
  ]) {
    const log = logged(99, (item) => ({ turns: item === failing ? 0 : 3, fails: item === failing }));
    const [stream, got] = [new BatchStream(log.inputs, log.compute, { maxWorkers }), []];
    await assert.rejects(collect(stream, got), (error) => error === log.errors[failing]);
    assert.deepEqual(
      [got, log.pulled, log.ended.length, await collect(stream)],
      [[0, 10].slice(0, failing), maxWorkers, maxWorkers, []],
    );
  }
});

test("14: closing waits for work in flight, and begins no more", async () => {
  const leave = async (stream) => {
    for await (const result of stream) return result;
  };
  const close = async (stream) => (await stream.next(), Promise.all([stream.close(), stream.close()]));
  for (const end of [leave, close]) {
    const log = logged(9, (item) => ({ turns: 5 * item }));
    const stream = new BatchStream(log.inputs, log.compute, { maxWorkers: 2 });
    await end(stream);
    assert.deepEqual([log.ended, log.pulled, await collect(stream)], [[0, 1], 2, []]);
  }
  const starved = new BatchStream(
    { [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) },
    String,
  );
  const waiting = starved.next();
  await turn();
  await starved.close();
  assert.equal((await waiting).done, true);
});

test("30: a table has a row for each input", async () => {
  const compute = (name) =>
    name === "b" ? Promise.reject(new Error("no, b")) : { mean: -1.5, tags: [1, 2] };
  const options = {
    errors: "return",
    label: (name) => `=${name}`,
    errorContext: (name) => ({ source: name }),
  };
  const done = await batch(["a", "b"], compute, options);
  assert.deepEqual(done.toRecords(), [
    { label: "=a", mean: -1.5, tags: [1, 2], source: null, error: null },
    { label: "=b", mean: null, tags: null, source: "b", error: done.at(1) },
  ]);
  assert.equal(done.toCSV(), `label,mean,tags,source,error\n'=a,-1.5,"[1,2]",,\n'=b,,,b,"Error: no, b"\n`);
  const table = await done.toArrow();
  assert.deepEqual(
    ["mean", "error"].map((name) => [...table.getChild(name)]),
    [
      [-1.5, null],
      [null, "Error: no, b"],
    ],
  );
  assert.deepEqual(Object.keys((await batch(["a"], compute, options)).toRecords()[0]), [
    "label",
    "mean",
    "tags",
  ]);
});

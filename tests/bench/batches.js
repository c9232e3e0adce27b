// Trivial async tasks through BatchStream and through p-map's ordered iterator, each in a process of its own.
import { execFileSync } from "node:child_process";

const streams = {
  BatchStream: `new (await import("swathe")).BatchStream(inputs(), task, { maxWorkers: 8 })`,
  "p-map": `(await import("p-map")).pMapIterable(inputs(), task, { concurrency: 8 })`,
};

for (const count of [1e6, 4e6]) {
  for (const [name, stream] of Object.entries(streams)) {
    const code = `function* inputs() { for (let item = 0; item < ${count}; item++) yield item; }
      const [task, start] = [async (item) => item + 1, performance.now()];
      let last = 0;
      for await (const result of ${stream}) if (result !== ++last) throw new Error("out of order");
      console.log(JSON.stringify([performance.now() - start, process.resourceUsage().maxRSS / 1024]));`;
    const run = () => JSON.parse(execFileSync(process.execPath, ["--input-type=module", "--eval", code]));
    const [milliseconds, memory] = [run(), run(), run()].sort((a, b) => a[0] - b[0])[1];
    console.log(
      `${count} tasks  ${name.padEnd(12)}${milliseconds.toFixed(0).padStart(6)} ms${memory.toFixed(0).padStart(5)} MiB`,
    );
  }
}

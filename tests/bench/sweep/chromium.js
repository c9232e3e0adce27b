// Serves the working directory, and prints its address. Then, for each line of `{ inputs, script }`, runs the script
// in a new page and prints the seconds from the package's import to its end.
import { rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { launch } from "../../browser/support.js";
import { serve } from "../../node/server.js";
import { root } from "../../node/support.js";
import { scope } from "../scope.js";

// The last run may have been of another checkout.
rmSync("dist", { force: true });
symlinkSync(join(root, "pkg/dist"), "dist");
writeFileSync(
  "index.html",
  `<input id="files" type="file" multiple><input id="folder" type="file" webkitdirectory>`,
);

await scope(async (t) => {
  const [{ url }, context] = await Promise.all([serve(t, "."), launch(t)]);
  console.log(url);
  for await (const line of createInterface(process.stdin)) {
    const { inputs, script } = JSON.parse(line);
    const page = await context.newPage();
    await page.goto(url);
    const isFolder = inputs.some((input) => statSync(input).isDirectory());
    await page.setInputFiles(isFolder ? "#folder" : "#files", inputs);
    const seconds = await page.evaluate(`(async () => {
      const files = [...document.querySelectorAll("input")].flatMap((input) => [...input.files]);
      const text = (name) => files.find((file) => file.name === name).text();
      const start = performance.now(), swathe = await import("/dist/web.js");
      ${script};
      return (performance.now() - start) / 1000;
    })()`);
    await page.close();
    console.log(seconds);
  }
});

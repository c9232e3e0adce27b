import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { chromium } from "playwright-core";

import { serve } from "../node/server.js";
import { root, scratch } from "../node/support.js";
import { launchFirefox } from "./firefox.js";
import { launchWebKit } from "./webkit.js";

const pathOf = (program) => execFileSync("which", [program], { encoding: "utf8" }).trim();

export const browserOptions = {
  executablePath: pathOf(process.env.CHROMIUM ?? "chromium"),
  args: [
    ...["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"],
    // Whatever the browser would fetch for itself finds no address.
    ...["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  ],
};

/** A browser with a profile on disk, as a user's has; a private one would keep OPFS in memory. */
export async function launch(t, options = {}) {
  const context = await chromium.launchPersistentContext("", { ...browserOptions, ...options });
  t.after(() => context.close());
  return context;
}

/** Names and launchers of the browsers that the package is tested in. `BROWSERS=chromium,firefox` chooses some. */
export const browsers = Object.entries({
  chromium: launch,
  firefox: (t) => launchFirefox(t, pathOf(process.env.FIREFOX ?? "firefox-esr")),
  webkit: launchWebKit,
}).filter(([name]) => process.env.BROWSERS?.split(",").includes(name) ?? true);

/** Serves a new folder whose page has the package as `swathe`, and an input for files. */
export async function site(t, intercept) {
  const folder = scratch(t);
  symlinkSync(join(root, "pkg/dist"), join(folder, "dist"));
  const script = `import * as swathe from "./dist/web.js"; window.swathe = swathe;`;
  writeFileSync(
    join(folder, "index.html"),
    `<input type="file" multiple><script type="module">${script}</script>`,
  );
  return Object.assign(await serve(t, folder, intercept), { folder });
}

/** Opens that page, with `paths` picked as `files`. */
export async function open(context, url, paths = []) {
  const page = await context.newPage();
  await page.goto(url);
  await page.setInputFiles("input", paths);
  await page.evaluate(() => (window.files = [...document.querySelector("input").files]));
  return page;
}

/** The bytes of the `File` that `make` gives in the page, by way of a download. */
export async function download(page, make, argument) {
  const file = await page.evaluateHandle(make, argument);
  const save = (file) =>
    Object.assign(document.createElement("a"), {
      href: URL.createObjectURL(file),
      download: file.name,
    }).click();
  const [saved] = await Promise.all([page.waitForEvent("download"), file.evaluate(save)]);
  return readFileSync(await saved.path());
}

/** Whether the `File` that `make` gives in the page has these bytes. */
export async function hasBytes(bytes, page, make, argument) {
  const hash = async ([make, argument]) => {
    const file = await eval(`(${make})`)(argument);
    return [...new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()))];
  };
  const theirs = Buffer.from(await page.evaluate(hash, [String(make), argument]));
  return createHash("sha256").update(bytes).digest().equals(theirs);
}

// Drives the viewer as a user would.
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

import { build } from "vite";

import { serve } from "../node/server.js";
import { nativePath, root, scratch } from "../node/support.js";
import { launch } from "./support.js";

/** The scene is 600 by 500 of this. Software WebGL makes every pixel dear. */
const VIEWPORT = { width: 932, height: 500 };

/** Builds the site two folders down from the root of a server, which also serves whatever is put in `folder`. */
export async function startViewer(t) {
  const folder = scratch(t);
  await build({
    root: join(root, "web/viewer"),
    logLevel: "error",
    build: { outDir: join(folder, "some/where") },
  });
  /** The status that some paths are answered with, for as long as they are listed. */
  const outages = new Map();
  const server = await serve(
    t,
    folder,
    ({ url }, response) => outages.has(url) && response.writeHead(outages.get(url)).end(),
  );
  const context = await launch(t, { viewport: VIEWPORT, permissions: ["clipboard-read", "clipboard-write"] });
  return { folder, server, outages, context, url: `${server.url}/some/where/` };
}

export class Viewer {
  /** Opens an address. The test fails if the page throws, or asks anything of another origin. */
  static async open(t, context, address, prepare = () => {}) {
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (message) =>
        /Content Security|THREE|GL_/.test(message.text()) &&
        !/stall/.test(message.text()) &&
        faults.push(message.text()),
    );
    page.on(
      "request",
      (request) => new URL(request.url()).origin === new URL(address).origin || faults.push(request.url()),
    );
    t.after(async () => {
      await page.close();
      if (faults.length > 0) throw new Error(faults.join("\n"));
    });
    page.setDefaultTimeout(60_000);
    await prepare(page);
    await page.goto(address);
    return Object.assign(new Viewer(), { page, scene: page.locator("#scene") });
  }

  press(name) {
    return this.page.getByRole("button", { name, exact: true }).first().click();
  }

  /** Drops files, given as `{ name: bytes }`. */
  async drop(files, { shiftKey = false } = {}) {
    const encoded = Object.entries(files).map(([name, bytes]) => [
      name,
      Buffer.from(bytes).toString("base64"),
    ]);
    const dataTransfer = await this.page.evaluateHandle((encoded) => {
      const transfer = new DataTransfer();
      for (const [name, text] of encoded)
        transfer.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))], name));
      return transfer;
    }, encoded);
    await this.page.dispatchEvent("body", "drop", { dataTransfer, shiftKey });
  }

  /** Waits until a source of this name is read and drawn. */
  async shows(name) {
    await this.page.locator(".summary", { hasText: name }).waitFor();
    await this.idle();
  }

  idle() {
    return this.page.waitForFunction(
      () => !document.querySelector(".task") && document.querySelector("#scene").ariaBusy === "false",
    );
  }

  /** The scene as it is on screen, on black and without its controls: a function from a pixel to its colour. */
  async picture() {
    await this.idle();
    await this.page.evaluate(() => {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(
        ".stage { background: #000 } .stage > :not(canvas) { visibility: hidden } #scene { outline: none }",
      );
      document.adoptedStyleSheets = [sheet];
    });
    const png = await this.page.screenshot({ clip: await this.scene.boundingBox() });
    const { width, height, text } = await this.page.evaluate(async (text) => {
      document.adoptedStyleSheets = [];
      const image = await createImageBitmap(new Blob([Uint8Array.fromBase64(text)]));
      const { width, height } = image;
      const pen = new OffscreenCanvas(width, height).getContext("2d");
      pen.drawImage(image, 0, 0);
      return { width, height, text: new Uint8Array(pen.getImageData(0, 0, width, height).data).toBase64() };
    }, png.toString("base64"));
    const levels = Buffer.from(text, "base64");
    const at = (x, y) => [...levels.subarray(4 * (y * width + x), 4 * (y * width + x) + 3)];
    const all = Array.from({ length: width * height }, (_, place) =>
      at(place % width, Math.floor(place / width)),
    );
    return { at, all, share: (isCounted) => all.filter(isCounted).length / all.length };
  }

  async clickAt(...pixels) {
    for (const [x, y] of pixels) await this.scene.click({ position: { x, y } });
  }

  async download(name) {
    const [saved] = await Promise.all([this.page.waitForEvent("download"), this.press(`Download ${name}`)]);
    return readFileSync(await saved.path());
  }

  /** Waits for the hooks' forms, which are fetched when they are first shown. */
  forms() {
    return this.page.waitForSelector("#steps summary");
  }

  make(product) {
    return this.page.getByRole("group", { name: "What to make" }).getByText(product).click();
  }

  /** Runs the recipe on show, and waits for its downloads. */
  async run() {
    await this.page.click("#run");
    await this.page.waitForSelector(".download");
    await this.idle();
  }

  /** Waits for an error that holds this text. */
  alert(hasText) {
    return this.page.getByRole("alert").filter({ hasText }).first().waitFor();
  }

  /** Waits until the address holds this text. */
  async linksTo(text) {
    await this.page.waitForFunction((text) => decodeURIComponent(location.href).includes(text), text);
  }

  /** What a button puts on the clipboard. */
  async copied(name) {
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await this.press(name);
    // The page's write may end after the click has.
    return this.page.evaluate(async () => {
      const deadline = Date.now() + 60_000;
      let text = "";
      while (!text && Date.now() < deadline) text = await navigator.clipboard.readText();
      return text;
    });
  }

  async facts(selector) {
    const texts = await this.page.locator(`${selector} :is(dt, dd)`).allTextContents();
    return Object.fromEntries(texts.flatMap((text, at) => (at % 2 === 0 ? [[text, texts[at + 1]]] : [])));
  }
}

/** Runs a copied recipe by the command, in a new folder that holds `files`. It gives a way to run more there. */
export async function runRecipe(t, recipe, files) {
  const folder = scratch(t);
  for (const [name, bytes] of Object.entries({ ...files, "recipe.yaml": recipe }))
    writeFileSync(join(folder, name), bytes);
  // Not synchronously, since this process serves its URLs.
  await promisify(execFile)(nativePath("swathe"), ["run", "recipe.yaml"], { cwd: folder });
  return (output, command = "true") => shell(folder, command, output);
}

export const isDrawn = (colour) => colour.some((level) => level > 12);

function shellOptions(folder) {
  const PATH = `${dirname(nativePath("swathe"))}:${process.env.PATH}`;
  return { cwd: folder, env: { ...process.env, TMPDIR: folder, PATH }, stdio: "pipe" };
}

/** As `shell`, for a command that reads URLs which this process serves. */
export async function runCommand(folder, text, output) {
  await promisify(execFile)("sh", ["-ec", text], shellOptions(folder));
  return readFileSync(join(folder, output));
}

/** Runs shell text in `folder` with the native command on the path, and gives the output that it is to write. */
export function shell(folder, text, output) {
  mkdirSync(folder, { recursive: true });
  execFileSync("sh", ["-ec", text], shellOptions(folder));
  return readFileSync(join(folder, output));
}

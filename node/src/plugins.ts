// Loading users' JavaScript: packages that they name, and the files in their own configuration folder.
import { readFile, readdir, realpath } from "node:fs/promises";
import { createRequire } from "node:module";
import { isAbsolute, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

import type { Engine } from "../../pkg/src/engine.js";
import { SwatheError, messageOf } from "../../pkg/src/error.js";
import { type HookDefinition, describeHook } from "../../pkg/src/hook.js";
import { isListOfNames } from "../../pkg/src/options.js";
import { type ReaderDefinition, describeReader } from "../../pkg/src/reader.js";
import { hasCode } from "./files.js";

/** The keys of `swathe` in a package.json. Each has a file, or a list of files. */
const CODE = ["hooks", "readers"] as const;
const DOCUMENTS = ["presets", "profiles", "bundles", "recipes", "modules"];

type Added = Pick<Engine, "hooks" | "readers" | "documents">;

/** Loads plugins into one engine, each once. */
export class Plugins {
  readonly #engine: Engine;
  readonly #loaded = new Map<string, Promise<void>>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Loads an installed package by its name, or a package's folder. */
  async load(name: string): Promise<void> {
    const manifest = await findManifest(name);
    const loading = this.#loaded.get(manifest) ?? readPackage(manifest).then((added) => this.#add(added));
    this.#loaded.set(manifest, loading);
    await loading.catch((error: unknown) => {
      this.#loaded.delete(manifest);
      throw error;
    });
  }

  /** Loads the modules in `hooks` and `readers` under `~/.swathe`, in order of name. */
  async loadFromHome(): Promise<void> {
    const { SWATHE_HOME, HOME, USERPROFILE } = process.env;
    const home = HOME || USERPROFILE;
    const root = SWATHE_HOME || (home && join(home, ".swathe"));
    if (!root) return;
    const added: Added = { hooks: [], readers: [], documents: [] };
    for (const kind of CODE) {
      const names = await readdir(join(root, kind)).catch((error: unknown) => {
        if (hasCode(error, "ENOENT", "ENOTDIR")) return [];
        throw new SwatheError("io", `cannot list it: ${messageOf(error)}`, { file: join(root, kind) });
      });
      for (const name of names.filter((name) => /^[^._].*\.[cm]?js$/.test(name)).sort()) {
        const path = resolve(root, kind, name);
        await importInto(added, kind, path, path);
      }
    }
    this.#add(added);
  }

  /** Called once all of a plugin has loaded, so that a faulty one adds nothing. */
  #add({ hooks, readers, documents }: Added): void {
    this.#engine.hooks.push(...hooks);
    this.#engine.readers.push(...readers);
    this.#engine.documents.unshift(...documents);
  }
}

/** A package's `exports` may hide its package.json from `require.resolve`, so the same folders are searched here. */
async function findManifest(name: string): Promise<string> {
  if (typeof name !== "string" || !name)
    throw new SwatheError("invalid_argument", "a plugin is given by its name");
  const isPath = name.startsWith(".") || isAbsolute(name);
  const searched = (from: string) => createRequire(from).resolve.paths(name) ?? [];
  const folders = isPath ? ["."] : [resolve("_"), import.meta.url].flatMap(searched);
  for (const folder of folders) {
    const found = await realpath(resolve(folder, name, "package.json")).catch(() => undefined);
    if (found) return found;
  }
  const remedy = isPath
    ? "there is no package.json in that folder"
    : "install it with npm, or give its folder as ./NAME";
  throw new SwatheError("not_found", `cannot find the plugin \`${name}\`; ${remedy}`);
}

async function readPackage(manifest: string): Promise<Added> {
  const fault = (message: string, cause?: unknown) =>
    new SwatheError("invalid_argument", message, { file: manifest, cause });
  const parse = (text: string) => Object(JSON.parse(text)) as { name?: unknown; swathe?: unknown };
  const { name, swathe } = await readFile(manifest, "utf8")
    .then(parse)
    .catch((cause: unknown) => Promise.reject(fault(`cannot read it: ${messageOf(cause)}`, cause)));
  if (typeof swathe !== "object" || !swathe) throw fault("it has no `swathe` object, so it is not a plugin");
  const declared = Object.entries(swathe).map(([key, listed]): [string, string[]] => {
    const [files, keys] = [[listed].flat(), [...CODE, ...DOCUMENTS]];
    if (!keys.includes(key)) throw fault(`unknown key \`swathe.${key}\`; the choices are ${keys.join(", ")}`);
    if (!isListOfNames(files)) throw fault(`\`swathe.${key}\` must be a file or a list of files`);
    return [key, files.map((file) => resolve(manifest, "..", file))];
  });
  const added: Added = { hooks: [], readers: [], documents: [] };
  for (const [key, paths] of declared) {
    for (const path of paths) {
      await realpath(path).catch(() =>
        Promise.reject(fault(`\`swathe.${key}\` names ${path}, which is missing`)),
      );
      if (key === "hooks" || key === "readers")
        await importInto(added, key, path, typeof name === "string" ? name : path);
      else added.documents.push({ noun: key.slice(0, -1), path });
    }
  }
  return added;
}

/** A module's default export is a definition, or a list of them. */
async function importInto(
  added: Added,
  kind: (typeof CODE)[number],
  path: string,
  origin: string,
): Promise<void> {
  try {
    const exported = ((await import(pathToFileURL(path).href)) as { default?: unknown }).default;
    if (!exported) throw new TypeError("it has no default export");
    for (const definition of [exported].flat()) {
      if (kind === "hooks") added.hooks.push(describeHook(definition as HookDefinition, origin));
      else added.readers.push(describeReader(definition as ReaderDefinition, origin));
    }
  } catch (cause) {
    throw new SwatheError("invalid_argument", `cannot load its ${kind}: ${messageOf(cause)}`, {
      file: path,
      cause,
    });
  }
}

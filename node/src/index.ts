import { engine } from "../../pkg/src/api.js";
import { command } from "./command.js";
import { Plugins } from "./plugins.js";

export * from "../../pkg/src/index.js";

declare module "../../pkg/src/runtime.js" {
  interface Outputs {
    path: string;
  }
}

const plugins = new Plugins(engine);

/** Adds the hooks, readers, presets and profiles that a package declares. Give its name, or the path of its folder. */
export const loadPlugin = (name: string): Promise<void> => plugins.load(name);

/** @internal What the package's `bin` runs. It is here so that plugins which import `swathe` share its engine. */
export const _command = (words: string[]): Promise<number> => command(words, engine, plugins);

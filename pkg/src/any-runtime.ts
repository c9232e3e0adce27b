// The package's types for a compiler that resolves neither the `node` nor the `browser` condition, as under
// `moduleResolution: bundler`. The globals that the program declares then show where it may run. This file has no code.

export * from "./index.js";

type InNode<T, Otherwise> = typeof globalThis extends { process: { versions: object } } ? T : Otherwise;
type InBrowser<T, Otherwise> = typeof globalThis extends { document: object } ? T : Otherwise;

declare module "./runtime.js" {
  interface Outputs {
    /** A program that has the globals of both may use an output as either. */
    anyRuntime: InBrowser<InNode<string & File, File>, string>;
  }
}

/** Only in Node. Adds the hooks, readers, presets and profiles that a package declares. Give its name, or its folder. */
export declare const loadPlugin: InNode<(name: string) => Promise<void>, never>;

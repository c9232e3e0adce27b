// Fails if a crate's top-level modules import each other in a cycle, or if a crate has grown too large.

import { readdirSync, readFileSync } from "node:fs";

const MAX_LINES = 10_000;
const ROOT = "the crate's root";

/** The paths of a `use` tree: `a::{b, c::d}` gives `a::b` and `a::c::d`. */
function paths(tree) {
  const group = /((?:\w+::)+)\{([^{}]*)\}/;
  while (group.test(tree)) {
    tree = tree.replace(group, (_, prefix, items) => items.replace(/[^,]+/g, (item) => prefix + item.trim()));
  }
  return tree.split(",").map((path) => path.trim().split("::"));
}

/** For each top-level module, the others that it imports. An item that the root re-exports counts for its own module. */
function importsOf(files) {
  const code = (text) => text.replace(/^#\[cfg\(test\)\]\nmod \w+ \{[^]*?^\}/gm, "").replace(/\/\/.*/g, "");
  const isRoot = (file) => file === "lib.rs" || file === "main.rs";
  const modules = new Set(
    [...files.keys()].filter((file) => !isRoot(file)).map((file) => file.split(/[/.]/)[0]),
  );
  const root = code(files.get("lib.rs") ?? files.get("main.rs"));
  const owners = new Map();
  for (const [, tree] of root.matchAll(/\buse ([^;]+);/g)) {
    for (const path of paths(tree)) {
      owners.set(
        path.at(-1).split(" ").at(-1),
        path.find((part) => part !== "self" && part !== "crate"),
      );
    }
  }
  for (const [file, text] of files) {
    for (const [, name] of text.matchAll(/#\[macro_export\]\nmacro_rules! (\w+)/g)) {
      if (!isRoot(file)) owners.set(name, file.split(/[/.]/)[0]);
    }
  }
  const imports = new Map([ROOT, ...modules].map((name) => [name, new Set()]));
  for (const [file, text] of files) {
    if (isRoot(file)) continue;
    const parts = file.replace(/(\/mod)?\.rs$/, "").split("/");
    const trees = code(text).matchAll(
      /\buse ((?:crate|super)::[^;]+);|(?<![\w$])((?:crate|super)(?:::\w+)+)/g,
    );
    for (const path of [...trees].flatMap(([, tree, inline]) => paths(tree ?? inline))) {
      const steps = path[0] === "crate" ? 1 : path.filter((part) => part === "super").length;
      const name = path[steps]?.split(" ")[0];
      if (!name || (path[0] === "super" && steps < parts.length)) continue;
      const owner = modules.has(name) ? name : (owners.get(name) ?? ROOT);
      if (owner !== parts[0] && imports.has(owner)) imports.get(parts[0]).add(owner);
    }
  }
  const rootBody = root.replace(/\b(use|mod) [^;]+;/g, "");
  for (const [word, hasPath] of rootBody.matchAll(/(?<![\w.]|(?<!self|crate)::)\w+(?=(::)?)/g)) {
    const owner = hasPath && modules.has(word) ? word : owners.get(word);
    if (modules.has(owner)) imports.get(ROOT).add(owner);
  }
  return imports;
}

/** The shortest chain of imports that leads from `start` back to it. */
function cycleThrough(imports, start) {
  const chains = [[start]];
  const seen = new Set();
  for (const chain of chains) {
    for (const next of imports.get(chain.at(-1))) {
      if (next === start) return [...chain, start];
      if (!seen.has(next)) chains.push([...chain, next]);
      seen.add(next);
    }
  }
}

const crates = process.argv[2] ?? "crates";
const faults = [];
for (const crate of readdirSync(crates)) {
  const folder = `${crates}/${crate}/src`;
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".rs"));
  const files = new Map(
    names.map((name) => [name.replaceAll("\\", "/"), readFileSync(`${folder}/${name}`, "utf8")]),
  );
  const lines = [...files.values()].reduce((sum, text) => sum + text.split("\n").length - 1, 0);
  if (lines > MAX_LINES && crate !== "formats") faults.push(`${crate}: ${lines} lines, over ${MAX_LINES}`);
  const imports = importsOf(files);
  const cycles = [...imports.keys()].map((start) => cycleThrough(imports, start)).filter(Boolean);
  const distinct = new Map(cycles.map((cycle) => [cycle.slice(1).sort().join(), cycle]));
  for (const cycle of distinct.values()) faults.push(`${crate}: import cycle: ${cycle.join(" -> ")}`);
}
faults.forEach((fault) => console.error(fault));
process.exitCode = faults.length ? 1 : 0;

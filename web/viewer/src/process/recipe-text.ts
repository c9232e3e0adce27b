// A recipe as YAML, as a command and as JavaScript. Whatever a name or a value holds, it stays text.
import type { Args } from "../schema.js";
import type { Recipe, Step } from "./recipe.js";

/** JSON that both YAML and JavaScript read. Control characters become `\u` escapes, since a recipe takes `\n` as part of a Windows path. */
function json(value: unknown): string {
  const escape = (letter: string) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value)
    .replace(/\\[\\"bfnrt]/g, (pair) => (pair === "\\\\" ? pair : escape(JSON.parse(`"${pair}"`) as string)))
    .replace(/[\u007f-\u009f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g, escape);
}

function yaml(value: unknown): string {
  if (typeof value !== "string") return json(value);
  if (
    /^[a-z][\w./-]*(:\d+)?$/i.test(value) &&
    !/^(true|false|null|yes|no|on|off|y|n|inf|infinity|nan)$/i.test(value)
  )
    return value;
  return /^\{[ -&(-~]*$/.test(value) ? `'${value}'` : json(value);
}

export function asYaml({ modules, global_hooks: hooks, ...settings }: Recipe): string {
  const pairs = (object: object, indent: string) =>
    Object.entries(object).map(([key, value]) => `${indent}${yaml(key)}: ${yaml(value)}`);
  const item = (key: string, name: string, args: Args, indent: string) => {
    const lines = pairs(args, `${indent}    `);
    return [`${indent}- ${key}: ${yaml(name)}`, ...(lines.length > 0 ? [`${indent}  args:`, ...lines] : [])];
  };
  const hookList = (key: string, steps: Step[], indent: string) => [
    ...(steps.length > 0 ? [`${indent}${key}:`] : []),
    ...steps.flatMap(({ name, args }) => item("name", name, args, `${indent}  `)),
  ];
  const sources = modules.flatMap(({ path, args = {}, hooks: own = [] }) => [
    ...item("path", path, args, "  "),
    ...hookList("hooks", own, "    "),
  ]);
  return [...pairs(settings, ""), "modules:", ...sources, ...hookList("global_hooks", hooks, ""), ""].join(
    "\n",
  );
}

/** The hooks of a recipe's only source may as well be global, which a command can spell. */
function flattened(recipe: Recipe): Recipe {
  if (recipe.modules.length !== 1) return recipe;
  const { hooks = [], ...only } = recipe.modules[0]!;
  return { ...recipe, modules: [only], global_hooks: [...hooks, ...recipe.global_hooks] };
}

const hasModuleHooks = ({ modules }: Recipe) => modules.some(({ hooks }) => hooks);

const shellWord = (word: string) =>
  /^[\w./:=,@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** Arguments as `k=v,k=v`, or undefined if that syntax cannot hold them. */
function pairsOf(args: Args = {}): string | undefined {
  const pairs = Object.entries(args).map(([key, value]) => {
    if (!/^\w+$/.test(key)) return undefined;
    if (typeof value === "number" || typeof value === "boolean") return `${key}=${value}`;
    if (/["\p{C}]/u.test(value)) return undefined;
    const readsAsOther = /,|^\s|\s$|^(true|false|yes|no)$/i.test(value) || !Number.isNaN(Number(value));
    return readsAsOther ? `${key}="${value}"` : `${key}=${value}`;
  });
  return pairs.includes(undefined) ? undefined : pairs.join();
}

function hookString({ name, args }: Step): string | undefined {
  const pairs = pairsOf(args);
  return pairs === "" ? name : pairs && `${name}:${pairs}`;
}

/** A POSIX shell command. If flags cannot express the recipe, the command writes it to a temporary file and runs that. */
export function asCommand(given: Recipe): string {
  const recipe = flattened(given);
  const hooks = recipe.global_hooks.map(hookString);
  const paths = recipe.modules.map(({ path }) => path);
  const readerArgs = recipe.modules.map(({ args }) => pairsOf(args));
  const hasOddPath = paths.some((path) => /\p{C}|\.ya?ml$/iu.test(path));
  if ([...hooks, ...readerArgs].includes(undefined) || hasOddPath || hasModuleHooks(recipe)) {
    return `recipe="$(mktemp -d)/recipe.yaml"\ncat > "$recipe" <<'END'\n${asYaml(recipe)}END\nswathe run "$recipe"\n`;
  }
  // A bare word could be taken for a module or a flag.
  const source = (path: string) =>
    shellWord(/^https?:\/\/|^\w[\w-]*\.[\w.]+$/.test(path) ? path : `./${path}`);
  const lines = [
    `swathe run ${paths.map(source).join(" ")}`,
    ...readerArgs.map((pairs, at) => pairs && `--reader-args-for ${source(paths[at]!)} ${shellWord(pairs)}`),
    recipe.region && `--region=${shellWord(recipe.region)}`,
    recipe.region_srs && `--region-srs ${shellWord(recipe.region_srs)}`,
    ...hooks.map((hook) => `--global-hook ${shellWord(hook ?? "")}`),
  ];
  return `${lines.filter(Boolean).join(" \\\n  ")}\n`;
}

export function asJavaScript(given: Recipe): string {
  const recipe = flattened(given);
  if (hasModuleHooks(recipe)) {
    const lines = Object.entries(recipe).map(([key, value]) => `  ${key}: ${json(value)},`);
    return ['import { run } from "swathe";', "", "const { outputs } = await run({", ...lines, "});", ""].join(
      "\n",
    );
  }
  const { modules, global_hooks: hooks, region, region_srs: regionSrs } = recipe;
  const object = (fields: object) => {
    const key = (name: string) => (/^[a-z]\w*$/i.test(name) ? name : `[${json(name)}]`);
    const pairs = Object.entries(fields).flatMap(([name, value]) =>
      value === undefined ? [] : `${key(name)}: ${json(value)}`,
    );
    return pairs.length > 0 ? `{ ${pairs.join(", ")} }` : "";
  };
  const call = (first: string, fields: object) => [first, object(fields)].filter(Boolean).join(", ");
  const paths = modules.map(({ path, args }) => (args ? object({ source: path, ...args }) : json(path)));
  const source = paths.length === 1 ? paths.join() : `[${paths.join(", ")}]`;
  return [
    'import { read } from "swathe";',
    "",
    `const { outputs } = await read(${call(source, { region, regionSrs })})`,
    ...hooks.map(({ name, args }) => `  .pipe(${call(json(name), args)})`),
    "  .run();",
    "",
  ].join("\n");
}

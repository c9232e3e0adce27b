import { SwatheError } from "./error.js";

/** Refuses a mistyped name among options that never reach the core, which checks the others. */
export function checkOptions(call: string, options: unknown, known: readonly string[]): void {
  if (options === undefined) return;
  if (typeof options !== "object" || options === null || Array.isArray(options))
    throw new SwatheError("invalid_argument", `the options of ${call} are an object`);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const choices = known.length > 0 ? `the choices are ${known.join(", ")}` : "it takes none";
  throw new SwatheError("invalid_argument", `unknown option \`${unknown}\` of ${call}; ${choices}`);
}

export function isListOfNames(list: unknown): list is string[] {
  return Array.isArray(list) && list.every((name) => typeof name === "string" && name !== "");
}

/** The origin that lists show for a hook or a reader that no plugin brought. */
export const REGISTERED = "registered";

// The arguments of hooks and readers, as their own schemas describe them.

export type Value = string | number | boolean;
export type Args = Readonly<Record<string, Value>>;

/** What an argument holds, by its schema's `x-role`. */
type Role = "file" | "crs" | "unit" | "column" | "overwrite" | "redundant";

interface Schema {
  type?: string | string[];
  enum?: unknown[];
  const?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  description?: string;
  "x-role"?: Role;
  properties?: Record<string, Schema>;
  required?: string[];
}

export interface Field {
  name: string;
  description: string;
  isRequired: boolean;
  role?: Role | undefined;
  /** JSON's types, other than null. */
  types: string[];
  choices: string[];
}

function alternatives(schema: Schema): Schema[] {
  return [
    schema,
    ...[...(schema.anyOf ?? []), ...(schema.oneOf ?? []), ...(schema.allOf ?? [])].flatMap(alternatives),
  ];
}

export function fieldsOf(given: unknown): Field[] {
  const { properties = {}, required = [] } = (given ?? {}) as Schema;
  return Object.entries(properties).map(([name, schema]) => {
    const all = alternatives(schema);
    const types = [...new Set(all.flatMap(({ type }) => type ?? []))].filter((type) => type !== "null");
    const choices = all
      .flatMap((each) => each.enum ?? [each.const])
      .filter((choice) => typeof choice === "string");
    const { description = "", "x-role": role } = schema;
    return { name, description, isRequired: required.includes(name), role, types, choices };
  });
}

/** The fields that matter in a page, where no output exists yet, and any argument that is set, even an unknown one. */
export function usefulFields(known: readonly Field[], args: Args): Field[] {
  const isUseful = ({ name, role }: Field) => name in args || (role !== "redundant" && role !== "overwrite");
  const unknown = Object.keys(args).filter((name) => !known.some((field) => field.name === name));
  return [
    ...known.filter(isUseful),
    ...unknown.map((name) => ({ name, description: "", isRequired: false, types: [], choices: [] })),
  ];
}

/** Typed text as a boolean or a number if `types` allows that, and otherwise as text. The package validates it. */
export function valueOf(typed: string, types: readonly string[] = []): Value | undefined {
  const text = typed.trim();
  const takes = (...kinds: string[]) => types.length === 0 || kinds.some((kind) => types.includes(kind));
  if (text === "") return undefined;
  if (takes("boolean") && (text === "true" || text === "false")) return text === "true";
  return takes("number", "integer") && Number.isFinite(Number(text)) ? Number(text) : text;
}

export function withValue(args: Args, name: string, value: Value | undefined): Args {
  const changed = { ...args, [name]: value ?? "" };
  if (value === undefined) delete changed[name];
  return changed;
}

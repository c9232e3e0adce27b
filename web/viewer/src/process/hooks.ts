// The hooks that can be added, and their arguments as their own schemas describe them.
import { catalog } from "swathe";

import type { Value } from "./chain.js";

/** They run programs, or serve a disk that a page does not have. */
const NOT_IN_A_PAGE = [
  "exec",
  "parquet-write",
  "copy-artifact",
  "pipe",
  "list",
  "dryrun",
  "stream-inf",
  "sidecar",
];
/** How the descriptions begin of arguments that add nothing. */
const REDUNDANT = /^(Accepted as in|Another name for|The same as|Fetchez's|Replaces the output)/;

interface Schema {
  type?: string | string[];
  enum?: unknown[];
  const?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
}

export interface Field {
  name: string;
  description: string;
  isRequired: boolean;
  isRedundant: boolean;
  /** JSON's types, other than null. */
  types: string[];
  choices: string[];
}

export interface HookForm {
  names: string[];
  description: string;
  stage: string;
  fields: Field[];
}

function alternatives(schema: Schema): Schema[] {
  return [
    schema,
    ...[...(schema.anyOf ?? []), ...(schema.oneOf ?? []), ...(schema.allOf ?? [])].flatMap(alternatives),
  ];
}

function fieldsOf({ properties = {}, required = [] }: Schema): Field[] {
  return Object.entries(properties).map(([name, schema]) => {
    const [all, description] = [alternatives(schema), schema.description ?? ""];
    const types = [...new Set(all.flatMap(({ type }) => type ?? []))].filter((type) => type !== "null");
    const choices = all
      .flatMap((each) => each.enum ?? [each.const])
      .filter((choice) => typeof choice === "string");
    return {
      name,
      description,
      isRequired: required.includes(name),
      isRedundant: REDUNDANT.test(description),
      types,
      choices,
    };
  });
}

let listed: Promise<HookForm[]> | undefined;

export function hookForms(): Promise<HookForm[]> {
  return (listed ??= catalog("hooks").then(
    ({ items }) =>
      items
        .filter(({ names }) => !names.some((name) => NOT_IN_A_PAGE.includes(name)))
        .map(({ names, description, stages, arguments: schema }) => ({
          names,
          description,
          stage: stages[0] ?? "stream",
          fields: fieldsOf(schema ?? {}),
        })),
    (error: unknown) => {
      listed = undefined;
      throw error;
    },
  ));
}

/** What was typed, as the narrowest type that the field takes. The package says if it will not do. */
export function valueOf({ types }: Field, typed: string): Value | undefined {
  const text = typed.trim();
  const takes = (...kinds: string[]) => types.length === 0 || kinds.some((kind) => types.includes(kind));
  if (text === "") return undefined;
  if (takes("boolean") && (text === "true" || text === "false")) return text === "true";
  return takes("number", "integer") && Number.isFinite(Number(text)) ? Number(text) : text;
}

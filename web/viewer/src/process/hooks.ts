// The hooks that can be added.
import { catalog } from "swathe";

import { Result } from "../result.js";
import { type Field, fieldsOf } from "../schema.js";
import { tab } from "../state.js";

/** Hooks that run programs or need a disk, neither of which a page has. */
const NOT_IN_A_PAGE = ["exec", "copy-artifact", "pipe", "list", "dryrun", "stream-inf", "sidecar"];

export interface HookForm {
  names: string[];
  description: string;
  stage: string;
  fields: Field[];
}

let isWanted = false;

export const hookListing = new Result({
  inputs() {
    isWanted ||= tab.value === "process";
    return isWanted ? {} : undefined;
  },
  work: async (): Promise<HookForm[]> =>
    (await catalog("hooks")).items
      .filter(({ names }) => !names.some((name) => NOT_IN_A_PAGE.includes(name)))
      .map(({ names, description, stages, arguments: schema }) => ({
        names,
        description,
        stage: stages[0] ?? "stream",
        fields: fieldsOf(schema),
      })),
});

/** The hooks' forms. The list is empty until the Process tab is first shown. */
export const hookForms = (): HookForm[] => hookListing.value ?? [];
export const formOf = (name: string): HookForm | undefined =>
  hookForms().find(({ names }) => names.includes(name));
export const takes = (hook: string, argument: string): boolean =>
  formOf(hook)?.fields.some(({ name }) => name === argument) ?? false;

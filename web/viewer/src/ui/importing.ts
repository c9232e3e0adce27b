// Whose import settings are on show.
import { signal } from "@preact/signals-core";

import type { Member } from "../data/members.js";

export const importing = signal<{ member: Member; field: string | undefined } | undefined>(undefined);

/** The focus goes to `field`. */
export function showImport(member: Member, field?: string): void {
  importing.value = { member, field };
}

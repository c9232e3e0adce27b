// Keeps the address up to date, with an entry of the browser's history for each scene.
import { computed } from "@preact/signals-core";
import { catalog } from "swathe";

import {
  type Member,
  hasFailed,
  isSource,
  leaving,
  members,
  refused,
  replaceMembers,
  unopened,
} from "./data/members.js";
import { isAwaited, reopen } from "./data/open.js";
import { overviews } from "./data/overview.js";
import type { Input } from "./data/source.js";
import {
  type View,
  inputsOf,
  isReadable,
  linkOf,
  lookOf,
  restore,
  restoreBudget,
  restoreCamera,
  viewOf,
  workOf,
} from "./link.js";
import { PRODUCTS, type Product } from "./process/products.js";
import { attachments, isFromLink, untrusted } from "./process/steps.js";
import { zones } from "./process/zones.js";
import { onChange, watchSettled } from "./reactions.js";
import { isEqual } from "./result.js";
import type { Rig } from "./scene/rig.js";
import { frame, sources, tab } from "./state.js";
import { tell } from "./tasks.js";

/** Browsers limit how often an address may change. */
const LOOK_MILLISECONDS = 400;

/** The state of a history entry. It survives a reload, and a link cannot supply one. */
interface Entry {
  id: number;
  /** The products whose hooks are the user's own. */
  trusted: readonly Product[];
}

const newEntry = (): Entry => ({ id: Math.random(), trusted: [] });
const localParts = () => ({ members: members.value, zones: zones.value, attachments: attachments.value });

/** The local files of each entry, which no address can hold. */
const held = new Map<number, ReturnType<typeof localParts>>();
let entry = newEntry();
/** A view is in the CRS of its first source, so it may have to wait until that is open. */
let waiting: { view: View; first: string | undefined } | undefined;
/** The scene to go back to, until some of the new one has been read to its end. */
let previous: { address: URL; entry: Entry } | undefined;

export const currentLink = (rig: Rig): string => linkOf(rig, waiting?.view);

/** Opens what the address names, or else the sample, and from then on keeps the two together. */
export function keepHistory(rig: Rig): void {
  visit(new URL(location.href), history.state as Entry | null, rig);
  // The package is loaded now, and not once the user has dropped a file.
  if (members.value.every(isAwaited)) void catalog("readers");
  addEventListener("popstate", ({ state }) => visit(new URL(location.href), state as Entry | null, rig));

  onChange(leaving, () => {
    if (members.value.length === 0) return;
    write(rig);
    previous = sources.value.length > 0 ? { address: new URL(location.href), entry } : undefined;
    [entry, waiting] = [newEntry(), undefined];
    history.pushState(entry, "");
  });
  const isProven = computed(() => overviews().some((layer) => layer.status === "loaded"));
  onChange(isProven, () => isProven.value && (previous = undefined));
  let before = { members: members.value, frame: frame.value };
  onChange(members, () =>
    queueMicrotask(() => {
      // A source that arrives late would otherwise make the camera fit the data afresh.
      const isLate = before.frame === frame.value && isEqual(pathsOf(before.members), pathsOf(members.value));
      if (isLate && !waiting) restoreCamera(viewOf(new URL(location.href)), rig);
      before = { members: members.value, frame: frame.value };
      settle(rig);
    }),
  );
  watchSettled(
    () => [workOf(), localParts(), untrusted.value],
    0,
    () => write(rig),
  );
  watchSettled(
    () => [rig.moved.value, lookOf(rig)],
    LOOK_MILLISECONDS,
    () => write(rig),
  );
}

const pathsOf = (all: readonly Input[]) => all.map(({ path }) => path);
const isSame = (a: Input, b: Input | undefined) => a.path === b?.path && isEqual(a.args, b.args);

function write(rig: Rig): void {
  // An address that names nothing that will do stays as it came.
  if (members.value.length === 0 && !held.has(entry.id)) return;
  if (!waiting) entry = { ...entry, trusted: PRODUCTS.filter((made) => !untrusted.value.includes(made)) };
  held.set(entry.id, localParts());
  history.replaceState(entry, "", currentLink(rig));
}

function visit(address: URL, state: Entry | null, rig: Rig): void {
  const [view, own] = [viewOf(address), state && held.get(state.id)];
  const known = [...(own?.members ?? []), ...members.value];
  const inputs = inputsOf(address);
  const wanted = inputs.map((input): Member => known.find((member) => isSame(input, member)) ?? input);
  const isShown = isEqual(wanted, members.value);
  if (isShown && state?.id === entry.id) return;

  [entry, previous] = [state ?? newEntry(), undefined];
  if (!isReadable(view))
    tell("note", "This link is from another version of the viewer, so only its data is opened.");
  waiting = { view: isReadable(view) ? view : new URLSearchParams(), first: wanted[0]?.path };
  restoreBudget(waiting.view);
  if (!isShown) replaceMembers(wanted);
  if (own) [zones.value, attachments.value] = [own.zones, own.attachments];
  settle(rig);
  const due = unopened.value.filter((member) => !isAwaited(member));
  if (due.length > 0) void reopen(due);
}

/** Follows a change of the scene's members. */
function settle(rig: Rig): void {
  const [all, [first]] = [members.value, members.value];
  if (previous && first && all.every(hasFailed)) {
    visit(previous.address, previous.entry, rig);
    refused.value = all;
    return history.back();
  }
  if (waiting && waiting.first !== first?.path) waiting = undefined;
  if (!first) return;
  if (sources.value.length === 0) {
    waiting ??= { view: viewOf(new URL(location.href)), first: first.path };
  } else if (waiting && (isSource(first) || waiting.view.get("crs") === frame.value?.srs)) {
    const { view } = waiting;
    waiting = undefined;
    restore(view, rig, entry.trusted);
    if (isFromLink.value) tab.value = "process";
    write(rig);
  }
}

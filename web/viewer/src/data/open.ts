// Opens files into the scene.
import { onChange } from "../reactions.js";
import type { Args } from "../schema.js";
import { sources } from "../state.js";
import { Latest, attempt, forget, tell } from "../tasks.js";
import { srsOf } from "./frame.js";
import {
  type Member,
  inputOf,
  isSource,
  leaving,
  members,
  refused,
  replaceMembers,
  setMembers,
  unopened,
} from "./members.js";
import { type Input, isRemote, openSource } from "./source.js";

/** The topic of what the user is told about opening. */
export const OPENING = "opening";
const NO_CRS = "no CRS";

const latest = new Latest();

const isCrsMixed = () => new Set(sources.value.map(({ info }) => !srsOf(info))).size > 1;

onChange(sources, () => isCrsMixed() || forget(NO_CRS));

/** A local file that a link names. */
export const isAwaited = (member: Member): boolean => member.files.length === 0 && !isRemote(member);

/** Replaces the scene, adds to it, or gives it the files that it awaits. If none opens, the scene stays as it is. */
export async function open(inputs: readonly Input[], { add = false } = {}): Promise<void> {
  if (inputs.length === 0) return;
  forget(OPENING);
  const awaited = (input: Input) => unopened.value.find((own) => isAwaited(own) && own.path === input.path);
  const adds = add || inputs.some(awaited);
  const asLinked = inputs.map((input) => ({ ...input, args: awaited(input)?.args ?? input.args }));
  const found = await openEach(asLinked, adds ? undefined : latest.renew());
  if (!found) return;
  if (adds) {
    // A file takes the place of its namesake that is not open.
    const places = members.value.map(
      (own) => (!isSource(own) && found.find(({ path }) => path === own.path)) || own,
    );
    setMembers(distinct([...places, ...found.filter((own) => !places.includes(own))]));
  } else if (found.some(isSource) || members.value.length === 0) {
    leaving.fire();
    replaceMembers(distinct(found));
  } else {
    refused.value = found;
  }
  if (isCrsMixed()) {
    const text =
      "Some files have no CRS. They are drawn at their own coordinates, which may not match the others’.";
    tell("note", text, { topic: NO_CRS });
  }
}

/** Opens some files again, each with the reader arguments that `argsOf` gives it. */
export const reopen = (some: readonly Member[], argsOf = (own: Member): Args => own.args): Promise<void> =>
  reopenAs(some, (own) => ({ ...inputOf(own), args: argsOf(own) }));

/** Opens some files again, each with the files that `filesOf` gives it. */
export const reopenWith = (some: readonly Member[], filesOf: (own: Member) => File[]): Promise<void> =>
  reopenAs(some, (own) => ({ ...inputOf(own), files: filesOf(own) }));

async function reopenAs(some: readonly Member[], changed: (own: Member) => Input): Promise<void> {
  const again = (own: Member) => (some.includes(own) ? changed(own) : inputOf(own));
  if (some.some((own) => refused.value.includes(own))) return open(refused.value.map(again));
  const found = await openEach(some.map(again));
  if (found) setMembers(members.value.map((own) => found[some.indexOf(own)] ?? own));
}

/** Opens the inputs in turn. Returns undefined if the user cancels. */
function openEach(inputs: readonly Input[], stop?: AbortSignal): Promise<Member[] | undefined> {
  const label = inputs.length === 1 ? `Opening ${inputs[0]?.name}` : `Opening ${inputs.length} files`;
  return attempt(
    label,
    async (watching) => {
      const found: Member[] = [];
      for (const input of inputs) {
        found.push(await openSource(input, watching).catch((error: unknown) => ({ ...input, error })));
        watching.signal.throwIfAborted();
      }
      return found;
    },
    stop,
  );
}

/** A recipe knows files by name, so two cannot share one. */
function distinct(all: Member[]): Member[] {
  return all.filter(({ name, path }, at) => {
    const isFirst = all.findIndex((other) => other.path === path) === at;
    const text = `A file named ${name} is open already. Rename one of them to open both.`;
    if (!isFirst) tell("error", text, { topic: OPENING });
    return isFirst;
  });
}

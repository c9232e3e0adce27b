// An error as its cause, and a button for each setting that gets past it.
import { type Remedy, SwatheError } from "swathe";

import { type Member, members } from "../data/members.js";
import { reopen } from "../data/open.js";
import { namedBy } from "../data/readers.js";
import { takes } from "../process/hooks.js";
import { runFetchingGrids } from "../process/run.js";
import { setArgument, setSteps, steps } from "../process/steps.js";
import { setZoneArgument } from "../process/zones.js";
import { type Value, valueOf, withValue } from "../schema.js";
import { isSheetOpen, tab } from "../state.js";
import { messageOf } from "../tasks.js";
import { drawArea } from "./box-edges.js";
import { type Child, button, h, prose } from "./dom.js";
import { reveal } from "./fields.js";
import { showImport } from "./importing.js";

/** Returns the action that follows a remedy, or undefined if the page has none. */
export type RemedyHandler = (remedy: Remedy, error: SwatheError) => (() => unknown) | undefined;

/** A page cannot be given more memory, so every error of size also offers a smaller area. */
const SMALLER_AREA: Remedy = {
  kind: "option",
  name: "region",
  value: null,
  placeholder: "W/E/S/N",
  file: null,
  purpose: "take a smaller area",
};

/** An error's message and remedy buttons, then `more`. If no remedy has a button, the message keeps its own advice. */
export function advice(error: unknown, handler: RemedyHandler, ...more: Child[]): Child[] {
  const own = error instanceof SwatheError ? error : undefined;
  const remedies = own ? [...own.remedies, ...(own.code === "too_large" ? [SMALLER_AREA] : [])] : [];
  const buttons = remedies.map((remedy) => own && remedyButton(remedy, handler(remedy, own)));
  const cause = own && buttons.some(Boolean) && [own.file, own.reason].filter(Boolean).join(": ");
  return [
    h("p", {}, ...prose(cause || messageOf(error))),
    h("div", { className: "remedies" }, ...buttons, ...more),
  ];
}

function remedyButton(
  { name, value, placeholder, purpose }: Remedy,
  follow: (() => unknown) | undefined,
): Child {
  const label = purpose.replace(/^./, (letter) => letter.toUpperCase()) + (value === null ? "…" : "");
  const properties = { className: "remedy", title: `${name}=${value ?? placeholder}` };
  return follow && button(follow, properties, h("span", {}, ...prose(label)));
}

/** Sets an argument, or takes the user to its field if the value is theirs to choose. */
export function setOrShow(
  { name, value }: Remedy,
  set: (name: string, value?: Value) => unknown,
  show: () => void,
) {
  return value === null ? show : () => set(name, valueOf(value));
}

export const readerRemedies =
  (member: Member | undefined): RemedyHandler =>
  (remedy) => {
    if (!member || remedy.kind !== "reader_argument") return undefined;
    const set = (name: string, value?: Value) => reopen([member], ({ args }) => withValue(args, name, value));
    return setOrShow(remedy, set, () => showImport(member, remedy.name));
  };

const namedReaderRemedies: RemedyHandler = (remedy, error) =>
  readerRemedies(namedBy(error, remedy.file, members.value))(remedy, error);

function showField(form: string, name: string): void {
  [tab.value, isSheetOpen.value] = ["process", true];
  reveal(document.querySelector(form), name);
}

/** The page's own actions for remedies that name a run's options. For files that clash, the user closes one. */
const OPTION_ACTIONS = new Map([
  ["region", () => drawArea("box")],
  ["fetchGrids", () => void runFetchingGrids()],
  ["ext", () => void ([tab.value, isSheetOpen.value] = ["data", true])],
]);

/** Follows a remedy for a failed run. Most set an argument of the last hook that has one of that name. */
export const runRemedies: RemedyHandler = (remedy, error) => {
  const { kind, name, value } = remedy;
  if (kind === "reader_argument") return namedReaderRemedies(remedy, error);
  if (kind === "option" && OPTION_ACTIONS.has(name)) return OPTION_ACTIONS.get(name);
  if (kind === "earlier_hook") {
    const [, key, text] = /^(\w+)=(.*)$/s.exec(value ?? "") ?? [];
    return () => setSteps([{ name, args: key ? withValue({}, key, valueOf(text!)) : {} }, ...steps.value]);
  }
  const at = steps.value.findLastIndex((step) => takes(step.name, name));
  if (at < 0) return undefined;
  const show = () => showField(`#steps > :nth-child(${at + 1})`, name);
  return setOrShow(remedy, (argument, given) => setArgument(at, argument, given), show);
};

export const zoneRemedies: RemedyHandler = (remedy, error) =>
  remedy.kind === "hook_argument"
    ? setOrShow(remedy, setZoneArgument, () => showField("#zone-form", remedy.name))
    : namedReaderRemedies(remedy, error);

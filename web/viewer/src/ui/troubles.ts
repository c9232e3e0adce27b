// Files that are not open, or may be misread, and what the user can do about each.
import { signal } from "@preact/signals-core";
import { SwatheError } from "swathe";

import { takeFiles } from "../data/incoming.js";
import { type Member, type Unopened, hasFailed, refused, unopened } from "../data/members.js";
import { isAwaited, reopen } from "../data/open.js";
import { type Question, decline, question } from "../data/questions.js";
import { isRemote } from "../data/source.js";
import { stableComputed } from "../result.js";
import { type Child, button, h, iconButton, live, picker } from "./dom.js";
import { showImport } from "./importing.js";
import { advice, readerRemedies } from "./remedies.js";

const NAMED_AT_MOST = 3;

/** The files whose notices the user has dismissed. The Data tab still lists any that is not open. */
const dismissed = signal<readonly Member[]>([]);

const undismissed = <Own extends Member>(all: readonly Own[]) =>
  all.filter((own) => !dismissed.value.includes(own));
const failed = stableComputed(() => undismissed([...refused.value, ...unopened.value.filter(hasFailed)]));
const awaited = stableComputed(() => undismissed(unopened.value.filter(isAwaited)));
const dismissAll = (some: readonly Member[]) => (dismissed.value = [...dismissed.value, ...some]);

function namesOf(some: readonly Member[]): string {
  const names = some.slice(0, NAMED_AT_MOST).map(({ name }) => name);
  return new Intl.ListFormat("en").format(
    some.length > names.length ? [...names, `${some.length - names.length} more`] : names,
  );
}

function chooser(): Node[] {
  return picker(
    undefined,
    (files) => takeFiles(files, { add: true }),
    { className: "remedy" },
    "Choose files…",
  );
}

export function whyUnopened(member: Unopened): Child[] {
  const row = (...buttons: Child[]) => h("div", { className: "remedies" }, ...buttons);
  if (isAwaited(member))
    return [h("p", {}, "A link holds only the name of a local file."), row(...chooser())];
  const again = button(() => reopen([member]), {}, hasFailed(member) ? "Try again" : "Open");
  if (!hasFailed(member)) return [h("p", {}, "It is not open yet."), row(again)];
  const { error, name } = member;
  const settings = button(() => showImport(member), {}, "Import settings…");
  // Some errors, such as a crashed worker's, are not the file's own and do not name it.
  const isOwn = !(error instanceof SwatheError) || error.file !== undefined;
  return [
    !isOwn && h("strong", {}, name),
    ...advice(error, readerRemedies(member), (isRemote(member) || !isOwn) && again, settings),
  ];
}

function card(kind: "error" | "note", dismiss: () => unknown, ...content: Child[]): HTMLElement {
  return h(
    "div",
    { className: `card notice ${kind}`, role: kind === "error" ? "alert" : "status" },
    h("div", { className: "listing" }, ...content),
    iconButton("close", "Dismiss", dismiss),
  );
}

function failures(all: readonly Unopened[]): HTMLElement {
  const each = all.map((member) => h("div", { className: "stack" }, ...whyUnopened(member)));
  return card(
    "error",
    () => dismissAll(all),
    all.length > 1 && h("strong", {}, `${all.length} files could not be opened`),
    ...each,
  );
}

function ask(asked: Question): HTMLElement {
  const { topic, readings, about } = asked;
  const dismiss = () => decline(asked);
  const buttons = readings.map(({ label, args }) =>
    button(() => reopen(about, (own) => ({ ...own.args, ...args })), { className: "remedy" }, label),
  );
  if (topic === "degrees") {
    buttons.push(
      button(() => showImport(about[0], "src_srs"), {}, "Another CRS…"),
      button(dismiss, {}, "Not degrees"),
    );
  }
  const text = {
    degrees: `No CRS is given for ${namesOf(about)}, and the coordinates could be degrees. What are they?`,
    depths: `The depths of ${namesOf(about)} are drawn as heights, since nothing gives their sign. Which way does z grow?`,
  }[topic];
  const content = h(
    "div",
    { className: "stack" },
    h("p", {}, text),
    h("div", { className: "remedies" }, ...buttons),
  );
  return card("note", dismiss, content);
}

function request(all: readonly Unopened[]): HTMLElement {
  const text = `This view is of ${namesOf(all)}, which a link cannot hold. Drop or choose ${all.length > 1 ? "them" : "it"} to see it again.`;
  return card(
    "note",
    () => dismissAll(all),
    h("div", { className: "stack" }, h("p", {}, text), h("div", { className: "remedies" }, ...chooser())),
  );
}

/** Shows one kind of notice at a time, since a small scene has no room for more. */
export function troubles(): HTMLElement {
  return live(h("div", { className: "troubles" }), () => {
    if (failed.value.length > 0) return [failures(failed.value)];
    if (awaited.value.length > 0) return [request(awaited.value)];
    return [question.value && ask(question.value)];
  });
}

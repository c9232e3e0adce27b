// How to read one file: its reader's arguments, beside what the file holds and what they make of it.
import { batch, computed, signal } from "@preact/signals-core";
import { read } from "swathe";

import { type Member, inputOf, isSource, members, refused } from "../data/members.js";
import { isAwaited, reopen } from "../data/open.js";
import { headOf, readerForms } from "../data/readers.js";
import { asSource } from "../data/source.js";
import { onChange, watch, watchSettled } from "../reactions.js";
import { Result } from "../result.js";
import { type Args, type Field, type Value, withValue } from "../schema.js";
import { messageOf } from "../tasks.js";
import { type Child, button, dialog, h, live, shownIf } from "./dom.js";
import { fieldRows, liveForm, reveal } from "./fields.js";
import { importing } from "./importing.js";
import { type RemedyHandler, advice, setOrShow } from "./remedies.js";

const FIRST_POINTS = 5;
const TYPING_MILLISECONDS = 300;

const member = computed(() => importing.value?.member);
/** The arguments as they are typed, and as they were when the typing last paused. */
const [draft, settled] = [signal<Args>({}), signal<Args>({})];

const forms = new Result({ inputs: () => member.value && {}, work: readerForms });
const form = computed(() => member.value && forms.value?.(member.value));

const head = new Result({
  inputs: () => (form.value?.name === "text" ? member.value : undefined),
  work: (own, { signal: stop }) => headOf(own, stop),
});

const firstPoints = new Result({
  inputs: () => member.value && { ...inputOf(member.value), args: settled.value },
  async work(input, watching) {
    const options = { files: input.files, columns: ["x", "y", "z"] as const, ...watching };
    for await (const { x, y, z, length } of read(asSource(input), options))
      return Array.from({ length: Math.min(FIRST_POINTS, length) }, (_, at) => [x[at]!, y[at]!, z[at]!]);
    return [];
  },
});

/** The other files that the same reader takes. */
const siblings = computed(() =>
  (member.value && refused.value.includes(member.value) ? refused : members).value.filter(
    (other) => other !== member.value && !isAwaited(other) && forms.value?.(other).name === form.value?.name,
  ),
);

function set(name: string, value: Value | undefined): void {
  draft.value = withValue(draft.value, name, value);
}

/** The settings that the file declares, shown until an argument overrides them. */
function defaultsOf(own: Member) {
  const info = isSource(own) ? own.info : undefined;
  const unit = info?.z_unit ?? (info?.assumed_z_unit && `${info.assumed_z_unit} (guessed)`);
  return {
    src_srs: (!("src_srs" in own.args) && info?.crs_name) || "Search by name or code",
    z_unit: "z_unit" in own.args ? undefined : unit,
  };
}

function rows(): Child[] {
  if (forms.outcome.status === "failed")
    return [h("p", { className: "fault" }, messageOf(forms.outcome.error))];
  if (!member.value || !form.value) return [];
  const isProminent = ({ name, role }: Field) =>
    name === importing.value?.field || role === "crs" || role === "unit" || role === "column";
  const defaults = defaultsOf(member.value);
  return fieldRows({ fields: form.value.fields, args: draft.value, set, isProminent, defaults });
}

function asRead(handler: RemedyHandler): Child[] {
  const { outcome } = firstPoints;
  if (outcome.status === "failed")
    return [h("div", { className: "trouble", role: "alert" }, ...advice(outcome.error, handler))];
  if (outcome.status !== "done") return [h("p", { className: "muted" }, "Reading…")];
  const row = (tag: "th" | "td", texts: string[]) => h("tr", {}, ...texts.map((text) => h(tag, {}, text)));
  const lines = outcome.value.map((point) => point.map((value) => String(Number(value.toPrecision(13)))));
  return [h("table", {}, row("th", ["x", "y", "z"]), ...lines.map((line) => row("td", line)))];
}

function previews(handler: RemedyHandler): HTMLElement {
  const pane = (title: string, content: HTMLElement) => h("div", {}, h("h3", {}, title), content);
  const lines = live(h("pre", { className: "head code-box", tabIndex: 0 }), () => [head.value?.join("\n")]);
  return h(
    "div",
    { className: "previews" },
    shownIf(pane("Its first lines", lines), () => form.value?.name === "text"),
    pane(
      "Its first points, as read",
      live(h("div", { className: "code-box as-read" }), () => asRead(handler)),
    ),
  );
}

/** Applies the settings. Other files get only those that changed, since their own arguments may differ. */
function apply(own: Member, others: readonly Member[]): Promise<void> {
  const wanted = draft.value;
  const changed = Object.keys({ ...own.args, ...wanted }).filter((name) => own.args[name] !== wanted[name]);
  const argsOf = ({ args }: Member) =>
    changed.reduce((all, name) => withValue(all, name, wanted[name]), args);
  return reopen([own, ...others], argsOf);
}

export function importDialog(): HTMLDialogElement {
  const fields = liveForm(h("div", { className: "fields" }), rows);
  const handler: RemedyHandler = (remedy) =>
    remedy.kind === "reader_argument" ? setOrShow(remedy, set, () => reveal(fields, remedy.name)) : undefined;
  const forAll = h("input", { type: "checkbox" });
  const count = live(h("span"), () => [
    siblings.value.length > 1
      ? `The ${siblings.value.length} other files of its format too`
      : `${siblings.value[0]?.name} too`,
  ]);
  const onsubmit = () => member.value && void apply(member.value, forAll.checked ? siblings.value : []);
  const root = dialog(
    "Import settings",
    live(h("p", { className: "muted name" }), () => [member.value?.name]),
    h(
      "form",
      { method: "dialog", className: "stack", noValidate: true, onsubmit },
      previews(handler),
      fields,
      h(
        "footer",
        { className: "row" },
        shownIf(h("label", { className: "inline" }, forAll, count), () => siblings.value.length),
        button(() => root.close(), {}, "Cancel"),
        h("button", { className: "primary" }, "Apply"),
      ),
    ),
  );
  root.classList.add("import");
  root.onclose = () => root.open || (importing.value = undefined);
  onChange(importing, () => {
    if (!importing.value) return;
    batch(() => (draft.value = settled.value = importing.value?.member.args ?? {}));
    forAll.checked = false;
    root.showModal();
  });
  watchSettled(
    () => draft.value,
    TYPING_MILLISECONDS,
    (args) => (settled.value = args),
  );
  watch(
    () => form.value && importing.value?.field,
    (field) => field && queueMicrotask(() => reveal(fields, field)),
  );
  return root;
}

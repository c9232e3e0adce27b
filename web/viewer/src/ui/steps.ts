// The chain of hooks, each as a form made from its schema.
import { signal } from "@preact/signals-core";

import { type Step, edits, steps } from "../process/chain.js";
import { type Field, type HookForm, hookForms, valueOf } from "../process/hooks.js";
import { onChange } from "../reactions.js";
import { tab } from "../state.js";
import { messageOf, tell } from "../tasks.js";
import { h, iconButton, live, prose } from "./dom.js";

/** A step that sets nothing shows this many of its arguments, and folds the rest away. */
const SHOWN_AT_FIRST = 2;
const STAGES = { stream: "On the points", collection: "On the DEM, and reports", other: "On the files" };

const forms = signal<HookForm[]>([]);
let lastId = 0;

onChange(tab, () => {
  if (tab.value !== "process" || forms.value.length > 0) return;
  hookForms().then(
    (all) => (forms.value = all),
    (error: unknown) => tell("error", messageOf(error)),
  );
});

const formOf = ({ name }: Step) => forms.value.find(({ names }) => names.includes(name));

function control(field: Field, { args }: Step): HTMLInputElement | HTMLSelectElement {
  const isFlag = field.types.join() === "boolean";
  const choices = isFlag ? ["true", "false"] : field.choices;
  const value = field.name in args ? String(args[field.name]) : "";
  const options = [...new Set(["", ...choices, value])].map((choice) =>
    h("option", { value: choice }, choice || "default"),
  );
  const input =
    choices.length > 0
      ? h("select", { value }, ...options)
      : h("input", {
          value,
          placeholder: field.isRequired ? "required" : "default",
          spellcheck: false,
          autocapitalize: "off",
        });
  input.oninput = () => {
    const typed = valueOf(field, input.value);
    if (typed === undefined) delete args[field.name];
    else args[field.name] = typed;
    edits.fire();
  };
  return Object.assign(input, { name: field.name, ariaLabel: field.name, required: field.isRequired });
}

function row(field: Field, step: Step): HTMLElement {
  const [input, id] = [control(field, step), `field-${++lastId}`];
  input.id = id;
  input.setAttribute("aria-describedby", `${id}-help`);
  const help = h("p", { id: `${id}-help` }, ...prose(field.description));
  return h(
    "div",
    { className: "field", title: field.description.replaceAll("`", "") },
    h(
      "label",
      { htmlFor: id },
      ...field.name.split(/(?<=_)/).flatMap((part, at) => [at > 0 && h("wbr"), part]),
    ),
    input,
    help,
  );
}

function card(step: Step, at: number, all: Step[]): HTMLElement {
  const known = formOf(step)?.fields ?? [];
  // Whatever a link has set is in plain view, even if the hook does not know it.
  const unknown = Object.keys(step.args)
    .filter((name) => !known.some((field) => field.name === name))
    .map((name): Field => ({
      name,
      description: "",
      isRequired: false,
      isRedundant: false,
      types: [],
      choices: [],
    }));
  const fields = [...known, ...unknown].filter((field) => !field.isRedundant || field.name in step.args);
  const chosen = fields.filter((field) => field.isRequired || field.name in step.args);
  const first = chosen.length > 0 ? chosen : fields.slice(0, SHOWN_AT_FIRST);
  const more = fields.filter((field) => !first.includes(field));
  const moveTo = (place: number) => () => (steps.value = all.toSpliced(at, 1).toSpliced(place, 0, step));
  return h(
    "li",
    { className: "step" },
    h(
      "header",
      {},
      h("h3", {}, step.name),
      at > 0 && iconButton("up", `Move ${step.name} up`, moveTo(at - 1)),
      at < all.length - 1 && iconButton("down", `Move ${step.name} down`, moveTo(at + 1)),
      iconButton("close", `Remove ${step.name}`, () => (steps.value = all.toSpliced(at, 1))),
    ),
    h("p", { className: "muted" }, ...prose(formOf(step)?.description.split(/(?<=\.)\s/)[0] ?? "")),
    ...first.map((field) => row(field, step)),
    more.length > 0 &&
      h("details", {}, h("summary", {}, `${more.length} more`), ...more.map((field) => row(field, step))),
  );
}

/** A filter goes ahead of the first hook that writes, since after it it would do nothing. */
function add(name: string): void {
  const step = { name, args: {} };
  const writes = (each: Step) => formOf(each)?.fields.some((field) => field.name === "output");
  const place = formOf(step)?.stage === "stream" && !writes(step) ? steps.value.findIndex(writes) : -1;
  steps.value = steps.value.toSpliced(place < 0 ? steps.value.length : place, 0, step);
}

function adder(): HTMLElement {
  const select = h("select", { id: "hook", ariaLabel: "A hook to add" });
  const group = ([stage, label]: [string, string]) => {
    const own = forms.value.filter((form) => (form.stage in STAGES ? form.stage : "other") === stage);
    return h(
      "optgroup",
      { label },
      ...own.map(({ names, description }) => h("option", { title: description }, names[0])),
    );
  };
  live(select, () => [h("option", { value: "" }, "Add a hook…"), ...Object.entries(STAGES).map(group)]);
  // The arrow keys change a closed list, so choosing is not yet adding.
  const onAdd = () => {
    if (select.value) add(select.value);
    else select.focus();
    select.value = "";
  };
  return h(
    "div",
    { className: "row" },
    select,
    iconButton("add", "Add the hook", onAdd, { className: "square" }),
  );
}

export function stepList(): HTMLElement[] {
  return [live(h("ol", { className: "stack" }), () => steps.value.map(card)), adder()];
}

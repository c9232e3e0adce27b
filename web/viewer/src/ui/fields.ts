// Forms that are made from the schema of a hook or a reader.
import { type CrsInfo, searchCrs } from "swathe";

import { watch } from "../reactions.js";
import { type Args, type Field, type Value, usefulFields, valueOf } from "../schema.js";
import { Latest } from "../tasks.js";
import { type Child, button, fill, h, icon, picker, prose } from "./dom.js";

/** A form that sets nothing shows this many of its arguments, and folds the rest away. */
const SHOWN_AT_FIRST = 2;
const CRS_MATCHES = 6;
const UNITS = ["metre", "foot", "us-ft"];

export interface Form {
  fields: readonly Field[];
  args: Args;
  set: (name: string, value: Value | undefined) => void;
  /** Takes the files that are picked for an argument, and gives the name that it is to hold. */
  attach?: (files: File[]) => string;
  /** Whether a field is in view even while it is not set. */
  isProminent?: (field: Field) => boolean;
  /** Placeholders for fields that are not set. */
  defaults?: Record<string, string | null | undefined>;
}

type Control = HTMLInputElement | HTMLSelectElement;

let lastId = 0;
/** The control whose input event is being handled. */
let editing: Control | undefined;

/** Like `live`, but an edit within the form does not rebuild it. */
export function liveForm<Parent extends Element>(parent: Parent, content: () => Child[]): Parent {
  watch(content, (children) => (editing && parent.contains(editing)) || fill(parent, children));
  return parent;
}

/** Brings a field into view, even if it is folded away, and gives it the focus. */
export function reveal(form: Element | null | undefined, name: string): void {
  const control = form?.querySelector<Control>(`[name="${CSS.escape(name)}"]`);
  control?.closest("details")?.setAttribute("open", "");
  control?.focus();
}

function controlOf(field: Field, { args, set, defaults }: Form): Control {
  const isFlag = field.types.join() === "boolean";
  const choices = isFlag ? ["true", "false"] : field.role === "unit" ? UNITS : field.choices;
  const value = field.name in args ? String(args[field.name]) : "";
  const placeholder = defaults?.[field.name] ?? (field.isRequired ? "required" : "default");
  const options = [...new Set(["", ...choices, value])].map((choice) =>
    h("option", { value: choice }, choice || placeholder),
  );
  const control =
    choices.length > 0
      ? h("select", { value }, ...options)
      : h("input", { value, placeholder, spellcheck: false, autocapitalize: "off", autocomplete: "off" });
  control.oninput = () => {
    editing = control;
    set(field.name, valueOf(control.value, field.types));
    editing = undefined;
  };
  return Object.assign(control, { name: field.name, ariaLabel: field.name, required: field.isRequired });
}

function enter(control: Control, text: string): void {
  control.value = text;
  control.dispatchEvent(new Event("input"));
}

/** The CRSs whose names hold what is typed, to choose from. */
function crsMatches(control: Control): HTMLElement {
  const [list, latest] = [
    h("div", { className: "matches", role: "group", ariaLabel: "Matches" }),
    new Latest(),
  ];
  const match = ({ epsg, name, xy_unit: unit }: CrsInfo): Child => {
    const [code, about] = [
      `EPSG:${epsg}`,
      h("small", {}, [epsg && `EPSG:${epsg}`, unit].filter(Boolean).join(", ")),
    ];
    if (!epsg || code === control.value.trim().toUpperCase()) return h("div", {}, name, about);
    const choose = () => {
      enter(control, code);
      control.focus();
    };
    return button(choose, {}, name, about);
  };
  const search = async () => {
    const [stop, text] = [latest.renew(), control.value.trim()];
    const found = text ? await searchCrs(text, { limit: CRS_MATCHES }) : [];
    if (!stop.aborted)
      fill(list, text && found.length === 0 ? [h("div", {}, "No CRS matches.")] : found.map(match));
  };
  control.addEventListener("input", () => void search());
  return list;
}

function row(field: Field, form: Form): HTMLElement {
  const [control, id, { attach }] = [controlOf(field, form), `field-${++lastId}`, form];
  control.id = id;
  control.setAttribute("aria-describedby", `${id}-help`);
  const words = field.name.split(/(?<=_)/).flatMap((part, at) => [at > 0 && h("wbr"), part]);
  const label = `Choose a file for ${field.name}`;
  const chooser =
    field.role === "file" &&
    attach &&
    picker(
      undefined,
      (files) => enter(control, attach(files)),
      { className: "square", title: label, ariaLabel: label },
      icon("folder"),
    );
  return h(
    "div",
    { className: "field", title: field.description.replaceAll("`", "") },
    h("label", { htmlFor: id }, ...words),
    chooser ? h("div", { className: "row" }, control, ...chooser) : control,
    h("p", { id: `${id}-help` }, ...prose(field.description)),
    field.role === "crs" && crsMatches(control),
  );
}

/** A form's rows. Fields that are set or required are in view, and the rest are folded away. */
export function fieldRows(form: Form): Child[] {
  const fields = usefulFields(form.fields, form.args);
  const chosen = fields.filter(
    (field) => field.isRequired || field.name in form.args || form.isProminent?.(field),
  );
  const first = chosen.length > 0 ? chosen : fields.slice(0, SHOWN_AT_FIRST);
  const more = fields.filter((field) => !first.includes(field));
  return [
    ...first.map((field) => row(field, form)),
    more.length > 0 &&
      h("details", {}, h("summary", {}, `${more.length} more`), ...more.map((field) => row(field, form))),
  ];
}

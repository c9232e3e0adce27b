// The chain of hooks, each as a form made from its schema.
import { asOne } from "../data/incoming.js";
import { formOf, hookForms, hookListing, takes } from "../process/hooks.js";
import type { Step } from "../process/recipe.js";
import { attachments, product, setArgument, setSteps, steps } from "../process/steps.js";
import { sources } from "../state.js";
import { forget, messageOf, tell } from "../tasks.js";
import { button, h, iconButton, live, prose, shownIf } from "./dom.js";
import { fieldRows, liveForm } from "./fields.js";

/** Arguments that are in view even while they are not set. */
const PROMINENT = ["inc", "threshold"];
const STAGES = { stream: "On the points", collection: "On the DEM, and reports", other: "On the files" };

function attach(picked: File[]): string {
  const files = asOne(picked);
  // A recipe knows files by name.
  if (sources.value.some(({ path }) => path === files[0].name)) {
    tell("error", `A source is named ${files[0].name} too. Rename one of them.`, { topic: "attaching" });
    return "";
  }
  forget("attaching");
  attachments.value = new Map([...attachments.value, [files[0].name, files]]);
  return files[0].name;
}

function card({ name, args }: Step, at: number, all: readonly Step[]): HTMLElement {
  const others = () => steps.value.toSpliced(at, 1);
  const moveTo = (place: number) => () => setSteps(others().toSpliced(place, 0, steps.value[at]!));
  const { description = "", fields: known = [] } = formOf(name) ?? {};
  // Change has its own control for the earlier surface.
  const fields = known.filter((field) => product.value !== "change" || field.name !== "before");
  return h(
    "li",
    { className: "step" },
    h(
      "header",
      {},
      h("h3", {}, name),
      at > 0 && iconButton("up", `Move ${name} up`, moveTo(at - 1)),
      at < all.length - 1 && iconButton("down", `Move ${name} down`, moveTo(at + 1)),
      iconButton("close", `Remove ${name}`, () => setSteps(others())),
    ),
    h("p", { className: "muted" }, ...prose(description.split(/(?<=\.)\s/)[0] ?? "")),
    ...fieldRows({
      fields,
      args,
      attach,
      isProminent: (field) => PROMINENT.includes(field.name),
      set: (argument, value) => setArgument(at, argument, value),
    }),
  );
}

/** A filter goes ahead of the first hook that writes, since after it it would do nothing. */
function add(name: string): void {
  const isFilter = formOf(name)?.stage === "stream" && !takes(name, "output");
  const place = isFilter ? steps.value.findIndex((step) => takes(step.name, "output")) : -1;
  setSteps(steps.value.toSpliced(place < 0 ? steps.value.length : place, 0, { name, args: {} }));
}

function adder(): HTMLElement {
  const select = h("select", { id: "hook", ariaLabel: "A hook to add" });
  const group = ([stage, label]: [string, string]) => {
    const own = hookForms().filter((form) => (form.stage in STAGES ? form.stage : "other") === stage);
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
  const failure = live(h("div", { className: "trouble" }), () => {
    const { outcome } = hookListing;
    if (outcome.status !== "failed") return [];
    return [h("p", {}, messageOf(outcome.error)), button(() => hookListing.retry(), {}, "Try again")];
  });
  const cards = liveForm(h("ol", { id: "steps", className: "stack" }), () => steps.value.map(card));
  // The forms are made afresh when the schemas arrive, which would cost a field its focus as it is typed in.
  return [shownIf(cards, () => hookListing.outcome.status !== "working"), failure, adder()];
}

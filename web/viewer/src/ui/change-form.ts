// The choice of the two sources that Change compares.
import { takeFiles } from "../data/incoming.js";
import { type Comparison, chooseCompared, comparison } from "../process/comparison.js";
import { sources } from "../state.js";
import { h, icon, live, picker } from "./dom.js";

function sourceChoice(role: keyof Comparison, label: string, pair: Comparison): HTMLElement {
  const options = sources.value.map(({ name, path }) => h("option", { value: path }, name));
  const select = h("select", { value: pair[role].path, ariaLabel: label }, ...options);
  select.onchange = () => chooseCompared(role, select.value);
  return h("label", { className: "slider" }, h("span", {}, label), select);
}

export function changeForm(): HTMLElement {
  return live(h("div", { className: "stack" }), () => {
    const pair = comparison.value;
    if (pair) return [sourceChoice("earlier", "Earlier", pair), sourceChoice("later", "Later", pair)];
    const add = (files: File[]) => takeFiles(files, { add: true });
    return [
      h("p", { className: "muted" }, "Change compares two point clouds or DEMs of one place."),
      ...picker("other-survey", add, {}, icon("add"), "Add the other one"),
    ];
  });
}

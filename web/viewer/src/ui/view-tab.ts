// How the points are drawn.
import { effect } from "@preact/signals-core";

import { classShares, scan, uncounted } from "../data/counts.js";
import { compact } from "../format.js";
import { classColour, className } from "../scene/palette.js";
import { BUDGETS, style } from "../state.js";
import { colourSection } from "./colour-section.js";
import { button, h, live, section, shownIf } from "./dom.js";
import { slider } from "./slider.js";

function classList(): HTMLElement {
  const hidden = style.hiddenClasses;
  const row = ([code, share]: [number, number]) => {
    const about = uncounted.value.length > 0 ? "≈ " : "";
    const checked = !hidden.value.includes(code);
    const onchange = () =>
      (hidden.value = checked ? [...hidden.value, code] : hidden.value.filter((other) => other !== code));
    return h(
      "label",
      { className: "class" },
      h("input", { type: "checkbox", checked, onchange, style: `--colour:${classColour(code)}` }),
      h("span", {}, className(code), h("small", {}, String(code))),
      h("span", { className: "figure" }, share < 0.001 ? "<0.1%" : `${about}${(100 * share).toFixed(1)}%`),
    );
  };
  const rows = live(h("div", { className: "classes" }), () => [...classShares.value].map(row));
  const showAll = shownIf(
    button(() => (hidden.value = []), { className: "aside" }, "Show all"),
    () => hidden.value.length,
  );
  const count = button(
    async () => {
      count.disabled = true;
      for (const source of uncounted.value) if (!(await scan(source))) break;
      count.disabled = false;
    },
    { className: "inline-link" },
    "Count them all",
  );
  const caveat = h(
    "p",
    { className: "muted" },
    "These are estimates from the points drawn, and can be far off. ",
    shownIf(count, () => !style.groundHooks.value),
  );
  return shownIf(
    section(
      "Classes",
      showAll,
      rows,
      shownIf(caveat, () => uncounted.value.length),
    ),
    () => classShares.value.size,
  );
}

function budgetChoice(): HTMLElement {
  const choices = BUDGETS.map((points) =>
    h("option", { value: String(points) }, `${compact(points)} points`),
  );
  const select = h(
    "select",
    { id: "budget", onchange: () => (style.budget.value = Number(select.value)) },
    ...choices,
  );
  effect(() => void (select.value = String(style.budget.value)));
  return h("label", { className: "slider" }, h("span", {}, "Budget"), select);
}

export function viewTab(): HTMLElement[] {
  return [
    colourSection(),
    classList(),
    section(
      "Display",
      slider("pointSize", "Point size", 0.1, (size) => `${size.toFixed(1)}×`),
      slider("lighting", "Eye-dome", 0.1, (strength) => (strength === 0 ? "Off" : strength.toFixed(1))),
      slider("exaggeration", "Height scale", 0.1, (factor) => `${factor}×`),
      budgetChoice(),
    ),
  ];
}

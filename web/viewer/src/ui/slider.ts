// A slider for one number of the style.
import { effect } from "@preact/signals-core";

import { SLIDERS } from "../link.js";
import { style } from "../state.js";
import { h } from "./dom.js";

export function slider(
  name: keyof typeof SLIDERS,
  label: string,
  step: number,
  show: (value: number) => string,
): HTMLElement {
  const [setting, [least, most]] = [style[name], SLIDERS[name]];
  const input = h("input", {
    type: "range",
    min: String(least),
    max: String(most),
    step: String(step),
    ariaLabel: label,
  });
  input.oninput = () => (setting.value = input.valueAsNumber);
  const reading = h("span", { className: "figure" });
  effect(() => {
    input.valueAsNumber = setting.value;
    input.style.setProperty("--filled", `${(100 * (setting.value - least)) / (most - least)}%`);
    input.ariaValueText = reading.textContent = show(setting.value);
  });
  return h("label", { className: "slider" }, h("span", {}, label), input, reading);
}

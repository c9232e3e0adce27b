// The product, its hooks, the button that runs them, and what came of it.
import { computed, effect, signal } from "@preact/signals-core";
import { explain } from "swathe";

import { unopened } from "../data/members.js";
import { type Job, job } from "../process/job.js";
import { PRODUCTS, PRODUCT_LABELS, isOffered } from "../process/products.js";
import { asYaml } from "../process/recipe-text.js";
import { cancelRun, ending, isRunning, outdated, runJob } from "../process/run.js";
import {
  canReset,
  chosenProduct,
  isFromLink,
  product,
  resetSteps,
  setSteps,
  steps,
} from "../process/steps.js";
import { onChange, watchSettled } from "../reactions.js";
import { Result } from "../result.js";
import { tab } from "../state.js";
import { changeForm } from "./change-form.js";
import { type Child, button, h, live, section, segments, shownIf } from "./dom.js";
import { advice, runRemedies } from "./remedies.js";
import { runResults } from "./run-results.js";
import { stepList } from "./steps.js";

const TYPING_MILLISECONDS = 500;

const settledJob = signal<Job | undefined>(undefined);
watchSettled(
  () => job.value,
  TYPING_MILLISECONDS,
  (own) => (settledJob.value = own),
);

/** The package's check of the recipe. A recipe from a link is not checked until the user has run it. */
const check = new Result({
  inputs: () =>
    tab.value === "process" && !isFromLink.value && settledJob.value === job.value ? job.value : undefined,
  work: ({ recipe, files }, { signal: stop }) => explain(asYaml(recipe), { files, signal: stop }),
});

function runButton(): HTMLElement {
  const own = button(runJob, { id: "run", className: "large primary" });
  effect(() => {
    const { action } = PRODUCT_LABELS[product.value];
    own.textContent = isRunning.value ? "Running…" : isFromLink.value ? "Run the link’s recipe" : action;
    // A running button is not `disabled`, since it would lose the focus.
    own.ariaDisabled = String(isRunning.value);
    own.disabled = !job.value || steps.value.length === 0;
  });
  return own;
}

/** Contours and Change can be of the bare earth or of the highest points. */
function surfaceChoice(): HTMLElement {
  const isModel = (name: string) => name === "dtm" || name === "dsm";
  const chosen = computed(() => steps.value.find(({ name }) => isModel(name))?.name);
  const choose = (model = "dtm") =>
    void setSteps(steps.value.map((step) => (isModel(step.name) ? { ...step, name: model } : step)));
  const choices = segments(
    "Surface to use",
    chosen,
    [
      ["dtm", "Of the ground"],
      ["dsm", "Of the top surface"],
    ],
    choose,
  );
  return shownIf(choices, () => chosen.value && ["contours", "change"].includes(product.value));
}

/** Results and errors go under the run button, so that nothing moves the button between two clicks. */
function outcome(): Child[] {
  if (isRunning.value) return [button(cancelRun, { id: "cancel" }, "Cancel")];
  const [ended, { outcome: checked }] = [ending.value, check];
  if (ended?.status === "done") return runResults(ended.value);
  if (ended?.status === "failed")
    return [h("div", { className: "trouble", role: "alert" }, ...advice(ended.error, runRemedies))];
  const names = outdated.value?.files.map(({ name }) => name).join(", ");
  return [
    checked.status === "failed" && h("div", { className: "trouble" }, ...advice(checked.error, runRemedies)),
    names && h("p", { className: "outdated" }, h("s", {}, names), " Out of date: the recipe has changed."),
  ];
}

export function makeSection(): HTMLElement {
  const products = segments(
    "What to make",
    product,
    PRODUCTS.map((each) => [each, PRODUCT_LABELS[each].name]),
    (each) => void (chosenProduct.value = each),
  );
  effect(() =>
    products.querySelectorAll("button").forEach((each, at) => (each.disabled = !isOffered(PRODUCTS[at]!))),
  );
  products.classList.add("products");
  const caution = h(
    "p",
    { className: "warning" },
    "These hooks came with the link. Nothing runs until you say so. ",
    button(resetSteps, { className: "inline-link" }, "Discard them"),
  );
  const missing = live(h("p", { className: "warning" }), () => [
    unopened.value.length > 0 &&
      `Not open, and so left out: ${unopened.value.map(({ name }) => name).join(", ")}.`,
  ]);
  const results = live(h("div", { id: "results", className: "stack", role: "status" }), outcome);
  onChange(isRunning, () => isRunning.value || results.scrollIntoView({ block: "nearest" }));
  return section(
    "Make",
    shownIf(button(resetSteps, { className: "aside" }, "Reset"), () => canReset.value),
    products,
    shownIf(changeForm(), () => product.value === "change"),
    surfaceChoice(),
    shownIf(caution, () => isFromLink.value),
    ...stepList(),
    missing,
    runButton(),
    results,
  );
}

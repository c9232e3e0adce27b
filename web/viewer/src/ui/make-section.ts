// The product, its hooks, the button that runs them, and what came of it.
import { effect, signal } from "@preact/signals-core";
import { explain } from "swathe";

import { unopened } from "../data/members.js";
import { bytes, whole } from "../format.js";
import {
  type Job,
  PRODUCTS,
  PRODUCT_NAMES,
  chosenProduct,
  edited,
  isFromLink,
  isOffered,
  job,
  product,
  resetSteps,
  steps,
} from "../process/chain.js";
import { type Made, cancelRun, ending, isRunning, outdated, runJob } from "../process/run.js";
import { asYaml } from "../process/spell.js";
import { onChange, watchSettled } from "../reactions.js";
import { Result } from "../result.js";
import { tab } from "../state.js";
import { type Child, button, h, icon, live, prose, save, section, segments, shownIf } from "./dom.js";
import { advice, runCure } from "./remedies.js";
import { stepList } from "./steps.js";

const TYPING_MILLISECONDS = 500;

const settledJob = signal<Job | undefined>(undefined);
watchSettled(
  () => job.value,
  TYPING_MILLISECONDS,
  (own) => (settledJob.value = own),
);

/** What the package finds wrong with the recipe. A link's is not even checked until the user has run it. */
const check = new Result({
  inputs: () =>
    tab.value === "process" && !isFromLink.value && settledJob.value === job.value ? job.value : undefined,
  work: ({ recipe, files }, { signal: stop }) => explain(asYaml(recipe), { files, signal: stop }),
});

function runButton(): HTMLElement {
  const own = button(runJob, { id: "run", className: "large primary" });
  effect(() => {
    const usual = product.value === "points" ? "Clip at full resolution" : "Make the DEM";
    own.textContent = isRunning.value ? "Running…" : isFromLink.value ? "Run the link’s recipe" : usual;
    // Not `disabled`, which would lose the focus.
    own.ariaDisabled = String(isRunning.value);
    own.disabled = !job.value || steps.value.length === 0;
  });
  return own;
}

function downloads({ files, summary, seconds }: Made): Child[] {
  const cells = summary.grid && ` into ${summary.grid.size.map(whole).join(" × ")} cells`;
  const download = (file: File) =>
    button(
      () => save(file),
      { className: "download", ariaLabel: `Download ${file.name}` },
      icon("download"),
      h("span", {}, file.name),
      h("small", {}, bytes(file.size)),
    );
  return [
    ...files.map(download),
    h(
      "p",
      { className: "muted" },
      files.length > 0
        ? `${whole(summary.pointsUsed)} points${cells ?? ""} in ${seconds.toFixed(1)} s`
        : "The recipe wrote no file.",
    ),
    ...summary.warnings.map((warning) => h("p", { className: "warning" }, ...prose(warning))),
  ];
}

/** All of it is under the button, so that nothing moves the button between two clicks. */
function outcome(): Child[] {
  if (isRunning.value) return [button(cancelRun, { id: "cancel" }, "Cancel")];
  const [ended, { outcome: checked }] = [ending.value, check];
  if (ended?.status === "done") return downloads(ended.value);
  if (ended?.status === "failed")
    return [h("div", { className: "trouble", role: "alert" }, ...advice(ended.error, runCure))];
  const names = outdated.value?.files.map(({ name }) => name).join(", ");
  return [
    checked.status === "failed" && h("div", { className: "trouble" }, ...advice(checked.error, runCure)),
    names && h("p", { className: "outdated" }, h("s", {}, names), " Out of date: the recipe has changed."),
  ];
}

export function makeSection(): HTMLElement {
  const products = segments(
    "What to make",
    product,
    PRODUCTS.map((each) => [each, PRODUCT_NAMES[each]]),
    (each) => void (chosenProduct.value = each),
  );
  effect(() =>
    products.querySelectorAll("button").forEach((each, at) => (each.disabled = !isOffered(PRODUCTS[at]!))),
  );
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
    shownIf(button(resetSteps, { className: "aside" }, "Reset"), () => edited.value[product.value]),
    products,
    shownIf(caution, () => isFromLink.value),
    ...stepList(),
    missing,
    runButton(),
    results,
  );
}

// A finished run: its downloads, its volumes and what it had to say.
import type { Summary } from "swathe";

import { symbolOf } from "../data/frame.js";
import { groundObstacle } from "../data/ground.js";
import { bytes, quantity, whole } from "../format.js";
import type { RunOutputs } from "../process/run.js";
import { isSheetOpen, style } from "../state.js";
import { colourBy } from "./colour-section.js";
import { type Child, button, facts, h, icon, prose, save, sentence } from "./dom.js";

const download = (file: File) =>
  button(
    () => save(file),
    { className: "download", ariaLabel: `Download ${file.name}` },
    icon("download"),
    h("span", {}, file.name),
    h("small", {}, bytes(file.size)),
  );

function volumeFacts({ cut, fill, net, area, unit, zones }: NonNullable<Summary["volumes"]>): HTMLElement {
  const symbol = symbolOf(unit);
  const signed = (volume: number) => `${volume > 0 ? "+" : ""}${quantity(volume)} ${symbol}³`;
  const list = facts([
    ["Cut", `${quantity(cut)} ${symbol}³`],
    ["Fill", `${quantity(fill)} ${symbol}³`],
    ["Net", signed(net)],
    ["Area compared", `${quantity(area)} ${symbol}²`],
    ...zones.map(({ label, net: own }) => {
      return [`Net in ${typeof label === "string" ? label : JSON.stringify(label)}`, signed(own)] as const;
    }),
  ]);
  return Object.assign(list, { id: "volumes" });
}

/** The points are classified by the run's own hooks, so that they show the ground that it used. */
function groundButton({ job }: RunOutputs): Child {
  const hooks = job.recipe.global_hooks;
  if (groundObstacle() || !hooks.some(({ name }) => name === "dtm" || name === "chm")) return undefined;
  const show = () => {
    style.groundHooks.value = hooks.filter(({ name }) => name.startsWith("classify"));
    colourBy("classification");
    isSheetOpen.value = false;
  };
  return button(show, {}, "Show the ground on the points");
}

export function runResults(outputs: RunOutputs): Child[] {
  const { job, files, summary, seconds } = outputs;
  // Change makes two passes, and the summary counts only the last.
  const isCounted = summary.pointsUsed > 0 && job.product !== "change";
  const cells = summary.grid ? ` into ${summary.grid.size.map(whole).join(" × ")} cells` : "";
  const work = isCounted ? `${whole(summary.pointsUsed)} points${cells}` : "Done";
  return [
    summary.volumes && volumeFacts(summary.volumes),
    ...files.map(download),
    h(
      "p",
      { className: "muted" },
      files.length > 0 ? `${work} in ${seconds.toFixed(1)} s` : "The recipe wrote no file.",
    ),
    h("p", { className: "muted" }, summary.remarks?.map(sentence).join(" ")),
    groundButton(outputs),
    ...summary.warnings.map((warning) => h("p", { className: "warning" }, ...prose(warning))),
  ];
}

// The table of zones, or why there is none.
import { computed } from "@preact/signals-core";

import { figure, whole } from "../format.js";
import { job } from "../process/job.js";
import { isRunning } from "../process/run.js";
import { isFromLink } from "../process/steps.js";
import { type ZoneTable, makeDem, measured, zones } from "../process/zones.js";
import { type Child, button, h, icon, save } from "./dom.js";
import { advice, zoneRemedies } from "./remedies.js";

const MOST_ROWS = 500;

function cell(name: string, value: unknown): HTMLElement {
  if (typeof value === "number" && name !== "label") return h("td", { className: "figure" }, figure(value));
  return h(
    "td",
    {},
    typeof value === "string" ? value : value === null || value === undefined ? "–" : JSON.stringify(value),
  );
}

function tableOf({ title, rows, csv }: ZoneTable) {
  const varies = (name: string) => rows.some((row) => row[name] !== rows[0]?.[name]);
  const names = Object.keys(rows[0] ?? {}).filter((name) => name !== "source" || varies(name));
  const head = h("tr", {}, ...names.map((name) => h("th", { scope: "col" }, name.replace("band_1_", ""))));
  const body = rows
    .slice(0, MOST_ROWS)
    .map((row) => h("tr", {}, ...names.map((name) => cell(name, row[name]))));
  const count =
    rows.length > MOST_ROWS
      ? `The first ${MOST_ROWS} of ${whole(rows.length)} rows`
      : `${rows.length} ${rows.length === 1 ? "row" : "rows"}`;
  return {
    title,
    extras: [
      h("span", { className: "muted" }, count),
      button(() => save(csv), { ariaLabel: "Download the table" }, icon("download"), "CSV"),
    ],
    content: h(
      "div",
      { className: "table", tabIndex: 0 },
      h("table", {}, h("thead", {}, head), h("tbody", {}, ...body)),
    ),
  };
}

function absence(): Child[] {
  const { outcome } = measured;
  const again = button(() => measured.retry(), {}, "Try again");
  if (outcome.status === "failed")
    return [h("div", { className: "trouble", role: "alert" }, ...advice(outcome.error, zoneRemedies, again))];
  if (outcome.status === "cancelled") return [h("p", {}, "The zones were not measured."), again];
  if (outcome.status === "working" || isRunning.value) return [h("p", {}, "Measuring…")];
  return [
    h("p", {}, "The recipe on show has made no DEM yet, so the zones have no figures."),
    job.value && !isFromLink.value && button(makeDem, {}, "Make it and measure"),
  ];
}

export const zoneDrawer = computed(() => {
  if (!zones.value) return undefined;
  if (measured.value) return tableOf(measured.value);
  const content = h("div", { className: "absence" }, ...absence());
  return { title: zones.value.files[0].name, extras: [], content };
});

// The strip under the scene, and the table of zones that it can hold.
import { computed } from "@preact/signals-core";

import { figure, whole } from "../format.js";
import { type ZoneTable, zoneTable } from "../process/zones.js";
import { onChange } from "../reactions.js";
import { drawer, isSheetOpen, profileLine, zoneOutlines } from "../state.js";
import { button, h, icon, iconButton, live, save } from "./dom.js";
import { profileDrawer } from "./profile-drawer.js";

const MOST_ROWS = 500;

function cell(name: string, value: unknown): HTMLElement {
  if (typeof value === "number" && name !== "label") return h("td", { className: "figure" }, figure(value));
  return h(
    "td",
    {},
    typeof value === "string" ? value : value === null || value === undefined ? "–" : JSON.stringify(value),
  );
}

function showTable({ title, rows, csv }: ZoneTable): void {
  const varies = (name: string) => rows.some((row) => row[name] !== rows[0]?.[name]);
  const isWorthShowing = (name: string) =>
    name === "source" ? varies(name) : name !== "error" || rows.some((row) => row.error);
  const names = Object.keys(rows[0] ?? {}).filter(isWorthShowing);
  const head = h("tr", {}, ...names.map((name) => h("th", { scope: "col" }, name.replace("band_1_", ""))));
  const body = rows
    .slice(0, MOST_ROWS)
    .map((row) => h("tr", {}, ...names.map((name) => cell(name, row[name]))));
  const count =
    rows.length > MOST_ROWS
      ? `The first ${MOST_ROWS} of ${whole(rows.length)} rows`
      : `${rows.length} ${rows.length === 1 ? "row" : "rows"}`;
  drawer.value = {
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

export function drawerStrip(): HTMLElement {
  onChange(zoneTable, () => zoneTable.value && showTable(zoneTable.value));
  // What is newer takes the strip. On a phone the sheet makes way for it.
  onChange(drawer, () => drawer.value && ([profileLine.value, isSheetOpen.value] = [undefined, false]));
  onChange(profileLine, () => profileLine.value && (isSheetOpen.value = false));
  const shut = () => {
    if (profileLine.value) profileLine.value = undefined;
    else [drawer.value, zoneOutlines.value] = [undefined, []];
    document.querySelector<HTMLElement>("#scene")?.focus();
  };
  const profile = profileDrawer();
  const shown = computed(() => (profileLine.value ? profile : drawer.value));
  return live(h("section", { className: "drawer" }), () => {
    if (!shown.value) return [];
    const { title, extras, content } = shown.value;
    const label = `Close ${typeof title === "string" ? title : "the profile"}`;
    return [h("header", {}, h("h2", {}, title), ...extras, iconButton("close", label, shut)), content];
  });
}

// The strip under the scene, and the table of zones that it can hold.
import { hundredths, whole } from "../format.js";
import { type ZoneTable, zoneTable } from "../process/zones.js";
import { onChange } from "../reactions.js";
import { drawer, zoneOutlines } from "../state.js";
import { button, h, icon, iconButton, live, save } from "./dom.js";

const MOST_ROWS = 500;

function cell(name: string, value: unknown): HTMLElement {
  if (typeof value === "number" && name !== "label")
    return h("td", { className: "figure" }, hundredths(value));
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
  const shut = () => {
    drawer.value = undefined;
    zoneOutlines.value = [];
  };
  return live(h("section", { className: "drawer" }), () => {
    if (!drawer.value) return [];
    const { title, extras, content } = drawer.value;
    return [
      h("header", {}, h("h2", {}, title), ...extras, iconButton("close", `Close ${title}`, shut)),
      content,
    ];
  });
}

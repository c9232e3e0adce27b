// What is open: counts, CRS and a histogram.
import { untracked } from "@preact/signals-core";

import { scan, scans } from "../data/counts.js";
import { takeFiles } from "../data/incoming.js";
import { type Member, type Unopened, close, isSource, members } from "../data/members.js";
import { overviews, reread } from "../data/overview.js";
import { percentile, sample } from "../data/sample.js";
import type { Source } from "../data/source.js";
import { bytes, toStep, whole } from "../format.js";
import { spanOf } from "../geometry.js";
import { zoomTo } from "../scene/aim.js";
import { className } from "../scene/palette.js";
import { layers, sources } from "../state.js";
import {
  type Child,
  button,
  facts,
  h,
  icon,
  iconButton,
  live,
  picker,
  prose,
  section,
  shownIf,
} from "./dom.js";
import { showImport } from "./importing.js";
import { histogram, titleOf } from "./legend.js";
import { whyUnopened } from "./troubles.js";

function heading(member: Member, ...more: Child[]): HTMLElement {
  const shut = iconButton("close", `Close ${member.name}`, () => close(member));
  return h("header", {}, h("h3", { title: member.name }, member.name), ...more, shut);
}

const unopenedCard = (member: Unopened) =>
  h(
    "article",
    { className: "source" },
    heading(member),
    h("div", { className: "trouble" }, ...whyUnopened(member)),
  );

function sourceCard(source: Source): HTMLElement {
  const info = scans.value.get(source) ?? source.info;
  const step = Math.min(1, spanOf(source.extent) / 1e4);
  const edges: readonly number[] = (info.kind === "points" && info.bounds) || source.extent;
  const range = (axis: number, least: number) =>
    edges
      .slice(2 * axis, 2 * axis + 2)
      .map((edge) => toStep(edge, least))
      .join(" to ");
  const overview = untracked(overviews).find((layer) => layer.source === source);
  const classes = Object.entries((info.kind === "points" && info.classes) || {});
  const warnings = new Set([...info.warnings, ...(overview?.warnings ?? [])]);
  if (overview?.status === "partial")
    warnings.add("It was not read to the end, so the scene lacks some of its points.");
  return h(
    "article",
    { className: "source" },
    heading(
      source,
      iconButton("fit", `Zoom to ${source.name}`, () => zoomTo(source)),
    ),
    facts([
      ["Format", info.format],
      ["Size", source.files.length > 0 ? bytes(source.files.reduce((sum, { size }) => sum + size, 0)) : null],
      info.kind === "points" ? ["Points", whole(info.count)] : ["Cells", info.size?.map(whole).join(" × ")],
      ["CRS", info.crs_name ?? (info.crs ? "Unnamed" : "None declared")],
      ["Code", info.epsg ? `EPSG:${info.epsg}` : null],
      ["Unit", info.xy_unit],
      ["Heights in", info.z_unit ?? (info.assumed_z_unit && `${info.assumed_z_unit} (guessed)`)],
      ["Datum", info.vertical_datum],
      ["x", range(0, step)],
      ["y", range(1, step)],
      ["z", range(2, Math.min(0.01, (edges[5]! - edges[4]!) / 100) || 0.01)],
    ]),
    Object.keys(source.args).length > 0 &&
      facts(Object.entries(source.args).map(([name, value]) => [name, String(value)])),
    classes.length > 0 && facts(classes.map(([code, count]) => [className(Number(code)), whole(count ?? 0)])),
    ...[...warnings].map((warning) => h("p", { className: "warning" }, ...prose(warning))),
    overview?.status === "partial" && button(() => reread(source), {}, "Read it again"),
    button(
      () => showImport(source),
      { ariaLabel: `Import settings of ${source.name}` },
      "CRS, units and import settings…",
    ),
    source.columns.includes("classification") &&
      !scans.value.has(source) &&
      button(() => scan(source), {}, "Count every point by class"),
  );
}

function spread(): Child[] {
  if (!sample.value?.values.length) return [];
  const { column, values, offset } = sample.value;
  const ends: [number, number] = [percentile(values, 0.1), percentile(values, 99.9)];
  return [
    h("h2", {}, titleOf(column)),
    ...histogram(values, ends, offset),
    h("p", { className: "muted" }, `From an even sample of ${whole(values.length)} points.`),
  ];
}

export function dataTab(): HTMLElement[] {
  const held = live(h("p", { id: "held", className: "muted" }), () => [
    `${whole(layers.value.reduce((sum, layer) => sum + layer.count, 0))} points are drawn. Clips and DEMs use every point of the files.`,
  ]);
  return [
    section(
      "Sources",
      ...picker(
        "add-files",
        (files) => takeFiles(files, { add: true }),
        { className: "aside" },
        icon("add"),
        "Add files",
      ),
      live(
        h("div", { className: "stack" }),
        () => (
          sample.value,
          members.value.map((own) => (isSource(own) ? sourceCard(own) : unopenedCard(own)))
        ),
      ),
      shownIf(held, () => sources.value.length),
    ),
    live(h("section", { className: "spread" }), spread),
  ];
}

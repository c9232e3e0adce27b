// The Process tab: the area, the hooks, the recipe's text and the zones.
import { effect, signal } from "@preact/signals-core";

import { asOne } from "../data/incoming.js";
import { formOf } from "../process/hooks.js";
import { areaFault, job } from "../process/job.js";
import { asCommand, asJavaScript, asYaml } from "../process/recipe-text.js";
import { measureZones, setZoneArgument, zones } from "../process/zones.js";
import { area } from "../state.js";
import { areaSize } from "./area-size.js";
import { boxEdges, clearArea, drawArea } from "./box-edges.js";
import { button, copy, h, icon, live, picker, section, segments, shownIf } from "./dom.js";
import { fieldRows, liveForm } from "./fields.js";
import { makeSection } from "./make-section.js";

const FORMATS = { Recipe: asYaml, Command: asCommand, JavaScript: asJavaScript };
/** The page sets these arguments of `zonal` itself. */
const NOT_FOR_ZONES = ["aois", "output", "errors"];

function areaSection(): HTMLElement {
  return section(
    "Area",
    shownIf(button(clearArea, { className: "aside" }, "Clear"), () => area.value ?? areaFault.value),
    h(
      "div",
      { className: "row" },
      button(() => drawArea("box"), {}, icon("box"), "Draw a box"),
      button(() => drawArea("polygon"), {}, icon("polygon"), "Polygon"),
    ),
    ...boxEdges(),
    shownIf(areaSize(), () => !areaFault.value),
  );
}

function copySection(): HTMLElement {
  const format = signal<keyof typeof FORMATS>("Recipe");
  const text = () => (job.value ? FORMATS[format.value](job.value.recipe) : "");
  const names = Object.keys(FORMATS) as (keyof typeof FORMATS)[];
  const copier = button(
    () => copy(text(), "Copied. Run it in the folder that holds the files."),
    { className: "aside" },
    icon("copy"),
    "Copy",
  );
  effect(() => void (copier.disabled = !job.value));
  return section(
    "Run it elsewhere",
    segments(
      "Copy as",
      format,
      names.map((name) => [name, name]),
    ),
    live(h("pre", { id: "recipe", className: "code-box", tabIndex: 0 }), () => [text()]),
    copier,
  );
}

function zonesSection(): HTMLElement {
  const form = liveForm(h("div", { id: "zone-form", className: "step" }), () => {
    if (!zones.value) return [];
    const fields = formOf("zonal")?.fields.filter(({ name }) => !NOT_FOR_ZONES.includes(name)) ?? [];
    return [
      h("header", {}, h("h3", {}, zones.value.files[0].name)),
      ...fieldRows({ fields, args: zones.value.args, set: setZoneArgument }),
    ];
  });
  return section(
    "Zones",
    h(
      "p",
      { className: "muted" },
      "Drop a GeoJSON, GeoPackage, KML or shapefile for the DEM’s statistics in each of its areas.",
    ),
    ...picker("zone-files", (files) => measureZones(asOne(files)), {}, icon("zones"), "Choose zones"),
    form,
  );
}

export const processTab = (): HTMLElement[] => [areaSection(), makeSection(), copySection(), zonesSection()];

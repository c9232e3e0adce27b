// The bar that opens things, and the panel of tabs.
import { effect } from "@preact/signals-core";

import { droppedFiles, takeFiles } from "../data/incoming.js";
import { members } from "../data/members.js";
import { OPENING, open } from "../data/open.js";
import { isRemote } from "../data/source.js";
import { compact } from "../format.js";
import { currentLink } from "../history.js";
import { SAMPLE, inputOrNone } from "../link.js";
import { onChange } from "../reactions.js";
import type { Rig } from "../scene/rig.js";
import { isSheetOpen, sources, tab } from "../state.js";
import { dataTab } from "./data-tab.js";
import {
  type Child,
  copy,
  dialog,
  facts,
  h,
  icon,
  iconButton,
  live,
  picker,
  segments,
  shownIf,
} from "./dom.js";
import { HELP } from "./keys.js";
import { processTab } from "./process-tab.js";
import { viewTab } from "./view-tab.js";

function urlDialog(): HTMLDialogElement {
  const input = h("input", {
    type: "url",
    required: true,
    autofocus: true,
    placeholder: "https://…/survey.copc.laz",
    ariaLabel: "Address",
  });
  const add = h("input", { type: "checkbox" });
  const onsubmit = () => void open(inputOrNone(input.value, OPENING), { add: add.checked });
  return dialog(
    "Open a URL",
    h(
      "form",
      { method: "dialog", className: "row", onsubmit },
      input,
      h("button", { className: "primary" }, "Open"),
    ),
    h("label", { className: "inline" }, add, "Add it to what is open"),
    h(
      "p",
      { className: "muted" },
      "COPC and EPT (its ept.json) are fetched only as far as you look. The server must allow other sites to read it (CORS).",
    ),
  );
}

function summary(): Child[] {
  const [first, ...others] = sources.value;
  document.title = first ? `${first.name} · Swathe` : "Swathe";
  if (!first) return [h("strong", {}, "Nothing is open"), h("span", {}, "Your files stay on this computer")];
  const count = compact(sources.value.reduce((sum, source) => sum + source.count, 0));
  const name = others.length > 0 ? `${first.name} and ${others.length} more` : first.name;
  const about = `${count} ${first.info.kind === "points" ? "points" : "cells"} · ${first.info.crs_name ?? "no CRS"}`;
  return [
    h("strong", { title: name }, name, first.path === SAMPLE.path && h("small", {}, "generated sample")),
    h("span", { title: about }, about),
  ];
}

export function topBar(rig: Rig): HTMLElement {
  const [url, help] = [
    urlDialog(),
    dialog(
      "Moving around",
      facts(HELP),
      h(
        "p",
        { className: "muted" },
        "Keys work while the scene has the focus. Hold Shift as you drop files to add them to those that are open.",
      ),
    ),
  ];
  const share = () => {
    const isLocal = !members.value.every(isRemote);
    return copy(
      currentLink(rig),
      isLocal
        ? "Link copied. It holds the view, but not your files: whoever opens it needs them too."
        : "Link copied.",
    );
  };
  return h(
    "header",
    { className: "top" },
    h("h1", {}, h("img", { src: "icon.svg", alt: "" }), "Swathe"),
    h(
      "div",
      { className: "row" },
      ...picker("files", takeFiles, { title: "Open files" }, icon("folder"), "Open"),
      iconButton("globe", "Open a URL", () => url.showModal()),
      iconButton("link", "Copy a link to this view", share),
      iconButton("help", "Help", () => help.showModal()),
    ),
    live(h("div", { className: "summary" }), summary),
    url,
    help,
  );
}

export function panel(): HTMLElement {
  const pages = { view: viewTab(), process: processTab(), data: dataTab() };
  const root = h("aside", { className: "panel", ariaLabel: "Settings" });
  // On a narrow screen the panel is a sheet, which its current tab opens and shuts.
  const choose = (name: typeof tab.value) =>
    name === tab.value ? void (isSheetOpen.value = !isSheetOpen.value) : void (tab.value = name);
  onChange(tab, () => (isSheetOpen.value = true));
  effect(() => void root.classList.toggle("open", isSheetOpen.value));
  const tabs = segments(
    "Panel",
    tab,
    [
      ["view", "View"],
      ["process", "Process"],
      ["data", "Data"],
    ],
    choose,
  );
  tabs.className = "tabs";
  const page = ([name, parts]: [string, HTMLElement[]]) => {
    const own = shownIf(h("div", { className: "page" }, ...parts), () => tab.value === name);
    effect(() => void (own.inert = (name === "data" ? members : sources).value.length === 0));
    return own;
  };
  root.append(tabs, ...Object.entries(pages).map(page));
  return root;
}

/** The whole page takes drops. */
export function dropTarget(): HTMLElement {
  const veil = h(
    "div",
    { className: "veil", hidden: true },
    h("p", {}, "Drop to open", h("small", {}, "Nothing is uploaded. Hold Shift to add to the scene.")),
  );
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    veil.hidden = false;
  });
  addEventListener("dragleave", ({ relatedTarget }) => (veil.hidden ||= relatedTarget === null));
  addEventListener("drop", (event) => {
    veil.hidden = true;
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    void droppedFiles(event.dataTransfer).then((files) => takeFiles(files, { add: event.shiftKey }));
  });
  return veil;
}

// Builds elements. Strings become text nodes, and nothing in the viewer parses markup.
import { type ReadonlySignal, type Signal, effect } from "@preact/signals-core";

import { watch } from "../reactions.js";
import { messageOf, tell } from "../tasks.js";
import { ICONS } from "./icons.js";

export type Child = Node | string | false | null | undefined;
type Tags = HTMLElementTagNameMap;
type Properties<Tag extends keyof Tags> = Partial<Omit<Tags[Tag], "innerHTML" | "outerHTML" | "style">> & {
  style?: string;
};

const present = (children: Child[]) => children.filter((child): child is Node | string => Boolean(child));

export function h<Tag extends keyof Tags>(
  tag: Tag,
  { style, ...properties }: Properties<Tag> = {},
  ...children: Child[]
): Tags[Tag] {
  const element = document.createElement(tag);
  element.append(...present(children));
  if (style) element.style.cssText = style;
  return Object.assign(element, properties);
}

export function svg(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: Child[]
): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...present(children));
  return element;
}

/** Replaces an element's children. If one had the focus, the new control in its position gets it. */
export function fill(parent: Element, children: Child[]): void {
  const controls = () => [
    ...parent.querySelectorAll<HTMLElement>("button:enabled, input, select, summary, a"),
  ];
  const focused = controls().indexOf(document.activeElement as HTMLElement);
  parent.replaceChildren(...present(children));
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus({ preventScroll: true });
}

/** Fills an element whenever a signal changes that `content` reads. */
export function live<Parent extends Element>(parent: Parent, content: () => Child[]): Parent {
  watch(content, (children) => fill(parent, children));
  return parent;
}

export function shownIf<Shown extends HTMLElement>(element: Shown, isShown: () => unknown): Shown {
  effect(() => void (element.hidden = !isShown()));
  return element;
}

export const icon = (name: keyof typeof ICONS): SVGElement =>
  svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export function button(
  onclick: () => unknown,
  properties: Properties<"button">,
  ...children: Child[]
): HTMLButtonElement {
  return h("button", { type: "button", onclick: () => void onclick(), ...properties }, ...children);
}

export function iconButton(
  name: keyof typeof ICONS,
  label: string,
  onclick: () => unknown,
  properties: Properties<"button"> = {},
) {
  return button(
    onclick,
    { className: "quiet square", title: label, ariaLabel: label, ...properties },
    icon(name),
  );
}

/** A row of buttons, one for each choice. The button for the value of `chosen` is pressed. */
export function segments<T>(
  label: string,
  chosen: ReadonlySignal<T>,
  choices: [T, ...Child[]][],
  choose = (value: T) => void ((chosen as Signal<T>).value = value),
) {
  const buttons = choices.map(([value, ...content]) => {
    const own = button(() => choose(value), {}, ...content);
    effect(() => void (own.ariaPressed = String(chosen.value === value)));
    return own;
  });
  return h("div", { className: "segments", role: "group", ariaLabel: label }, ...buttons);
}

export const section = (title: string, ...children: Child[]): HTMLElement =>
  h("section", {}, h("h2", {}, title), ...children);

export function dialog(title: string, ...content: Child[]): HTMLDialogElement {
  const own = h("dialog", { className: "card", ariaLabel: title });
  own.append(
    h(
      "header",
      {},
      h("h2", {}, title),
      iconButton("close", "Close", () => own.close()),
    ),
    h("div", { className: "stack" }, ...content),
  );
  return own;
}

export function facts(rows: readonly (readonly [string, string | null | undefined])[]): HTMLElement {
  return h(
    "dl",
    {},
    ...rows.flatMap(([name, value]) => (value ? [h("div", {}, h("dt", {}, name), h("dd", {}, value))] : [])),
  );
}

/** The package's messages and descriptions put names between backticks. */
export function prose(text: string): Child[] {
  const parts = text.split("`");
  return parts.length % 2 === 0
    ? [text]
    : parts.map((part, at) => (at % 2 === 1 ? h("code", {}, part) : part));
}

/** The package's remarks are lower case, and have no full stop. */
export const sentence = (text: string): string => `${text.replace(/^./, (letter) => letter.toUpperCase())}.`;

/** Downloads a file. Its object URL is kept for a minute, which is long enough for a browser to start. */
export function save(file: File): void {
  const href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
  h("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function copy(text: string, confirmation: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    tell("note", confirmation);
  } catch (error) {
    tell(
      "error",
      `The browser did not allow copying: ${isSecureContext ? messageOf(error) : "the page is not on https"}.`,
    );
  }
}

/** A button that opens the browser's file picker. */
export function picker(
  id: string | undefined,
  onFiles: (files: File[]) => unknown,
  properties: Properties<"button">,
  ...children: Child[]
): Node[] {
  const input = h("input", { ...(id && { id }), type: "file", multiple: true, hidden: true });
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    if (files.length > 0) onFiles(files);
  };
  return [button(() => input.click(), properties, ...children), input];
}

// Progress, and messages.
import { effect } from "@preact/signals-core";

import { type Notice, type Task, dismiss, notices, tasks } from "../tasks.js";
import { button, h, iconButton, prose } from "./dom.js";
import { troubles } from "./troubles.js";

/** Keeps an element for each item, so that one that stays is neither announced again nor robbed of a click. */
function follow<Item>(
  parent: HTMLElement,
  shown: Map<Item, HTMLElement>,
  items: readonly Item[],
  make: (item: Item) => HTMLElement,
) {
  for (const [item, element] of shown) if (!items.includes(item) && shown.delete(item)) element.remove();
  for (const item of items) if (!shown.has(item)) shown.set(item, parent.appendChild(make(item)));
}

function taskRow({ label, cancel }: Task): HTMLElement {
  const parts = [
    h("span", {}, label),
    h("progress", { ariaLabel: label }),
    h("small", { className: "figure" }),
  ];
  return h("div", { className: "card task" }, ...parts, iconButton("close", `Cancel: ${label}`, cancel));
}

function noticeRow(notice: Notice): HTMLElement {
  const properties = {
    className: `card notice ${notice.kind}`,
    role: notice.kind === "error" ? "alert" : "status",
  };
  return h(
    "div",
    properties,
    h("p", {}, ...prose(notice.text)),
    notice.retry && button(() => (dismiss(notice), notice.retry?.()), {}, "Try again"),
    iconButton("close", "Dismiss", () => dismiss(notice)),
  );
}

export function status(): HTMLElement {
  const root = h("div", { className: "status" }, troubles());
  const [shownNotices, shownTasks] = [new Map<Notice, HTMLElement>(), new Map<Task, HTMLElement>()];
  effect(() => follow(root, shownNotices, notices.value, noticeRow));
  effect(() => {
    follow(root, shownTasks, tasks.value, taskRow);
    for (const [task, row] of shownTasks) {
      const progress = task.progress.value;
      if (!progress?.total || progress.stage === "opening") continue;
      const percent = Math.min(100, Math.floor((100 * progress.done) / progress.total));
      Object.assign(row.querySelector("progress")!, { max: 100, value: percent });
      row.querySelector("small")!.textContent = `${percent}%`;
      row.title = progress.stage;
    }
  });
  return root;
}

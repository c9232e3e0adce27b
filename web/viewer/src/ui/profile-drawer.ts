// The profile, as the drawer holds it.
import { effect } from "@preact/signals-core";

import { whole } from "../format.js";
import { demName, frame, profileWidth } from "../state.js";
import { messageOf } from "../tasks.js";
import { profileChart } from "../tools/profile-chart.js";
import { corridor, corridorWidth, course, profilePoints, profileSurface } from "../tools/profile.js";
import { type Child, button, h, live, prose, shownIf } from "./dom.js";

function title(): string {
  const along = course.value;
  return along ? `Profile of ${along.frame.length(along.length, along.length / 200)}` : "Profile";
}

function contents(): string {
  const [count, hasSurface] = [profilePoints.value.length, profileSurface.value.some(Boolean)];
  const points = `${whole(count)} ${count === 1 ? "point" : "points"}`;
  if (corridor.outcome.status === "working" || !course.value) return "Reading…";
  if (hasSurface) return count > 0 ? `${demName()} and ${points}` : demName();
  return corridor.value ? points : corridor.outcome.status === "idle" ? "The line misses the DEM" : "";
}

function trouble(): Child[] {
  const { outcome } = corridor;
  if (outcome.status !== "failed" && outcome.status !== "cancelled") return [];
  const cause =
    outcome.status === "failed" ? `could not be read: ${messageOf(outcome.error)}` : "were not read.";
  return [h("p", {}, ...prose(`The points ${cause}`)), button(() => corridor.retry(), {}, "Read them again")];
}

function widthField(): HTMLElement {
  const input = h("input", { type: "number", min: "0", step: "any" });
  const show = () => void (input.value = String(corridorWidth.value ?? ""));
  input.onchange = () => {
    profileWidth.value = input.valueAsNumber > 0 ? input.valueAsNumber : undefined;
    show();
  };
  effect(show);
  const unit = live(h("span"), () => [frame.value?.lengthSymbol]);
  const field = h("label", { className: "inline" }, "Width", input, unit);
  return shownIf(field, () => corridor.outcome.status !== "idle");
}

export function profileDrawer(): { title: Node; extras: Node[]; content: Node } {
  const content = profileChart();
  content.append(live(h("div", { className: "card trouble", role: "alert" }), trouble));
  const status = live(h("span", { className: "muted", role: "status" }), () => [contents()]);
  return { title: live(h("span"), () => [title()]), extras: [status, widthField()], content };
}

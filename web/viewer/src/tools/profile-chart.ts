// The profile's plot, with a cursor that a mouse, a finger or the arrow keys move along its top.
import { computed, effect, signal } from "@preact/signals-core";

import { onChange, watch } from "../reactions.js";
import { colours } from "../scene/colouring.js";
import { h } from "../ui/dom.js";
import { type Axes, plot } from "./profile-plot.js";
import { type Station, course, profilePoints, profileSurface } from "./profile.js";

/** The cursor stops at the highest station in each of this many stretches of the line. */
const STRETCHES = 200;
/** How many stops each key moves it by. */
const KEYS = new Map(
  Object.entries({
    ...{ ArrowRight: 1, ArrowUp: 1, PageUp: 10, End: Infinity },
    ...{ ArrowLeft: -1, ArrowDown: -1, PageDown: -10, Home: -Infinity },
  }),
);

const stops = computed(() => {
  const [tops, length] = [[] as Station[], course.value?.length ?? 1];
  for (const station of [...profileSurface.value, ...profilePoints.value]) {
    const stretch = station ? Math.max(0, Math.round((STRETCHES * station.distance) / length)) : 0;
    if (station && !(station.position[2] <= (tops[stretch]?.position[2] ?? -Infinity)))
      tops[stretch] = station;
  }
  return tops.filter(Boolean);
});

/** Where the cursor is. */
export const profileCursor = signal<Station | undefined>(undefined);
onChange(stops, () => (profileCursor.value = undefined));

export function profileChart(): HTMLElement {
  const canvas = h("canvas", {
    tabIndex: 0,
    role: "slider",
    ariaLabel: "Heights along the line from A to B",
    ariaValueMin: "0",
  });
  const [reading, cursor] = [
    h("output", { className: "reading", ariaHidden: "true" }),
    h("i", { className: "cursor" }),
  ];
  const [size, axes] = [signal(""), signal<Axes | undefined>(undefined)];
  new ResizeObserver(() => (size.value = `${canvas.clientWidth} ${canvas.clientHeight}`)).observe(canvas);
  watch(
    () => [course.value, profilePoints.value, profileSurface.value, colours.value, size.value] as const,
    ([along, points, surface]) => (axes.value = along && plot(canvas, { course: along, points, surface })),
  );

  effect(() => {
    const [at, along, scale] = [profileCursor.value, course.value, axes.value];
    const text =
      at &&
      along &&
      `${at.point ? "Top" : "DEM"} ${along.frame.height(at.position[2])} at ${along.frame.length(at.distance, along.length / 1000)}`;
    reading.textContent = text ?? "";
    canvas.ariaValueText = text ?? "The arrow keys read the heights";
    [canvas.ariaValueNow, canvas.ariaValueMax] = [String(at?.distance ?? 0), String(along?.length ?? 0)];
    cursor.hidden = !at || !scale;
    if (at && scale)
      cursor.style.translate = `${scale.across(at.distance)}px ${scale.down(at.position[2])}px`;
  });

  const follow = ({ offsetX }: PointerEvent) => {
    const gap = (stop: Station) => Math.abs((axes.value?.across(stop.distance) ?? 0) - offsetX);
    profileCursor.value = stops.value.toSorted((a, b) => gap(a) - gap(b))[0];
  };
  canvas.addEventListener("pointerdown", follow);
  canvas.addEventListener("pointermove", follow);
  // A finger hides the place that it is on, so its reading stays.
  canvas.addEventListener("pointerleave", ({ pointerType }) => {
    if (pointerType === "mouse" && document.activeElement !== canvas) profileCursor.value = undefined;
  });
  canvas.addEventListener("focus", () => (profileCursor.value ??= stops.value[0]));
  canvas.addEventListener("blur", () => (profileCursor.value = undefined));
  canvas.addEventListener("keydown", (event) => {
    const [move, all] = [KEYS.get(event.key), stops.value];
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const at = profileCursor.value ? all.indexOf(profileCursor.value) : -1;
    profileCursor.value = all.at(
      Math.max(0, Math.min(all.length - 1, at + move * (event.shiftKey ? 10 : 1))),
    );
  });
  return h("div", { className: "plot" }, canvas, cursor, reading);
}

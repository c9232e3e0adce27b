// The strip under the scene, which holds the profile or the table of zones.
import { computed } from "@preact/signals-core";

import { zones } from "../process/zones.js";
import { onChange } from "../reactions.js";
import { isSheetOpen, profileLine } from "../state.js";
import { h, iconButton, live } from "./dom.js";
import { profileDrawer } from "./profile-drawer.js";
import { zoneDrawer } from "./zone-drawer.js";

export function drawerStrip(): HTMLElement {
  const zoneFiles = computed(() => zones.value?.files);
  // The newer of the profile and the zones takes the strip. On a phone the panel closes to make room.
  onChange(zoneFiles, () => zoneFiles.value && ([profileLine.value, isSheetOpen.value] = [undefined, false]));
  onChange(profileLine, () => profileLine.value && (isSheetOpen.value = false));
  const shut = () => {
    if (profileLine.value) profileLine.value = undefined;
    else zones.value = undefined;
    document.querySelector<HTMLElement>("#scene")?.focus();
  };
  const profile = profileDrawer();
  const shown = computed(() => (profileLine.value ? profile : zoneDrawer.value));
  return live(h("section", { className: "drawer" }), () => {
    if (!shown.value) return [];
    const { title, extras, content } = shown.value;
    const label = `Close ${typeof title === "string" ? title : "the profile"}`;
    return [h("header", {}, h("h2", {}, title), ...extras, iconButton("close", label, shut)), content];
  });
}

import { keepDetail } from "./data/detail.js";
import { keepOverviews } from "./data/overview.js";
import { keepHistory } from "./history.js";
import { keepOutputsDrawn } from "./process/display.js";
import { onChange } from "./reactions.js";
import { keepAim, keepTargetOnData } from "./scene/aim.js";
import { Painter } from "./scene/painter.js";
import { pick } from "./scene/pick.js";
import { Rig } from "./scene/rig.js";
import { firstPoints } from "./state.js";
import { messageOf, tell } from "./tasks.js";
import { Drawing } from "./tools/drawing.js";
import { h } from "./ui/dom.js";
import { drawerStrip } from "./ui/drawer.js";
import { importDialog } from "./ui/import-dialog.js";
import { listenToKeys } from "./ui/keys.js";
import { dropTarget, panel, topBar } from "./ui/panel.js";
import { stage } from "./ui/stage.js";

addEventListener("unhandledrejection", ({ reason }) => tell("error", messageOf(reason)));

const canvas = h("canvas", {
  id: "scene",
  tabIndex: 0,
  role: "application",
  ariaLabel: "The scene. Arrows move it, 1 to 5 choose a tool, and Enter clicks at its centre.",
});
const rig = new Rig(canvas);
let painter: Painter | undefined;
try {
  painter = new Painter(canvas, rig);
} catch {
  tell(
    "error",
    "This browser has no WebGL 2, so nothing can be drawn. You can still open files and process them.",
  );
}
const drawing = new Drawing(canvas, rig, (pixel) => pick(rig, painter?.surface.mesh, pixel));

onChange(firstPoints, () => performance.mark("first-points"));
keepOverviews();
keepDetail(rig);
keepOutputsDrawn();
keepAim(rig, canvas);
keepTargetOnData(rig, drawing.pick);
listenToKeys(canvas, rig, drawing);
document.body.append(
  topBar(rig),
  stage(canvas, rig, drawing),
  drawerStrip(),
  panel(),
  importDialog(),
  dropTarget(),
);
keepHistory(rig);

import { Console } from "./console.js";
import { Link, isTyping } from "./link.js";
import { drawScreen } from "./screen.js";
import { play } from "./sound.js";

const LEAVES_CLICK = 0.03; // of the screen: more than a hand jogs a mouse

const link = new Link("participant");
const [canvas, caption, overlay] = ["screen", "caption", "overlay"].map((id) => document.getElementById(id));
const panel = new Console(overlay, link, { isOverlay: true, close: () => showOverlay(false) });
let heard = null;
let hasRun = false;
let clickedAt = null; // in the overlay: a pointer left there is the operator's, and no look

function showOverlay(shown) {
  overlay.hidden = !shown;
  link.overlay = shown;
  if (shown) panel.focus();
  else document.activeElement?.blur();
  link.beat();
}

const placeOf = (event) => [event.clientX / innerWidth, event.clientY / innerHeight];
overlay.addEventListener("pointerdown", (event) => ([clickedAt, link.pointer] = [placeOf(event), null]));
addEventListener("pointermove", (event) => {
  const [u, v] = placeOf(event);
  if (clickedAt && Math.hypot(u - clickedAt[0], v - clickedAt[1]) < LEAVES_CLICK) return;
  [clickedAt, link.pointer] = [null, [u, v]];
});
document.documentElement.addEventListener("pointerleave", () => (link.pointer = null));
addEventListener("keydown", (event) => {
  if (isTyping(event) || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (key === "o") showOverlay(overlay.hidden);
  if (key === "f") document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
  if (key === "enter" && overlay.hidden) link.act(link.screen?.calibration ? "advance" : "switch");
});
// The browser keeps Esc for itself in full screen, so leaving full screen stands in for it.
document.addEventListener("fullscreenchange", () => document.fullscreenElement || link.act("stop"));

link.onFrame = () => {
  const screen = link.screen;
  drawScreen(canvas, link, screen?.overlay.shows_gaze);
  const forOperator = screen?.state === "stopped" && !screen.calibration && !hasRun ? "O opens the controls. F fills the screen." : "";
  hasRun ||= screen?.state === "running";
  const text = link.trouble ?? (screen?.blank ? "" : (screen?.overlay.caption ?? forOperator));
  caption.hidden = !text;
  caption.textContent = text;
  if (screen && heard !== null && screen.sound[0] !== heard && !screen.quiet) play(screen.sound[1]);
  heard = screen?.sound[0] ?? null;
  if (!overlay.hidden) panel.draw();
};

import { Console } from "./console.js";
import { shortcut } from "./keys.js";
import { Link } from "./link.js";
import { drawScreen } from "./screen.js";
import { play } from "./sound.js";
import { playEffect, sayWord } from "./tunes.js";

const LEAVES_CLICK = 0.03; // of the screen: more than a hand jogs a mouse

const link = new Link("participant");
const [canvas, caption, overlay] = ["screen", "caption", "overlay"].map((id) => document.getElementById(id));
const panel = new Console(overlay, link, { isOverlay: true, close: () => showOverlay(false) });
let heard = null;
let heardInPlay = null;
let hasRun = false;
let wasCalibrating = false;
let hasShownOverlay = false; // so this may be the only screen that the operator has
let clickedAt = null; // in the overlay: a pointer left there is the operator's, and no look

function showOverlay(shown) {
  overlay.hidden = !shown;
  link.overlay = shown;
  hasShownOverlay ||= shown;
  if (shown) panel.focus();
  else document.activeElement?.blur();
  link.beat();
}

function placeOf(event) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height];
}

function followPointer(event) {
  const at = placeOf(event);
  if (event.type === "pointerdown" && overlay.contains(event.target)) [clickedAt, link.pointer] = [at, null];
  if (clickedAt && Math.hypot(at[0] - clickedAt[0], at[1] - clickedAt[1]) < LEAVES_CLICK) return;
  const isStill = link.pointer?.at.every((share, axis) => share === at[axis]);
  [clickedAt, link.pointer] = [null, { at, movedMs: isStill ? link.pointer.movedMs : event.timeStamp, held: event.buttons > 0 }];
}
for (const name of ["pointermove", "pointerdown", "pointerup"]) addEventListener(name, followPointer);
for (const name of ["pointerleave", "pointercancel"]) document.documentElement.addEventListener(name, () => (link.pointer = null));
addEventListener("blur", () => link.pointer && (link.pointer.held = false)); // its release may never be heard
addEventListener("keydown", (event) => {
  const key = shortcut(event);
  if (key === "o") showOverlay(overlay.hidden);
  if (key === "f") document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
  if (key === "enter" && overlay.hidden) link.ask(link.screen?.calibration ? "NextPoint" : "Switch");
  if (key === "2" && overlay.hidden) link.ask("SecondSwitch");
});
// The browser keeps Esc for itself in full screen, so leaving full screen stands in for it.
document.addEventListener("fullscreenchange", () => document.fullscreenElement || link.ask("EmergencyStop"));

if (location.hash === "#controls") showOverlay(true); // the home page sends the operator here

link.onFrame = () => {
  const screen = link.screen;
  for (const name of ["area", "look"]) if (screen && canvas.dataset[name] !== screen[name]) canvas.dataset[name] = screen[name];
  drawScreen(canvas, link, screen?.overlay.shows_gaze);
  const forOperator = screen?.state === "stopped" && !screen.calibration && !hasRun ? "O opens the controls. F fills the screen." : "";
  hasRun ||= screen?.state === "running";
  const text = link.trouble ?? (screen?.blank ? "" : (screen?.overlay.caption ?? forOperator));
  caption.hidden = !text;
  caption.textContent = text;
  if (screen && heard !== null && screen.sound[0] !== heard && !screen.quiet) play(screen.sound[1]);
  heard = screen?.sound[0] ?? null;
  const [number, kind, name] = screen?.overlay.play?.sound ?? [0];
  if (number && heardInPlay !== null && number !== heardInPlay && !screen.quiet) kind === "word" ? sayWord(name, screen.overlay.play.own[name]?.word) : playEffect(name);
  heardInPlay = screen ? number : null;
  if (wasCalibrating && !screen?.calibration && screen?.calibration_refused && hasShownOverlay) showOverlay(true);
  wasCalibrating = Boolean(screen?.calibration);
  if (!overlay.hidden) panel.draw();
};

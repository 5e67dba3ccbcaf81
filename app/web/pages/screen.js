// The participant's screen. It has no words, and everything on it fades rather than flashes.
import { drawChoices } from "./choices.js";
import { COLOUR, disc, fitted, friend, icon, ring } from "./paint.js";
import { drawTable } from "./table.js";

const FADE_MS = 220;
const fades = new WeakMap();

export function drawScreen(canvas, link, showsGaze) {
  const pen = fitted(canvas);
  const { width, height } = canvas;
  const screen = link.screen;
  const now = performance.now();
  const memory = fades.get(canvas) ?? { drawnAt: now, values: {} };
  const share = 1 - Math.exp(-(now - memory.drawnAt) / FADE_MS);
  fades.set(canvas, Object.assign(memory, { drawnAt: now }));
  const eased = (name, value) => (memory.values[name] = (memory.values[name] ?? value) * (1 - share) + value * share);
  const stage = { pen, width, height, now, eased, memory, picture: link.ownPicture, unit: Math.min(height, width / 1.6) };

  const isPlain = screen?.look === "plain";
  pen.fillStyle = screen?.blank || isPlain ? "#000" : COLOUR.back;
  pen.fillRect(0, 0, width, height);
  if (!screen || screen.blank) return;
  if (screen.calibration) return drawCalibration(stage, screen.calibration);
  if (screen.cue) return drawCalibration(stage, { target: screen.cue, progress: 0, waiting: false });

  pen.globalAlpha = eased("awake", screen.asleep ? 0.4 : 1);
  // Pointing and drawing need the table. On the first rung it would only compete with the picture.
  const needsTable = screen.mode === "point" || screen.overlay.play?.pen || canvas.id !== "screen";
  if (needsTable || !(isPlain || screen.mode === "play")) drawTable(pen, screen, link.pictures.T, width, height);
  pen.globalAlpha = 1;
  const live = eased("live", screen.live ? 1 : 0);
  for (const arrow of screen.arrows) (screen.two_pictures ? drawSide : drawArrow)(stage, arrow, screen, live);
  if (screen.mode === "play") drawPlay(stage, screen);
  if (screen.mode === "choose") drawChoices(stage, screen);
  drawButtons(stage, screen);
  drawSign(stage, screen);
  if ((showsGaze || screen.gaze_cursor) && screen.gaze) {
    disc(pen, screen.gaze[0] * width, screen.gaze[1] * height, 0.016 * height, "#ff5fa2b0");
  }
}

function drawArrow({ pen, width, height, unit, eased }, arrow, screen, live) {
  const [x, y, radius] = [arrow.at[0] * width, arrow.at[1] * height, Math.min(0.084 * unit * screen.size, 0.97 * Math.min(...arrow.at.map((at, axis) => Math.min(at, 1 - at) * [width, height][axis])))];
  const held = eased(arrow.name, arrow.held ? 1 : 0);
  pen.globalAlpha = 0.35 + 0.65 * live;
  const isPlain = screen.look === "plain";
  disc(pen, x, y, radius, isPlain ? "#ffe600" : COLOUR.tile);
  pen.globalAlpha = held;
  disc(pen, x, y, radius, "#0e9f8e");
  pen.globalAlpha = 0.35 + 0.65 * live;
  ring(pen, x, y, radius * 0.94, radius * 0.12, COLOUR.go, arrow.progress);
  ring(pen, x, y, radius * 1.05, radius * 0.2, isPlain ? COLOUR.ink : COLOUR.gold, Number(arrow.lit));
  icon(pen, "arrow", x, y, radius * 1.2, isPlain ? "#000" : COLOUR.ink, arrow.turn);
  pen.globalAlpha = 1;
}

function drawSide({ pen, width, height, unit, now, eased, picture }, arrow, screen, live) {
  const [x, y, radius] = [arrow.at[0] * width, arrow.at[1] * height, 0.17 * unit * Math.min(screen.size, 1.15)];
  const luring = eased(`lure ${arrow.name}`, screen.lure && screen.lure[0] < 0.5 === arrow.at[0] < 0.5 ? 1 : 0);
  const held = eased(arrow.name, arrow.held ? 1 : 0);
  pen.globalAlpha = (0.5 + 0.5 * live) * (screen.lure ? 0.4 + 0.6 * luring : 1);
  friend(pen, x, y, radius * (0.92 + 0.08 * held), arrow.name === "left" ? COLOUR.gold : "#8ecbff", picture, 0.25 * Math.max(luring, held) * Math.sin(now / 260));
  ring(pen, x, y, radius * 1.08, radius * 0.08, arrow.lit ? COLOUR.gold : COLOUR.go, arrow.held || arrow.lit ? 1 : arrow.progress);
  pen.globalAlpha = 1;
}

function drawPlay({ pen, width, height, unit, now, eased, picture }, screen) {
  const u = eased("play", screen.lure?.[0] ?? (Math.floor(now / 4000) % 2 ? 0.14 : 0.86));
  const joy = eased("joy", screen.playing ? 1 : 0);
  const radius = (0.12 + 0.04 * joy) * unit;
  friend(pen, u * width, (0.5 - 0.04 * joy * Math.abs(Math.sin(now / 380))) * height, radius, COLOUR.gold, picture, (0.1 + 0.2 * joy) * Math.sin(now / 380));
}

const shownButtons = new Map();

function drawButtons({ pen, width, height, unit, eased }, screen) {
  for (const button of shownButtons.values()) button.shown = false;
  for (const button of screen.buttons) shownButtons.set(`${button.name} ${button.at}`, { ...button, shown: true });
  for (const [key, { name, about, at, progress, lit, shown }] of shownButtons) {
    const [x, y] = [at[0] * width, at[1] * height];
    const radius = (name === "sleep" ? 0.05 : 0.068) * unit * Math.min(screen.size, 1.2);
    const colour = { confirm: "#2fbf71", stop: COLOUR.stop, pick: COLOUR.gold, place: COLOUR.gold, wake: COLOUR.gold, pen: screen.pen_is_down ? COLOUR.go : COLOUR.gold }[name];
    pen.globalAlpha = eased(key, shown ? (screen.state === "running" ? 1 : 0.35) : 0);
    pen.beginPath();
    pen.roundRect(x - radius, y - radius, 2 * radius, 2 * radius, 0.45 * radius);
    pen.fillStyle = colour ?? COLOUR.tile;
    pen.fill();
    icon(pen, name, x, y, radius * 1.3, colour ? COLOUR.back : "#b9cbe0");
    if (about) {
      disc(pen, x + radius, y - 0.7 * radius, 0.45 * radius, COLOUR.gold);
      icon(pen, about, x + radius, y - 0.7 * radius, 0.6 * radius, COLOUR.back);
    }
    ring(pen, x, y, radius * 1.36, radius * 0.13, lit ? COLOUR.gold : COLOUR.ink, shown ? Math.max(progress, Number(lit)) : 0);
  }
  pen.globalAlpha = 1;
}

// Why nothing moves, as a picture at the top of the table view. The eye asks for a look there, away from the arrows.
function drawSign({ pen, width, height, unit, eased }, screen) {
  const running = screen.state === "running";
  const [x, y, radius] = [width / 2, (0.5 - screen.view.half[1]) * height + (screen.overlay.play ? -0.05 : 0.055) * unit, 0.04 * unit];
  for (const [name, shown, colour] of [["pause", !running, COLOUR.ink], ["hand", running && screen.table.blocked_by_hand, COLOUR.hand], ["eye", running && screen.needs_look_away, COLOUR.gold]]) {
    pen.globalAlpha = eased(`sign ${name}`, shown ? 1 : 0);
    disc(pen, x, y, radius, colour);
    icon(pen, name, x, y, radius * 1.3, COLOUR.back);
  }
  pen.globalAlpha = 1;
  if (screen.mode === "point") ring(pen, x, y, radius * 0.6, radius * 0.2, COLOUR.go, eased("choosing", screen.choosing));
}

function drawCalibration({ pen, width, height, unit, now, eased, picture }, { target, progress, waiting }) {
  if (!target) return;
  const [x, y] = [eased("target u", target[0]) * width, eased("target v", target[1]) * height];
  const radius = (0.07 - 0.03 * eased("shrink", progress)) * unit;
  friend(pen, x, y, radius, COLOUR.gold, picture, 0.25 * Math.sin(now / 300));
  ring(pen, x, y, 0.082 * unit, 0.008 * unit, COLOUR.go, progress);
  pen.globalAlpha = eased("waiting", waiting ? 0.5 : 0);
  icon(pen, "eye", width / 2, 0.7 * height, 0.08 * unit, COLOUR.ink);
  pen.globalAlpha = 1;
}

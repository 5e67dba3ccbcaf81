// The pictures of an activity on the participant's screen.
import { art } from "./art.js";
import { fileAddress } from "./link.js";
import { COLOUR, ring } from "./paint.js";

const ownPictures = new Map(); // by address, which changes with the person

function ownPicture(address) {
  if (address && !ownPictures.has(address)) {
    ownPictures.set(address, null);
    const keep = (bitmap) => ownPictures.set(address, bitmap);
    fetch(fileAddress(address)).then((response) => response.blob()).then(createImageBitmap).then(keep, () => {});
  }
  return ownPictures.get(address);
}

function card(pen, { picture, own }, x, y, radius, tilt) {
  pen.beginPath();
  pen.roundRect(x - radius, y - radius, 2 * radius, 2 * radius, 0.5 * radius);
  pen.fillStyle = "#fffaf0";
  pen.fill();
  if (!own) return art(pen, picture, x, y, 1.7 * radius, tilt);
  const scale = (1.65 * radius) / Math.max(own.width, own.height);
  pen.drawImage(own, x - (scale * own.width) / 2, y - (scale * own.height) / 2, scale * own.width, scale * own.height);
}

export function drawChoices({ pen, width, height, unit, now, eased, memory }, screen) {
  const own = (name) => ownPicture(screen.overlay.play?.own[name]?.picture);
  // Kept while they fade, and for as long as the chosen one plays.
  const [chosen] = screen.under_way ?? [];
  if (screen.pictures.length) memory.pictures = screen.pictures;
  for (const { name, picture, at, progress, lit } of memory.pictures ?? []) {
    const isOffered = screen.pictures.length > 0;
    const isPlaying = name === chosen || (chosen && name === "more");
    const [u, v] = screen.lure && memory.pictures.length === 1 ? [eased("lure", screen.lure[0]), 0.5] : at;
    const isLure = screen.lure && screen.lure[0] < 0.5 === u < 0.5;
    const most = Math.min(Math.min(u, 1 - u) * width, Math.min(v, 1 - v) * height) / 1.32;
    const radius = Math.min(0.125 * unit * screen.size, most);
    const shown = isOffered ? (screen.live && !screen.needs_look_away ? 1 : 0.45) * (screen.lure && !isLure ? 0.6 : 1) : Number(Boolean(isPlaying));
    const sway = eased(`sway ${at}`, isPlaying || (isLure && isOffered) ? 0.2 : screen.look === "plain" ? 0 : 0.04);
    pen.globalAlpha = eased(`picture ${at}`, shown);
    card(pen, { picture, own: own(name) }, u * width, v * height, radius, sway * Math.sin(now / 330));
    if (isOffered) ring(pen, u * width, v * height, 1.27 * radius, 0.09 * radius, lit ? COLOUR.gold : COLOUR.go, lit ? 1 : progress);
  }
  pen.globalAlpha = 1;
}

// The table from above, drawn in millimetres. Over a live picture, only the overlay is drawn.
import { art, artIn } from "./art.js";
import { COLOUR, disc, line, ring } from "./paint.js";

export const MARK = { edge: "#000000", bounds: "#ffffff", object: "#ffffff", obstacle: "#4de1ff", zone: "#ff7a6b" };

// Strokes the current path in a bright colour with a dark edge, one of which shows on any table.
export function markPath(pen, colour, width) {
  for (const [strokeStyle, lineWidth] of [[MARK.edge, 1.9 * width], [colour, width]]) {
    Object.assign(pen, { strokeStyle, lineWidth, lineJoin: "round" });
    pen.stroke();
  }
}

export function drawTable(pen, screen, picture, width, height) {
  const { view, table, overlay } = screen;
  const box = [(0.5 - view.half[0]) * width, (0.5 - view.half[1]) * height, 2 * view.half[0] * width, 2 * view.half[1] * height];
  pen.save();
  pen.beginPath();
  pen.roundRect(...box, 0.025 * height);
  pen.fillStyle = COLOUR.table;
  pen.fill();
  pen.clip();
  if (picture) pen.drawImage(picture, ...box);
  const [a, b, c, d, e, f] = view.matrix;
  pen.transform(a * width, b * height, c * width, d * height, e * width, f * height);
  const millimetres = pen.getTransform();

  const [inner, outer, angle] = table.bounds;
  pen.beginPath();
  pen.arc(0, 0, outer, -angle, angle);
  pen.arc(0, 0, inner, angle, -angle, true);
  pen.closePath();
  Object.assign(pen, { fillStyle: COLOUR.floor, strokeStyle: COLOUR.floor, lineWidth: 14, lineJoin: "round" });
  if (picture) {
    markPath(pen, MARK.bounds, 3);
  } else {
    pen.fill();
    pen.stroke();
  }

  const play = overlay.play;
  if (play?.paper) {
    line(pen, [...play.paper, play.paper[0]], 1, "#b4c2d3");
    pen.fillStyle = "#fffefb";
    if (!picture) pen.fill();
    for (const stroke of play.ink) line(pen, [stroke[0], ...stroke], 1.8, "#2456c8");
  }
  // Toys stand upright on the screen, whichever side the person sits.
  const upright = (name, [x, y], size, fall) => {
    const at = millimetres.transformPoint({ x, y });
    const scale = Math.hypot(millimetres.a, millimetres.b);
    const pushed = fall && millimetres.transformPoint({ x: fall[1][0] / scale, y: fall[1][1] / scale, w: 0 });
    pen.resetTransform();
    art(pen, artIn(name), at.x, at.y, size * scale, 0, fall && [fall[0], [pushed.x, pushed.y]]);
    pen.setTransform(millimetres);
  };
  for (const [name, at] of play?.marks ?? []) upright(name, at, 26);

  for (const corners of table.zones) {
    line(pen, [...corners, corners[0]], 2, COLOUR.stop);
    pen.fillStyle = `${COLOUR.stop}66`;
    pen.fill();
    if (picture) markPath(pen, MARK.zone, 4);
  }
  for (const [x, y, radius] of table.obstacles) {
    disc(pen, x, y, radius, picture ? `${MARK.obstacle}40` : COLOUR.obstacle);
    picture ? markPath(pen, MARK.obstacle, 4) : ring(pen, x, y, 0.7 * radius, 2, "#ffffff70");
  }
  if (overlay.target) {
    pen.setLineDash([6, 7]);
    ring(pen, ...overlay.target, 26, 4.5, "#d6249f");
    pen.setLineDash([]);
  }
  if (table.goal) {
    pen.globalAlpha = 0.35 + 0.65 * table.confidence;
    ring(pen, ...table.goal, 20, 5, COLOUR.go);
    pen.globalAlpha = 1;
  }
  if (table.route.length > 1 && !play) {
    pen.setLineDash([0.1, 10]);
    line(pen, table.route.toReversed(), 5, "#0e9f8e");
    pen.setLineDash([]);
  }
  for (const [index, { at, radius, colour, name }] of table.objects.entries()) {
    const [x, y] = play?.places?.[index] ?? at;
    if (play && !picture && artIn(name)) {
      const isStamp = name.includes("stamp");
      if (isStamp) disc(pen, x, y, 1.3 * radius, "#d9b382");
      upright(name, [x, y], (isStamp ? 2 : 3.2) * radius, play.fallen?.[index]);
      continue;
    }
    const half = picture ? radius + 5 : radius; // a mark goes round the real thing, and does not hide it
    pen.beginPath();
    pen.roundRect(x - half, y - half, 2 * half, 2 * half, 0.3 * half);
    pen.fillStyle = colour;
    picture ? markPath(pen, MARK.object, 4) : pen.fill();
  }
  if (table.tip) drawArm(pen, table, picture, play);
  pen.beginPath();
  for (const [x, y, radius] of table.hands) {
    pen.moveTo(x + radius, y);
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  }
  pen.fillStyle = `${COLOUR.hand}${picture ? "70" : "d0"}`;
  pen.fill();
  pen.restore();

  for (const [x, y, label] of overlay.marks ?? []) {
    const at = millimetres.transformPoint({ x, y });
    ring(pen, at.x, at.y, 0.024 * height, 0.004 * height, "#d6249f");
    Object.assign(pen, { font: `700 ${0.024 * height}px system-ui, sans-serif`, fillStyle: "#d6249f", textAlign: "center" });
    pen.fillText(label, at.x, at.y - 0.032 * height);
  }
}

function drawArm(pen, table, picture, play) {
  const [x, y] = table.tip;
  if (play) pen.globalAlpha = play.pen ? 0.2 : 0.55; // what it does matters more than the arm
  if (!picture) {
    const wrist = 1 - 26 / Math.hypot(x, y);
    line(pen, [[0, 0], [x * wrist, y * wrist]], table.arm_width * 0.7, "#8fa9c6d0");
    line(pen, [[0, 0], [x * 0.5, y * 0.5]], table.arm_width, "#a9bfd8");
    disc(pen, x * 0.5, y * 0.5, 7, "#54708f");
    disc(pen, 0, 0, 55, "#a9bfd8");
  }
  pen.globalAlpha = 1;
  const [radius, width] = [(14 - 4 * Math.max(0, Math.min(table.lowered, 1))) * (play?.pen ? 0.35 : 1), play?.pen ? 1.4 : play ? 2 : 4];
  ring(pen, x, y, radius, 2 * width, COLOUR.back);
  ring(pen, x, y, radius, width, COLOUR.gold);
}

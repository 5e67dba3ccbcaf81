// Colours and shapes that the screen and the table share. Icons fill a box from -50 to 50.
export const COLOUR = {
  back: "#0d1b2e", tile: "#1f3654", ink: "#f2f7fd", dim: "#54708f", go: "#19c2ae", gold: "#ffc857", stop: "#e5675c",
  table: "#1a2c45", floor: "#e9eff5", obstacle: "#66788d", hand: "#f2a08b",
};

const ICONS = {
  arrow: "M0 38V-36M-31 -6L0 -37L31 -6",
  confirm: "M-33 2L-10 26L34 -25",
  stop: "M-22 -22H22V22H-22Z",
  pick: "M0 -44V-28M-24 22L-36 -4L-20 -28H20L36 -4L24 22M-8 14H8V30H-8Z",
  place: "M-15 8H15V36H-15ZM-36 38H36M0 -42V-8M-16 -24L0 -8L16 -24",
  pen: "M-34 34L-28 10L18 -36L36 -18L-10 28ZM6 -24L24 -6",
  sleep: "M8 -36A36 36 0 1 0 36 10A29 29 0 0 1 8 -36Z",
  wake: "M17 0A17 17 0 1 1 -17 0A17 17 0 1 1 17 0M0 -40V-33M0 40V33M-40 0H-33M40 0H33M-28 -28L-24 -24M28 28L24 24M28 -28L24 -24M-28 28L-24 24",
  pause: "M-15 -26V26M15 -26V26",
  hand: "M-21 6V-24M-7 0V-36M7 0V-33M21 8V-20M-21 4V14Q-21 38 0 38Q16 38 24 24L38 4",
  eye: "M-42 0Q0 -44 42 0Q0 44 -42 0M9 0A9 9 0 1 1 -9 0A9 9 0 1 1 9 0",
};
const PATHS = Object.fromEntries(Object.entries(ICONS).map(([name, path]) => [name, new Path2D(path)]));

export function icon(pen, name, x, y, size, colour, turn = 0) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(turn * 2 * Math.PI);
  pen.scale(size / 100, size / 100);
  Object.assign(pen, { strokeStyle: colour, lineWidth: name === "arrow" || name === "pause" ? 15 : 10, lineCap: "round", lineJoin: "round" });
  pen.stroke(PATHS[name]);
  pen.restore();
}

export function disc(pen, x, y, radius, colour) {
  pen.beginPath();
  pen.arc(x, y, Math.max(radius, 0), 0, 2 * Math.PI);
  pen.fillStyle = colour;
  pen.fill();
}

export function ring(pen, x, y, radius, width, colour, share = 1) {
  if (share <= 0.01) return;
  pen.beginPath();
  pen.arc(x, y, radius, -Math.PI / 2, (2 * Math.min(share, 1) - 0.5) * Math.PI);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: "round" });
  pen.stroke();
}

export function line(pen, points, width, colour) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" });
  pen.stroke();
}

// A smiling face to look at, or the child's own picture.
export function friend(pen, x, y, radius, colour, picture, tilt = 0) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(tilt);
  disc(pen, 0, 0, radius, colour);
  if (picture) {
    const side = Math.min(picture.width, picture.height);
    pen.clip();
    pen.drawImage(picture, (picture.width - side) / 2, (picture.height - side) / 2, side, side, -radius, -radius, 2 * radius, 2 * radius);
  } else {
    for (const side of [-1, 1]) disc(pen, side * 0.33 * radius, -0.18 * radius, 0.11 * radius, COLOUR.back);
    pen.beginPath();
    pen.arc(0, 0.05 * radius, 0.5 * radius, 0.18 * Math.PI, 0.82 * Math.PI);
    Object.assign(pen, { strokeStyle: COLOUR.back, lineWidth: 0.1 * radius, lineCap: "round" });
    pen.stroke();
  }
  pen.restore();
}

export function fitted(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  return canvas.getContext("2d");
}

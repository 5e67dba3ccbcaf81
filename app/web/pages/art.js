// The pictures that stand for routines, and the toys on the table. Each fills a box from -50 to 50.
const [RED, BLUE, YELLOW, GREEN, PURPLE, ORANGE, PINK, DARK, WHITE] = ["#ef4b42", "#2f86f6", "#ffcb2e", "#2fb868", "#9d6fe0", "#ff8c2b", "#ff6fae", "#14263d", "#ffffff"];
const round = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const about = (count, part) => Array.from({ length: count }, (_, index) => part(Math.sin((2 * Math.PI * index) / count), -Math.cos((2 * Math.PI * index) / count), index));
const spiky = (count, outer, inner) => `M${about(2 * count, (x, y, index) => [x, y].map((along) => along * (index % 2 ? inner : outer)).join(" ")).join("L")}Z`;
const face = (y, size) => [[DARK, round(-size, y, size / 3) + round(size, y, size / 3)], [DARK, `M${-size} ${y + size}q${size} ${size} ${2 * size} 0`, size / 3]];
const block = (colour) => [[colour, "M-13 -10h26v20h-26Z"], ["#ffffff70", round(0, 0, 5)]];
const pin = (colour) => [[colour, "M-7 36Q-19 12 -6 -10Q-4 -16 -7 -22A9.5 9.5 0 1 1 7 -22Q4 -16 6 -10Q19 12 7 36Z"], [WHITE, "M-6 -9h12M-9 -1h18", 3]];

// Each part is [colour, path], filled, or [colour, path, width], stroked.
const ART = {
  smile: [[YELLOW, round(0, 0, 44)], ...face(-9, 15)],
  car: [[RED, "M-46 20V2Q-46 -6 -34 -8L-22 -28H14L28 -8Q46 -6 46 6V20Z"], ["#d6efff", "M-24 -9L-17 -22H-6V-9ZM1 -9V-22H10L19 -9Z"], [YELLOW, round(40, 4, 4)], [DARK, round(-24, 21, 11) + round(25, 21, 11)], [WHITE, round(-24, 21, 4) + round(25, 21, 4)]],
  ball: [[BLUE, round(0, 0, 42)], [WHITE, "M0 -42A62 62 0 0 0 0 42A62 62 0 0 0 0 -42"], [RED, "M0 -42A120 120 0 0 0 0 42A120 120 0 0 0 0 -42"], [YELLOW, spiky(5, 14, 7)]],
  duck: [[ORANGE, "M28 -26L48 -19L28 -11Z"], [YELLOW, `M-44 -6Q-24 8 0 -2H24Q44 38 0 38Q-42 38 -44 -6${round(12, -20, 19)}`], ["#eda800", "M-20 14Q-4 32 14 14", 4], [DARK, round(18, -25, 3.5)]],
  boat: [[GREEN, "M-44 16H44L28 36H-28Z"], [ORANGE, "M5 -42L38 8H5Z"], [PURPLE, "M-5 -28V8H-32Z"], [DARK, "M0 -44V14", 3], [BLUE, "M-44 40q11 -9 22 0t22 0t22 0t22 0", 5]],
  flower: [[PURPLE, about(6, (x, y) => round(27 * x, 27 * y, 16)).join("")], [YELLOW, round(0, 0, 19)], ...face(-4, 7)],
  sun: [[ORANGE, spiky(12, 47, 32)], [YELLOW, round(0, 0, 28)], ...face(-6, 10)],
  star: [[BLUE, spiky(5, 46, 22)], ...face(-4, 8)],
  heart: [[RED, "M0 40C-70 -8 -30 -60 0 -22C30 -60 70 -8 0 40Z"], ...face(-6, 10)],
  circle: [[GREEN, round(0, 0, 36), 11]],
  square: [[ORANGE, "M-32 -32H32V32H-32Z", 11]],
  triangle: [[PINK, "M0 -36L38 30H-38Z", 11]],
  more: [[GREEN, round(0, 0, 44)], [WHITE, "M-22 0H22M0 -22V22", 13]],
  finished: [[DARK, "M-32 -40V44", 6], [WHITE, "M-28 -38H38V12H-28Z"], [DARK, "M-28 -38H38V12H-28Z", 2], [DARK, "M-28 -38h22v17h-22ZM16 -38h22v17h-22ZM-6 -21h22v16h-22ZM-28 -5h22v17h-22ZM16 -5h22v17h-22Z"]],
};
// Toys that fall apart: each piece, where it stands, and how far it flies along the push and aside.
const PIECES = {
  tower: [[block(BLUE), 0, 35, 15, 22], [block(GREEN), 0, 12, 40, -18], [block(YELLOW), 0, -11, 12, -52], [block(RED), 0, -34, 52, 44]],
  skittles: [[pin(PURPLE), -29, -2, 14, -44], [pin(ORANGE), 29, -2, 18, 44], [pin(GREEN), 0, 8, 44, 0]],
};
const FALLS_S = 0.7;
const PUSHED_ON = 58; // a fallen toy has moved along, and its pieces lie about where it stood
const paths = new Map();

function paint(pen, parts) {
  for (const [colour, path, width] of parts) {
    if (!paths.has(path)) paths.set(path, new Path2D(path));
    Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineWidth: width ?? 3, lineCap: "round", lineJoin: "round" });
    if (!width) pen.fill(paths.get(path));
    pen.stroke(paths.get(path));
  }
}

// The picture that a word in an object's name calls for, if any does.
export const artIn = (name = "") => name.toLowerCase().split(" ").find((word) => Object.hasOwn(ART, word) || Object.hasOwn(PIECES, word));

// `fall` is [seconds since it was knocked, the way it was pushed on the screen].
export function art(pen, name, x, y, size, tilt = 0, fall = null) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(tilt);
  pen.scale(size / 100, size / 100);
  const [since, [alongX, alongY]] = fall ?? [0, [0, 0]];
  const gone = 1 - (1 - Math.min(since / FALLS_S, 1)) ** 2;
  for (const [parts, standsX, standsY, along, aside] of PIECES[name] ?? [[ART[name] ?? ART.smile, 0, 0, 0, 0]]) {
    const [liesX, liesY] = [(along - PUSHED_ON) * alongX - aside * alongY, (along - PUSHED_ON) * alongY + aside * alongX];
    pen.save();
    pen.translate(standsX + gone * (liesX - standsX), standsY + gone * (liesY - standsY) - 30 * Math.sin(Math.PI * gone));
    pen.rotate(gone * (1.6 + aside / 90));
    paint(pen, parts);
    pen.restore();
  }
  pen.restore();
}

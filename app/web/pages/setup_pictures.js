// The set-up's steps in which places are clicked on the table camera's picture.
import { button, choice, el, PICKER_KEYS, picker, row, say } from "./dom.js";
import { fileAddress } from "./link.js";
import { disc, fitted, line } from "./paint.js";
import { asking, beside, outcome, p } from "./setup_steps.js";
import { drawTable, MARK, markPath } from "./table.js";

const fileLink = (name, text) => el("a", { href: fileAddress(name), download: name }, text);
const keysHint = () => el("p", { className: "muted hint" }, PICKER_KEYS);

// Fetches a picture a few times a second for as long as `element` is on the page.
async function follow(element, name, draw) {
  do {
    const response = await fetch(fileAddress(name)).catch(() => null);
    if (!response) return;
    draw(response.ok ? await createImageBitmap(await response.blob()) : null);
    await new Promise((resolve) => setTimeout(resolve, 200));
  } while (element.isConnected);
}

function label(pen, text, x, y) {
  const size = 13 * devicePixelRatio;
  Object.assign(pen, { font: `700 ${size}px system-ui, sans-serif`, textAlign: "center", lineJoin: "round", lineWidth: size / 3, strokeStyle: MARK.edge, fillStyle: "#fff" });
  pen.strokeText(text, x, y - 1.3 * size);
  pen.fillText(text, x, y - 1.3 * size);
}

function drawClicks(pen, places) {
  for (const [index, [x, y]] of places.entries()) {
    disc(pen, x, y, 7 * devicePixelRatio, MARK.edge);
    disc(pen, x, y, 4.5 * devicePixelRatio, MARK.object);
    label(pen, String(index + 1), x, y + 4);
  }
}

export const PICTURE_STEPS = {
  table_camera(body, link, panel) {
    if (!panel.devices.table_camera) return void body.append(p("There is no table camera to set up."));
    const height = el("input", { inputMode: "decimal", autocomplete: "off", placeholder: "Better if measured" });
    const withHeight = (name, fields) => link.ask(name, { ...fields, lens_height_cm: height.value });
    const [canvas, result] = [el("canvas", { className: "stage", role: "img", ariaLabel: "The table camera" }), outcome()];
    const measure = asking(link, "Measure the delay", "MeasureDelay", "primary");
    const clickable = picker(canvas, (at) => withHeight("ClickTip", { at }));
    body.append(beside([
      p("Fix the camera so that it looks straight down. ", fileLink("sheet.pdf", "Print the sheet"), " at 100%, turn the arm aside, and lay the sheet against the base. With no printer, clear the table and click the tool's tip at a few places instead: the arm will move."),
      row(el("label", {}, el("span", {}, "From the table to the lens (cm)"), height)),
      row(asking(link, "Turn the arm aside", "TurnAside"), button("Read the sheet", () => withHeight("ReadSheet"), { className: "primary" }), button("Click the tip instead", () => withHeight("BeginClicks"))),
      result, row(measure), keysHint(),
    ], clickable));
    let clicked = [];
    follow(canvas, "camera", (picture) => {
      canvas.hidden = !picture;
      if (!picture) return;
      canvas.style.aspectRatio = picture.width / picture.height;
      clickable.style.setProperty("--shape", picture.width / picture.height);
      const [pen, { width, height }] = [fitted(canvas), canvas];
      pen.drawImage(picture, 0, 0, width, height);
      drawClicks(pen, clicked.map(([u, v]) => [u * width, v * height]));
    });
    return (newer) => {
      const { clicks, error_mm, delay_s } = newer;
      clicked = newer.clicked;
      const delay = delay_s === null ? "Take the sheet away, stand clear, and measure its delay: the arm will make a few short strokes." : `It is ${delay_s.toFixed(2)} s late, which the arm will allow for.`;
      measure.hidden = error_mm === null || Boolean(clicks);
      say(result, clicks ? `Once the arm is still, click the tool's tip (${clicks.join(" of ")}).` : error_mm === null ? "" : `The camera is set up, to within ${error_mm.toFixed(1)} mm. ${delay}`);
    };
  },

  table(body, link, first) {
    let panel = first;
    const kind = choice("A click marks", [["object", "An object to pick up"], ["obstacle", "A low obstacle"], ["corner", "A corner of a keep-out zone"]]);
    const size = choice("Obstacle width", [4, 6, 8, 12, 16].map((cm) => [5 * cm, `${cm} cm`]));
    const zoning = [asking(link, "Finish the zone", "CloseZone", "primary"), asking(link, "Undo the zone", "UndoZone")];
    const guardSeat = button("Add a zone for the seat", () => link.ask("ChooseLayout", { seat: panel.seat, tool: panel.tool }));
    const things = el("ul", { className: "things", ariaLabel: "On the table", tabIndex: -1 });
    const canvas = el("canvas", { className: "stage above", role: "img", ariaLabel: "The table from above" });
    body.append(beside([
      p("This is the table as the person sees it. No part of the arm enters a red keep-out zone, so draw one round anything tall. To have the camera follow an object, stick ", fileLink("markers.pdf", "a marker"), " on it first."),
      row(kind, size, ...zoning, guardSeat), things, keysHint(),
    ], picker(canvas, (at) => link.ask("Mark", { kind: kind.chosen(), at, radius_mm: size.chosen() }))));

    follow(canvas, "top", (picture) => {
      const [pen, { width, height }, { view, table, corners }] = [fitted(canvas), canvas, panel.top];
      drawTable(pen, { view, table, overlay: {} }, picture, width, height);
      const [a, b, c, d, e, f] = view.matrix;
      const shown = ([x, y]) => [(a * x + c * y + e) * width, (b * x + d * y + f) * height];
      line(pen, corners.map(shown), 1, MARK.zone);
      markPath(pen, MARK.zone, 3 * devicePixelRatio);
      drawClicks(pen, corners.map(shown));
      for (const thing of panel.things) label(pen, thing.label, ...shown(thing.at));
    });
    const listed = ({ kind, index, label, barred }) => {
      const remove = button(`${label} ×`, () => {
        things.focus({ preventScroll: true }); // a second Enter would remove whatever comes next in the list
        link.ask("Remove", { kind, index });
      });
      remove.ariaLabel = remove.title = `Remove ${label}`;
      return el("li", { className: barred ? "trouble" : "" }, remove, barred && ` is ${barred}.`);
    };
    let shownThings;
    return (newer) => {
      panel = newer;
      size.hidden = kind.chosen() !== "obstacle";
      for (const item of zoning) item.hidden = kind.chosen() !== "corner" && !panel.top.corners.length;
      guardSeat.hidden = panel.seat_is_guarded;
      if (shownThings !== JSON.stringify(panel.things)) things.replaceChildren(...panel.things.map(listed));
      shownThings = JSON.stringify(panel.things);
    };
  },
};

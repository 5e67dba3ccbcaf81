// The guided set-up's panel. Each step builds its element once and returns a function that keeps it up to date,
// and that may return { missing } to hold Next back.
import { button, choice, el, PICKER_KEYS, picker, row, say } from "./dom.js";
import { fileAddress } from "./link.js";
import { fitted, line } from "./paint.js";
import { drawTable } from "./table.js";

const TITLES = { layout: "Layout", cameras: "Cameras", stop: "Stopping", arm: "Arm", heights: "Heights", table_camera: "Table camera", table: "The table", save: "Save" };
const p = (...children) => el("p", {}, ...children);
const list = (...items) => el("ol", {}, items.map((item) => el("li", {}, item)));
const fileLink = (name, text) => el("a", { href: fileAddress(name), download: name }, text);

// Fetches a picture a few times a second for as long as `element` is on the page.
async function follow(element, name, draw) {
  do {
    const response = await fetch(fileAddress(name)).catch(() => null);
    if (!response) return;
    draw(response.ok ? await createImageBitmap(await response.blob()) : null);
    await new Promise((resolve) => setTimeout(resolve, 200));
  } while (element.isConnected);
}

function cameraView() {
  const canvas = el("canvas", { className: "stage", role: "img", ariaLabel: "The table camera" });
  follow(canvas, "camera", (picture) => {
    canvas.hidden = !picture;
    if (!picture) return;
    canvas.style.aspectRatio = picture.width / picture.height;
    fitted(canvas).drawImage(picture, 0, 0, canvas.width, canvas.height);
  });
  return canvas;
}

const STEPS = {
  layout(body, link) {
    const choose = () => link.ask("ChooseLayout", { seat: seat.chosen(), tool: tool.chosen() });
    const seat = choice("The person sits", [["front", "Facing the arm"], ["left", "On the arm's left"], ["right", "On the arm's right"], ["behind", "Behind the arm"]], choose);
    const tool = choice("The tool is", [["suction", "The suction cup"], ["gripper", "The gripper"]], choose);
    body.append(el("img", { src: new URL("layout.svg", import.meta.url), className: "drawing", alt: "Where the arm, seat, screen and cameras go" }),
      list("Clamp the arm's base to the table.", "Seat the person so that their head stays out of the arm's sweep, even if they lean or fall forward.", "Keep the arm's power switch within your own reach."), row(seat, tool));
    return (panel) => {
      seat.show(panel.seat);
      tool.show(panel.tool);
    };
  },

  cameras(body, link) {
    const [previews, choices, inUse] = [el("div", { className: "row" }), el("div"), p()];
    body.append(p("Plug in both cameras, then pick each by its picture."), row(button("Find cameras", () => link.ask("FindCameras"), { className: "primary" })), previews, choices, el("br"), inUse);
    const name = (camera) => (camera === "sim" ? "Simulated camera" : `Camera ${camera}`);
    let shown, gaze, table;
    const offer = (cameras, devices) => {
      previews.replaceChildren(...cameras.map((camera) => el("figure", {}, el("img", { src: `${fileAddress(`preview/${camera}`)}&at=${Date.now()}`, alt: "" }), el("figcaption", {}, name(camera)))));
      gaze = choice("Watches the face", [...cameras.filter((camera) => camera !== "sim").map((camera) => [`webcam:${camera}`, name(camera)]), ["pointer", "An eye tracker or mouse"]]);
      table = choice("Watches the table", [...cameras.toReversed().map((camera) => [camera, name(camera)]), [null, "None"]]);
      choices.replaceChildren(row(gaze, table, button("Use these", () => link.ask("UseCameras", { gaze: gaze.chosen(), table: table.chosen() }))));
      if (!devices.gaze) return;
      gaze.show(devices.gaze);
      table.show(devices.table_camera);
    };
    return ({ cameras, devices }) => {
      if (cameras && shown !== cameras.join()) offer(cameras, devices);
      shown = cameras?.join();
      const face = devices.gaze === "pointer" ? "The pointer gives the gaze" : `${name(devices.gaze?.split(":")[1])} watches the face`;
      const guard = devices.table_camera ? `${name(devices.table_camera)} watches the table.` : "With no table camera, the arm cannot stop for hands, and keeps to 25 mm/s.";
      say(inUse, devices.gaze ? `In use: ${face}. ${guard}` : cameras?.length === 0 ? "No camera was found." : "");
      const differs = devices.gaze && (gaze.chosen() !== devices.gaze || table.chosen() !== devices.table_camera);
      return { missing: differs ? "That choice is not in use yet. Press Use these, or change it back." : null };
    };
  },

  stop(body) {
    const done = p();
    body.append(list("Space or Esc stops the arm at once, on any gazearm page. It keeps hold of its load, and stays stopped until you press Clear.",
      "The keys work only while a gazearm page is in front, so a real arm waits whenever none is.",
      "The power switch is the last resort: the arm folds and drops what it holds. Check now that you can reach it."), p(el("strong", {}, "Press Space now, to rehearse.")), done);
    return ({ rehearsed }) => say(done, rehearsed ? "That is the emergency stop." : "");
  },

  arm(body, link) {
    const state = p();
    body.append(list("Plug in the arm, switch it on, and wait for its green light.", "Find the arm. This never moves it.", "Clear the table and everyone around it, then home the arm."),
      row(button("Find the arm", () => link.ask("FindArm"), { className: "primary" }), button("Home", () => document.querySelector("dialog").showModal())), el("br"), state);
    return () => say(state, link.status.arm.position ? `${link.status.arm.name}: ${link.status.arm.homed ? "homed" : "not homed yet"}.` : "");
  },

  heights(body, link) {
    const [wrist, taught] = [p(), p()];
    const nudge = (mm) => button(`${mm > 0 ? "Up" : "Down"} ${Math.abs(mm)} mm`, () => link.ask("Nudge", { up_mm: mm }));
    const letGo = button("Let go (hold the object first)", () => link.ask("LetGo"));
    const teach = (level, text) => button(text, () => link.ask("Teach", { level }), { className: level === "carry" ? "" : "primary" });
    body.append(p("The arm knows only its wrist's height, and cannot feel a collision. Watch the tool, and keep your hands clear while it moves."),
      list("Lay paper under the tool. Lower it, by 1 mm at the end, until the paper just drags.", "Put one of the objects under the tool, and lower it until it sits on the object as it should to pick it up.", "The carrying height is then set to clear one object with another. Teach a higher one if your obstacles are taller."),
      row(...[20, 5, 1, -1, -5].map(nudge), letGo), row(teach("floor", "It touches the table"), teach("pick", "It is on the object"), teach("carry", "Carry at this height")), el("br"), wrist, taught);
    const names = { floor: "table", pick: "object", carry: "carrying" };
    return (panel) => {
      letGo.hidden = !link.status.arm.holding;
      say(wrist, `Wrist: ${link.status.arm.position}`);
      say(taught, Object.entries(panel.taught).map(([level, z]) => `${names[level]} ${z.toFixed(1)} mm`).join(", ").replace(/^./, "Taught: $&"));
    };
  },

  table_camera(body, link, panel) {
    if (!panel.devices.table_camera) return void body.append(p("There is no table camera to set up."));
    const height = el("input", { type: "number", min: 30, max: 300, placeholder: "Better if measured" });
    const heightMm = () => (height.value ? 10 * height.value : null);
    const [view, result] = [cameraView(), el("strong")];
    const measure = button("Measure the delay", () => link.ask("MeasureDelay"), { className: "primary" });
    const clickable = picker(view, (at) => link.ask("ClickTip", { at, lens_height_mm: heightMm() }));
    body.append(p("Fix the camera so that it looks straight down. ", fileLink("sheet.pdf", "Print the sheet"), " at 100%, turn the arm aside, and lay the sheet against the base. With no printer, clear the table and click the tool's tip at a few places instead: the arm will move."),
      row(el("label", {}, el("span", {}, "From the table to the lens (cm)"), height), button("Turn the arm aside", () => link.ask("TurnAside")), button("Read the sheet", () => link.ask("ReadSheet", { lens_height_mm: heightMm() }), { className: "primary" }), button("Click the tip instead", () => link.ask("BeginClicks")), measure), el("br"), p(result), clickable);
    return ({ clicks, error_mm, delay_s }) => {
      const delay = delay_s === null ? "Take the sheet away, stand clear, and measure its delay: the arm will make a few short strokes." : `It is ${delay_s.toFixed(2)} s late, which the arm will allow for.`;
      measure.hidden = error_mm === null || Boolean(clicks);
      say(result, clicks ? `Once the arm is still, click the tool's tip (${clicks.join(" of ")}).` : error_mm === null ? "" : `The camera is set up, to within ${error_mm.toFixed(1)} mm. ${delay}`);
    };
  },

  table(body, link, panel) {
    const kind = choice("A click marks", [["object", "An object to pick up"], ["obstacle", "A low obstacle"], ["corner", "A corner of a keep-out zone"]]);
    const size = choice("Obstacle width", [4, 6, 8, 12, 16].map((cm) => [5 * cm, `${cm} cm`]));
    const canvas = el("canvas", { className: "stage above", role: "img", ariaLabel: "The table from above" });
    const clickable = picker(canvas, (at) => link.ask("Mark", { kind: kind.chosen(), at, radius_mm: size.chosen() }));
    body.append(p("This is the table as the person sees it. Click an object or obstacle again to remove it. No part of the arm enters a keep-out zone. The person's side of the table has one already: add one for anything tall. To have the camera follow an object, stick ", fileLink("markers.pdf", "a marker"), " on it first."),
      row(kind, size, button("Finish the zone", () => link.ask("CloseZone")), button("Undo the zone", () => link.ask("UndoZone"))), el("br"), clickable, el("p", { className: "muted hint" }, PICKER_KEYS));
    let top = panel.top;
    follow(canvas, "top", (picture) => {
      const [pen, { width, height }] = [fitted(canvas), canvas];
      drawTable(pen, { view: top.view, table: top.table, overlay: {} }, picture, width, height);
      const [a, b, c, d, e, f] = top.view.matrix;
      const corners = top.corners.map(([x, y]) => [(a * x + c * y + e) * width, (b * x + d * y + f) * height]);
      if (corners.length) line(pen, [corners[0], ...corners], 6, "#e5675c");
    });
    return (newer) => {
      top = newer.top;
    };
  },

  save(body, link) {
    const name = el("input", { value: "my-table", maxLength: 40 });
    const replace = choice("If the name is taken", [[false, "Tell me"], [true, "Replace it"]]);
    body.append(row(el("label", {}, el("span", {}, "Name"), name), replace, button("Save", () => link.ask("Save", { name: name.value, replace: replace.chosen() }), { className: "primary" })));
  },

  done(body, _link, { name, path, devices }) {
    body.append(el("h2", {}, "The set-up is saved"), p("Start each session with ", el("code", {}, `gazearm run --scene ${name}${devices.table_camera ? "" : " --no-table-camera"}`)),
      p("To try it now with the mouse, open the participant's page, press Start, and hold the mouse's button down to steer."), el("p", { className: "muted" }, path));
  },
};

export function mount(element, link) {
  const [trail, body, busy] = [el("ol", { className: "trail" }), el("div"), el("span", { className: "muted" })];
  const [back, next] = [button("Back", () => link.ask("Turn", { to: "back" })), button("Next", () => link.ask("Turn", { to: "next" }), { className: "primary" })];
  const moves = row(back, next, busy);
  element.append(el("section", { className: "card" }, trail, body, moves));
  let step, update;
  return (panel) => {
    if (panel.step !== step) {
      step = panel.step;
      trail.replaceChildren(...Object.entries(TITLES).map(([name, title]) => el("li", { ariaCurrent: name === step ? "step" : null }, title)));
      body.replaceChildren();
      update = STEPS[step](body, link, panel);
      element.closest(".console").classList.toggle("setting-up", step !== "done");
      trail.hidden = moves.hidden = step === "done";
    }
    back.disabled = step === "layout";
    const missing = update?.(panel)?.missing ?? panel.missing;
    next.disabled = Boolean(missing);
    say(busy, panel.busy || (missing ?? ""));
  };
}

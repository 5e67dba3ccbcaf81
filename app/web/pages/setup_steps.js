// The set-up's steps that need no live picture.
import { button, choice, el, row, say } from "./dom.js";
import { fileAddress } from "./link.js";

export const TITLES = { layout: "Layout", cameras: "Cameras", stop: "Stopping", arm: "Arm", heights: "Heights", table_camera: "Table camera", table: "The table", save: "Save" };
export const p = (...children) => el("p", {}, ...children);
export const list = (...items) => el("ol", {}, items.map((item) => el("li", {}, item)));
export const outcome = () => el("p", { className: "outcome", ariaLive: "polite" });
export const beside = (words, picture) => el("div", { className: "halves" }, el("div", {}, words), el("div", {}, picture));
export const asking = (link, label, name, className) => button(label, () => link.ask(name), { className });

export const PLAIN_STEPS = {
  offer(body, link, { offer, reopened }) {
    const when = new Date(offer.when).toLocaleString([], { dateStyle: "full", timeStyle: "short" });
    body.append(el("h2", {}, "A set-up was left unfinished"),
      p(`${offer.reopened ? `A change to ${offer.reopened}` : "A new set-up"} was last worked on at the step "${TITLES[offer.step]}", on ${when}.`),
      p("If the arm's base or the table camera has been moved since then, discard it. Nothing that was saved is affected."),
      row(asking(link, "Carry on with it", "Resume", "primary"), offer.reopened !== reopened && asking(link, "Leave it, and set up a new table", "Postpone"), asking(link, "Discard it", "Discard")));
  },

  layout(body, link, { reopened }) {
    const choose = () => link.ask("ChooseLayout", { seat: seat.chosen(), tool: tool.chosen() });
    const seat = choice("The person sits", [["front", "Facing the arm"], ["left", "On the arm's left"], ["right", "On the arm's right"], ["behind", "Behind the arm"]], choose);
    const tool = choice("The tool is", [["suction", "The suction cup"], ["gripper", "The gripper"]], choose);
    const alt = "Seen from above, the screen stands just beside the person's view of the arm, and the chair faces between the two. Seen from the side, the table camera hangs about a metre above the table.";
    body.append(beside([
      reopened ? p(el("strong", {}, `You are changing ${reopened}. `), "Choose any step above. The rest is kept, and a dot marks a step that must be done again.") : null,
      list("Clamp the arm's base to the table.", "Seat the person so that their head stays out of the arm's sweep, even if they lean or fall forward.",
        "Stand the screen just beside their view of the arm, and turn the chair to face between the two. They should see both without turning their head.",
        "Keep the arm's power switch within your own reach."),
      row(seat, tool),
    ], el("img", { src: new URL("layout.svg", import.meta.url), className: "plan", alt })));
    return (panel) => {
      seat.show(panel.seat);
      tool.show(panel.tool);
    };
  },

  cameras(body, link) {
    const [previews, choices, found, inUse] = [el("div", { className: "row" }), el("div"), outcome(), outcome()];
    body.append(beside([p("Plug in both cameras, then pick each by its picture."), row(asking(link, "Find cameras", "FindCameras", "primary")), found, choices, inUse], previews));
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
    return ({ cameras, devices, busy }) => {
      if (cameras && shown !== cameras.join()) offer(cameras, devices);
      shown = cameras?.join();
      const none = "No camera was found. Plug each one in, close any other program that is using it, and press Find cameras again.";
      say(found, busy || !cameras ? "" : cameras.length ? `Found ${cameras.length === 1 ? "one camera" : `${cameras.length} cameras`}.` : none);
      found.classList.toggle("trouble", cameras?.length === 0);
      const [source, number = "0"] = devices.gaze?.split(":") ?? [];
      const face = source === "webcam" ? `${name(number)} watches the face` : `${source === "pointer" ? "The pointer" : devices.gaze} gives the gaze`;
      const guard = devices.table_camera ? `${name(devices.table_camera)} watches the table.` : "With no table camera, the arm cannot stop for hands, and keeps to 25 mm/s.";
      say(inUse, devices.gaze ? `In use: ${face}. ${guard}` : "");
      const differs = devices.gaze && gaze && (gaze.chosen() !== devices.gaze || table.chosen() !== devices.table_camera);
      return differs ? "That choice is not in use yet. Press Use these, or change it back." : null;
    };
  },

  stop(body) {
    const done = outcome();
    body.append(list("Space or Esc stops the arm at once, on any gazearm page. It keeps hold of its load, and stays stopped until you press Clear.",
      "The keys work only while a gazearm page is in front, so a real arm waits whenever none is.",
      "The power switch is the last resort: the arm folds and drops what it holds. Check now that you can reach it."),
    p("Because Space always stops the arm, use Enter to press a button from the keyboard."), p(el("strong", {}, "Press Space now, to rehearse.")), done);
    return ({ rehearsed }) => say(done, rehearsed ? "That is the emergency stop." : "");
  },

  arm(body, link) {
    const state = outcome();
    const home = button("Home", () => document.querySelector("button[data-key=h]").click()); // the console's own, which asks first
    body.append(list("Plug in the arm, switch it on, and wait for its green light.", "Find the arm. This never moves it.", "Clear the table and everyone around it, then home the arm."),
      row(asking(link, "Find the arm", "FindArm", "primary"), home), state);
    return () => say(state, link.status.arm.position ? `${link.status.arm.name}: ${link.status.arm.homed ? "homed" : "not homed yet"}.` : "");
  },

  heights(body, link) {
    const [wrist, taught] = [el("p", { className: "outcome" }), outcome()];
    const nudge = (mm) => button(`${mm > 0 ? "Up" : "Down"} ${Math.abs(mm)} mm`, () => link.ask("Nudge", { up_mm: mm }), { className: "repeats" });
    const [letGo, moveClear, again] = [asking(link, "Let go (hold the object first)", "LetGo"), asking(link, "Move to a clear place", "MoveClear"), asking(link, "Teach the heights again", "ForgetHeights")];
    const teach = (level, text) => button(text, () => link.ask("Teach", { level }), { className: level === "carry" ? "" : "primary" });
    body.append(p("The arm knows only its wrist's height, and cannot feel a collision. Watch the tool, and keep your hands clear while it moves."),
      list("Lay paper under the tool. Lower it, by 1 mm at the end, until the paper just drags.", "Put one of the objects under the tool, and lower it until it sits on the object as it should to pick it up.", "The carrying height is then set to clear one object with another. Teach a higher one if your obstacles are taller."),
      row(...[20, 5, 1, -1, -5].map(nudge), moveClear, letGo), row(teach("floor", "It touches the table"), teach("pick", "It is on the object"), teach("carry", "Carry at this height"), again), wrist, taught);
    const names = { floor: "table", pick: "object", carry: "carrying" };
    return (panel) => {
      const { holding, position } = link.status.arm;
      [letGo.hidden, moveClear.hidden, again.hidden] = [!holding, !panel.must_move_clear, !("pick" in panel.taught)];
      say(wrist, position ? `Wrist: ${position}` : "To change the heights, go to Stopping and then to Arm first.");
      say(taught, Object.entries(panel.taught).map(([level, z]) => `${names[level]} ${z.toFixed(1)} mm`).join(", ").replace(/^./, "Taught: $&"));
    };
  },

  save(body, link, panel) {
    const name = el("input", { value: panel.name || "my-table", maxLength: 40, autofocus: true, autocomplete: "off" });
    const save = (if_taken) => link.ask("Save", { name: name.value, if_taken });
    const form = el("form", {}, row(el("label", {}, el("span", {}, "Name"), name), el("button", { className: "primary" }, "Save")));
    form.onsubmit = (event) => {
      event.preventDefault();
      save("refuse");
    };
    const replacing = el("div", { className: "outcome" }, p("Replacing a set-up keeps its obstacles, keep-out zones and speed limit as well as yours, unless you drop them."),
      row(button("Replace it", () => save("keep_guards")), button("Replace it, and drop them", () => save("drop_guards"))));
    body.append(p(panel.name ? `Save your changes to ${panel.name}, or type another name to save them as a copy.` : "Give the set-up a name, such as the room's. Use letters, digits and hyphens."), form, replacing);
    let taken;
    name.oninput = () => {
      replacing.hidden = !taken || name.value.trim().toLowerCase() !== taken;
    };
    return (newer) => {
      taken = newer.taken;
      name.oninput();
    };
  },

  done(body, link, { name, path, devices, may_be_tried }) {
    const command = (text) => el("code", {}, `gazearm ${text}`);
    const onward = link.status.home
      ? [p("Press ", el("strong", {}, "Back to the home page"), `. You will find ${name} among the tables there, to use or to change.`)]
      : [p("Start each session with ", command(`run --scene ${name}${devices.table_camera || devices.arm === "sim" ? "" : " --no-table-camera"}`)), p("To change it later, run ", command(`setup --scene ${name}`))];
    body.append(el("h2", {}, "The set-up is saved"), ...onward,
      may_be_tried ? p("To try it now with the mouse, open the participant's page, press Start, and hold the mouse's button down to steer.") : "", el("p", { className: "muted" }, path));
  },
};

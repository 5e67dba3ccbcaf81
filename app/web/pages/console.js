// The operator's console: a page of its own, or an overlay on the participant's.
import { button, card, choice, el, folded, PICKER_KEYS, picker, row, say } from "./dom.js";
import { shortcut } from "./keys.js";
import { COLOUR, disc, fitted } from "./paint.js";
import { drawScreen } from "./screen.js";
import { settingsCard } from "./settings.js";

const openAsWindow = (name) => (event) => {
  event.preventDefault();
  open(event.target.href, name, "popup");
};

const terms = (facts) => Object.entries(facts).flatMap(([name, text]) => [el("dt", {}, name), el("dd", {}, text)]);

export class Console {
  #link;
  #shown = null;
  #script = null;
  #showPanel = null; // a promise of it

  // `close` hides the overlay. An activity's script exports mount(element, link, askThenClose, below), which returns show(panel).
  constructor(root, link, { isOverlay, close = () => {} }) {
    this.#link = link;
    const act = (name, fields) => () => link.ask(name, fields);
    // The overlay stays open on a refusal, so that it can be read.
    this.askThenClose = async (name, fields) => (await link.ask(name, fields)) && close();
    const points = choice("Points", [[9, "9"], [5, "5"], [3, "3"]]);
    const paced = choice("Pace", [["auto", "Automatic"], ["operator", "By the operator"]]);
    const calibrate = (purpose) => () => this.askThenClose("Calibrate", { purpose, points: points.chosen(), paced: paced.chosen() });
    const home = () => {
      clearToHome.close();
      link.ask("Home", { everyone_is_clear: true });
    };
    const clearToHome = el("dialog", {},
      el("h2", {}, "Is everyone clear of the arm?"),
      el("p", {}, "Homing swings the arm round to its end stop and back. It does not stop for hands, heads or objects."),
      row(button("Not yet", () => clearToHome.close()), button("Everyone is clear: home", home, { className: "primary" })));

    Object.assign(this, {
      state: el("strong"), reason: el("span"), notice: el("p", { className: "notice", role: "alert", hidden: true }),
      start: button("Start", () => this.askThenClose("Start"), { key: "s", className: "primary" }),
      pause: button("Pause", act("Pause"), { key: "p" }),
      clear: button("Clear", act("Clear"), { key: "r" }),
      mirror: el("canvas", { className: "mirror", role: "img", ariaLabel: "The participant's screen" }),
      face: el("canvas", { className: "face", role: "img", ariaLabel: "The face camera" }),
      gaze: el("p"), summary: el("p", { className: "muted" }), regions: el("div", { className: "regions" }),
      calibrating: row(el("span", { className: "muted" }), button("Next point", act("NextPoint"), { key: "n" }), button("Cancel", act("CancelCalibration"), { key: "x" })),
      webcamOnly: [button("Validate", calibrate("validate"), { key: "v" }), button("Re-centre", calibrate("recentre"), { key: "e" })],
      facts: el("dl"), figures: el("dl"), below: el("div"), retry: button("Retry the pick", () => this.askThenClose("RetryPick"), { key: "t" }),
      letGo: button("Let go (hold the object first)", act("LetGo")),
      relearn: button("The table is clear", act("TableIsClear")),
      settings: settingsCard(link), activity: el("div", { className: "activity", hidden: true }),
    });
    this.recording = el("span", { className: "recording" });
    this.leave = button("Back to the home page", async () => (await link.ask("BackToHomePage")) && location.assign(link.status.home));
    this.leave.hidden = true;
    const mirror = picker(this.mirror, (at) => link.ask("ToggleObject", { at }));
    this.hint = el("p", { className: "muted hint" }, "While paused, click the table to add or remove an object. ", PICKER_KEYS);
    this.banner = el("div", { className: "banner", role: "status" }, this.state, this.reason, this.recording);
    const other = isOverlay
      ? button("Close", close, { key: "o" })
      : el("a", { href: `/${location.search}`, target: "_blank", onclick: openAsWindow("participant") }, "Participant's page");
    if (isOverlay) delete other.dataset.key; // the page itself toggles the overlay
    root.append(el("div", { className: "console" },
      el("div", { className: "top" }, el("header", {}, el("h1", {}, "gazearm"), this.leave, other, el("span", { className: "grow" }), this.start, this.pause, this.clear,
        button("Stop and blank", act("EmergencyStop", { blank: true }), { key: "b" }), el("button", { className: "emergency", onclick: act("EmergencyStop") }, "Emergency stop", el("kbd", { ariaHidden: "true" }, "Space"))),
        this.banner, this.notice),
      this.activity,
      el("main", {},
        el("div", {}, card("What the participant sees", mirror, this.hint), this.below),
        el("div", {}, this.settings,
          card("Gaze", el("div", { className: "beside" }, this.face, el("div", {}, this.gaze, this.summary, this.regions)),
            row(button("Calibrate", calibrate("calibrate"), { key: "c" }), ...this.webcamOnly, points, paced), this.calibrating),
          card("Arm and table", this.facts, row(button("Home the arm", () => clearToHome.showModal(), { key: "h" }), this.retry, this.letGo, this.relearn), folded("Technical details", this.figures),
            isOverlay && el("p", { className: "hint" }, el("a", { href: `/operator${location.search}`, target: "_blank", onclick: openAsWindow("operator") }, "Open these controls in a window of their own"), ", for a second screen.")))),
      clearToHome));

    addEventListener("keydown", (event) => {
      const key = shortcut(event);
      if (root.hidden || clearToHome.open || key === "b") return; // B is heard with the other stop keys
      const wanted = [...root.querySelectorAll("button[data-key]")].find((item) => item.dataset.key === key && item.checkVisibility());
      if (wanted) event.preventDefault();
      wanted?.click();
    });
  }

  focus() {
    this.pause.focus();
  }

  draw() {
    const { screen, status, trouble } = this.#link;
    const banner = screen?.banner ?? (trouble ? { tone: "alarm", heading: "Not connected", text: trouble } : { tone: "calm", heading: "Connecting", text: "" });
    this.banner.dataset.tone = banner.tone;
    say(this.state, banner.heading);
    say(this.reason, banner.text);
    this.banner.closest(".console").classList.toggle("cut-off", Boolean(trouble)); // whoever comes next sees nothing of the last
    if (!screen || !status) return;
    this.mirror.style.aspectRatio = screen.view.aspect;
    if (this.mirror.checkVisibility()) drawScreen(this.mirror, this.#link, true);
    this.start.disabled = this.letGo.disabled = screen.state !== "stopped";
    this.clear.disabled = screen.state !== "latched";
    this.calibrating.hidden = !screen.calibration;
    if (screen.calibration) say(this.calibrating.firstChild, [`Point ${screen.calibration.step.join(" of ")}`, screen.calibration.held_up].filter(Boolean).join(": "));
    if (status !== this.#shown) this.#show((this.#shown = status));
  }

  #show(status) {
    const { arm, gaze, table } = status;
    say(this.notice, status.notice);
    say(this.gaze, gaze.status);
    say(this.summary, gaze.summary);
    for (const item of [this.face, ...this.webcamOnly]) item.hidden = !gaze.camera;
    if (gaze.camera) this.#drawFace(gaze);
    this.#showRegions(gaze);
    this.retry.hidden = this.letGo.hidden = !arm.holding;
    this.relearn.hidden = !table.camera;
    this.facts.replaceChildren(...terms({
      Arm: arm.position ? `${arm.name}, ${arm.homed ? "homed" : "not homed"}${arm.holding ? ", holding something" : ""}` : `${arm.name}: not connected`,
      Table: table.status,
    }));
    this.figures.replaceChildren(...terms({ Wrist: arm.position ?? "unknown", "Top speed": `${arm.top_speed} mm/s`, Loop: `${status.rate} ticks a second` }));
    say(this.recording, status.recording ? "Recording gaze and moves, but no video" : "Not recording");
    this.recording.dataset.on = status.recording;
    this.leave.hidden = !status.home;
    this.settings.show(status);
    this.hint.hidden = !status.objects_may_change;
    this.mirror.tabIndex = status.objects_may_change ? 0 : -1;
    this.#showActivity(status);
  }

  #showActivity({ script, panel }) {
    if (script !== this.#script) {
      const place = el("div");
      this.#script = script;
      this.activity.replaceChildren(place);
      this.below.replaceChildren();
      this.activity.hidden = !script;
      this.#showPanel = script && import(`./${script}`).then(({ mount }) => mount(place, this.#link, this.askThenClose, this.below));
    }
    this.#showPanel?.then((show) => show(panel));
  }

  #drawFace({ box, eyes }) {
    const picture = this.#link.pictures.F;
    if (!picture) return;
    this.face.style.aspectRatio = picture.width / picture.height;
    const [pen, { width, height }] = [fitted(this.face), this.face];
    pen.drawImage(picture, 0, 0, width, height);
    Object.assign(pen, { strokeStyle: COLOUR.go, lineWidth: 2 });
    if (box) pen.strokeRect(box[0] * width, box[1] * height, (box[2] - box[0]) * width, (box[3] - box[1]) * height);
    for (const [x, y] of eyes) disc(pen, x * width, y * height, 2.5, COLOUR.go);
  }

  #showRegions({ regions, worst }) {
    const key = JSON.stringify(regions);
    if (key === this.regions.dataset.shown) return;
    this.regions.dataset.shown = key;
    this.regions.hidden = !regions.length;
    this.regions.replaceChildren(...regions.map(({ at, error }, index) => {
      const redo = button(error === null ? "–" : `${Math.round(100 * error)}%`, () => this.askThenClose("RedoPoint", { index }), { className: index === worst ? "worst" : "" });
      redo.title = "The error here, as a share of the screen's diagonal. Press to do this point again.";
      redo.style.gridArea = `${1 + Math.round(2 * at[1])} / ${1 + Math.round(2 * at[0])}`;
      return redo;
    }));
  }
}

// The operator's console: a page of its own, or an overlay on the participant's.
import { button, card, choice, el, row, say } from "./dom.js";
import { isTyping } from "./link.js";
import { COLOUR, disc, fitted } from "./paint.js";
import { drawScreen } from "./screen.js";
import { settingsCard } from "./settings.js";

const STATES = { stopped: "Stopped", running: "Running", guided: "Moving into position", homing: "Homing", latched: "Stopped until cleared" };

export class Console {
  #link;
  #shown = null;
  #activity = null;

  // `close` hides the overlay. An activity's script exports mount(element, link, close), which returns show(panel).
  constructor(root, link, { isOverlay, close = () => {} }) {
    this.#link = link;
    this.close = close;
    const act = (name, value) => () => link.act(name, value);
    const thenClose = (action) => () => (close(), action());
    const points = choice("Points", [[9, "9"], [5, "5"], [3, "3"]]);
    const paced = choice("Pace", [["auto", "Automatic"], ["operator", "By the operator"]]);
    const calibrate = (purpose) => thenClose(() => link.act("calibrate", { purpose, points: points.chosen(), paced: paced.chosen() }));
    const clearToHome = el("dialog", {},
      el("h2", {}, "Is everyone clear of the arm?"),
      el("p", {}, "Homing swings the arm round to its end stop and back. It does not stop for hands, heads or objects."),
      row(button("Not yet", () => clearToHome.close()), button("Everyone is clear: home", () => (clearToHome.close(), link.act("home", "everyone is clear")), { className: "primary" })));

    Object.assign(this, {
      state: el("strong"), reason: el("span"), notice: el("p", { className: "notice", role: "alert", hidden: true }),
      start: button("Start", thenClose(act("start")), { key: "s", className: "primary" }),
      pause: button("Pause", act("pause"), { key: "p" }),
      clear: button("Clear", act("clear"), { key: "r" }),
      mirror: el("canvas", { className: "mirror", role: "img", ariaLabel: "The participant's screen" }),
      face: el("canvas", { className: "face", role: "img", ariaLabel: "The face camera" }),
      gaze: el("p"), summary: el("p", { className: "muted" }), regions: el("div", { className: "regions" }),
      calibrating: row(el("span", { className: "muted" }), button("Next point", act("advance"), { key: "n" }), button("Cancel", act("cancel_calibration"), { key: "x" })),
      webcamOnly: [button("Validate", calibrate("validate"), { key: "v" }), button("Re-centre", calibrate("recentre"), { key: "e" })],
      facts: el("dl"), retry: button("Retry the pick", thenClose(act("retry_pick")), { key: "t" }),
      letGo: button("Let go (hold the object first)", act("let_go")),
      relearn: button("The table is clear", act("relearn")),
      settings: settingsCard(link), activity: el("div", { className: "activity", hidden: true }),
    });
    this.mirror.onclick = ({ offsetX, offsetY, target }) => link.act("mark_object", [offsetX / target.clientWidth, offsetY / target.clientHeight]);
    this.banner = el("div", { className: "banner", role: "status" }, this.state, this.reason);
    const other = isOverlay
      ? button("Close", close, { key: "o" })
      : el("a", { href: `/${location.search}`, target: "_blank", onclick: (event) => (event.preventDefault(), open(event.target.href, "participant", "popup")) }, "Participant's page");
    if (isOverlay) delete other.dataset.key; // the page itself toggles the overlay
    root.append(el("div", { className: "console" },
      el("header", {}, el("h1", {}, "gazearm"), other, el("span", { className: "grow" }), this.start, this.pause, this.clear,
        button("Stop and blank", act("blank"), { key: "b" }), el("button", { className: "emergency", onclick: act("stop") }, "Emergency stop", el("kbd", { ariaHidden: "true" }, "Space"))),
      this.banner, this.notice, this.activity,
      el("main", {},
        el("div", {}, card("What the participant sees", this.mirror, el("p", { className: "muted hint" }, "While paused, click the table to add or remove an object.")), card("Arm and table", this.facts, row(button("Home", () => clearToHome.showModal(), { key: "h" }), this.retry, this.letGo, this.relearn))),
        el("div", {}, card("Gaze", el("div", { className: "beside" }, this.face, el("div", {}, this.gaze, this.summary, this.regions)),
          row(button("Calibrate", calibrate("calibrate"), { key: "c" }), ...this.webcamOnly, points, paced), this.calibrating), this.settings)),
      clearToHome));

    addEventListener("keydown", (event) => {
      if (root.hidden || clearToHome.open || isTyping(event) || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      const wanted = [...root.querySelectorAll("button[data-key]")].find((item) => item.dataset.key === event.key.toLowerCase() && item.checkVisibility());
      if (wanted) event.preventDefault();
      wanted?.click();
    });
  }

  focus() {
    this.pause.focus();
  }

  draw() {
    const { screen, status, trouble } = this.#link;
    this.banner.dataset.state = screen?.state ?? "latched";
    say(this.state, screen ? STATES[screen.state] : trouble ? "Not connected" : "Connecting");
    say(this.reason, screen ? screen.reason || "The arm is moving." : (trouble ?? ""));
    if (!screen || !status) return;
    this.mirror.style.aspectRatio = screen.view.aspect;
    if (this.mirror.checkVisibility()) drawScreen(this.mirror, this.#link, true);
    this.start.disabled = this.letGo.disabled = screen.state !== "stopped";
    this.clear.disabled = screen.state !== "latched";
    this.calibrating.hidden = !screen.calibration;
    if (screen.calibration) say(this.calibrating.firstChild, `Point ${screen.calibration.step.join(" of ")}`);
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
    const facts = [
      ["Arm", arm.position ? `${arm.name}, ${arm.homed ? "homed" : "not homed"}, up to ${arm.top_speed} mm/s` : `${arm.name}: not connected`],
      ["Wrist", arm.position ? `${arm.position}, ${arm.holding ? "holding" : "tool off"}` : "unknown"],
      ["Table", table.status],
      ["Loop", `${status.rate} ticks a second`],
    ];
    this.facts.replaceChildren(...facts.flatMap(([name, text]) => [el("dt", {}, name), el("dd", {}, text)]));
    this.settings.show(status);
    this.mirror.nextSibling.hidden = Boolean(status.script);
    if (status.script) {
      this.activity.hidden = false;
      this.#activity ??= import(`./${status.script}`).then(({ mount }) => mount(this.activity, this.#link, this.close));
      this.#activity.then((show) => show(status.panel));
    }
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
      const redo = button(error === null ? "–" : `${Math.round(100 * error)}%`, () => (this.close(), this.#link.act("redo", index)), { className: index === worst ? "worst" : "" });
      redo.title = "The error here, as a share of the screen's diagonal. Press to do this point again.";
      redo.style.gridArea = `${1 + Math.round(2 * at[1])} / ${1 + Math.round(2 * at[0])}`;
      return redo;
    }));
  }
}

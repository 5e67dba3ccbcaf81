// The connection to Python: heartbeats and requests go up; snapshots, answers and pictures come down.
import { el } from "./dom.js";
import { listenForStops, listKeepsKeys } from "./keys.js";

export const withToken = (path) => path + location.search;
export const fileAddress = (name) => withToken(`/file/${name}`);

const BEAT_MS = 25;
const SETTLES_MS = 1500; // for every fade to finish
const STILL_FRAME_MS = 500;

// These move with the clock, even while Python's screen stays the same.
const animates = (screen) => screen && (screen.calibration || screen.cue || screen.two_pictures || ["play", "choose"].includes(screen.mode));

// Gaze makes no input events, so the display would go to sleep. Hiding a page ends its lock, and Safari wants a gesture.
function keepAwake(isWanted) {
  let lock = Promise.resolve(null);
  const renewed = (held) => {
    if (!isWanted()) return held?.release();
    return held?.released === false || document.visibilityState !== "visible" ? held : navigator.wakeLock?.request("screen");
  };
  const renew = () => {
    lock = lock.then(renewed).catch(() => null);
  };
  for (const name of ["visibilitychange", "pointerup", "keydown"]) addEventListener(name, renew, { capture: true });
  return renew;
}

export class Link {
  screen = null;
  status = null;
  pictures = {}; // "T" is the table and "F" the face
  ownPicture = null;
  pointer = null; // { at, movedMs, held }
  overlay = false;
  trouble = null;
  onFrame = () => {};
  #socket;
  #role;
  #pictureNumber = 0;
  #asked = 0;
  #message = "";
  #shown = "";
  #changedMs = 0;
  #hasNews = true; // that needs one frame, and no fade
  #preparing = null;
  #unanswered = new Map();

  constructor(role) {
    this.#role = role;
    this.#socket = new WebSocket(withToken(`ws://${location.host}/socket/${role}`));
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onmessage = ({ data }) => {
      if (typeof data !== "string") return this.#picture(data);
      if (data !== this.#message) this.#snapshot(JSON.parse((this.#message = data)));
    };
    const renewLock = keepAwake(() => this.#socket.readyState === WebSocket.OPEN);
    this.#socket.onopen = renewLock;
    this.#socket.onclose = () => {
      renewLock();
      this.#showPreparing(null);
      this.#changedMs = performance.now();
      this.trouble = "This page has lost gazearm, and the arm has stopped. Reload it, or open the address that gazearm printed.";
      this.screen = null;
    };
    for (const name of ["focus", "blur", "visibilitychange"]) addEventListener(name, () => this.beat());
    for (const name of ["resize", "keydown", "pointerup", "visibilitychange"]) addEventListener(name, () => (this.#changedMs = performance.now()), { capture: true });
    addEventListener("change", () => this.#showStatusAgain()); // a panel may compare a field with what is in use
    listenForStops(this);

    // Beats come from drawing, so a page that has frozen or is hidden falls silent.
    let [last, drawn] = [0, 0];
    const frame = (now) => {
      if (now - last >= BEAT_MS) {
        last = now;
        if (this.#hasNews || animates(this.screen) || now - this.#changedMs < SETTLES_MS || now - drawn > STILL_FRAME_MS) {
          [drawn, this.#hasNews] = [now, false];
          this.onFrame();
        }
        this.beat();
      }
      requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  }

  // A page that is cut off cannot tell whether the arm can move.
  get spaceAlwaysStops() {
    return this.screen?.space_always_stops ?? true;
  }

  // `action` names a Request in Python. Resolves to whether it was done, once `status` shows its effect.
  ask(action, fields = {}) {
    const number = ++this.#asked;
    if (!this.#send({ action, fields, number })) return Promise.resolve(false);
    return new Promise((resolve) => this.#unanswered.set(number, resolve));
  }

  beat() {
    const { pointer } = this;
    this.#send({
      visible: document.visibilityState === "visible",
      focused: document.hasFocus() && !listKeepsKeys(),
      overlay: this.overlay,
      pointer: pointer?.at ?? null,
      pointer_still_s: pointer ? Math.max(performance.now() - pointer.movedMs, 0) / 1000 : 0,
      pointer_held: Boolean(pointer?.held),
      width: Math.max(innerWidth, 1),
      height: Math.max(innerHeight, 1),
    });
  }

  #send(message) {
    const isOpen = this.#socket.readyState === WebSocket.OPEN;
    if (isOpen) this.#socket.send(JSON.stringify(message));
    return isOpen;
  }

  #showPreparing(share) {
    if (share === null) return this.#preparing?.remove();
    this.#preparing ??= el("label", { id: "preparing" }, "Getting ready. This takes a little while, the first time only.", el("progress"));
    if (!this.#preparing.isConnected) document.body.append(this.#preparing);
    this.#preparing.lastChild.value = share;
  }

  #snapshot({ screen, status, answers, replaced, preparing = null }) {
    this.#showPreparing(preparing);
    if (preparing !== null) return;
    const shown = JSON.stringify([{ ...screen, gaze: null }, replaced]);
    if (shown !== this.#shown) [this.#shown, this.#changedMs] = [shown, performance.now()];
    const statusIsNew = status && (answers.length > 0 || JSON.stringify(status) !== JSON.stringify(this.status));
    const showsGaze = this.overlay || this.#role === "operator" || screen.overlay.shows_gaze;
    this.#hasNews ||= statusIsNew || (showsGaze && String(screen.gaze) !== String(this.screen?.gaze));
    if (screen.mode !== this.screen?.mode || screen.picture !== this.screen?.picture) this.#showStatusAgain();
    this.screen = replaced ? null : screen;
    this.trouble = replaced ? "The participant's page is open in another window. Close this one." : null;
    if (statusIsNew) this.status = status;
    document.documentElement.classList.toggle("space-always-stops", screen.space_always_stops);
    if (screen.picture !== this.#pictureNumber) this.#fetchOwnPicture(screen.picture);
    for (const [number, refusal] of answers) {
      this.#unanswered.get(number)(refusal === null);
      this.#unanswered.delete(number);
    }
  }

  async #fetchOwnPicture(number) {
    [this.#pictureNumber, this.ownPicture] = [number, null];
    const response = number ? await fetch(fileAddress("picture")).catch(() => null) : null;
    const picture = response?.ok ? await createImageBitmap(await response.blob()) : null;
    if (number === this.#pictureNumber) [this.ownPicture, this.#hasNews] = [picture, true];
  }

  async #picture(data) {
    const tag = String.fromCharCode(new Uint8Array(data)[0]);
    const picture = await createImageBitmap(new Blob([data.slice(1)]));
    this.pictures[tag]?.close();
    this.pictures[tag] = picture;
    this.#hasNews = true;
    if (tag === "F" || this.status?.aims_camera) this.#showStatusAgain();
  }

  // The console fills in its panels only when `status` is a new object.
  #showStatusAgain() {
    this.status &&= { ...this.status };
    this.#hasNews = true;
  }
}

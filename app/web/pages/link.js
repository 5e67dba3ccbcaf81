// The connection to Python: heartbeats and requests go up; snapshots, answers and pictures come down.
import { listenForStops, listKeepsKeys } from "./keys.js";

export const withToken = (path) => path + location.search;
export const fileAddress = (name) => withToken(`/file/${name}`);

const BEAT_MS = 25;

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
  #pictureNumber = 0;
  #asked = 0;
  #unanswered = new Map();

  constructor(role) {
    this.#socket = new WebSocket(withToken(`ws://${location.host}/socket/${role}`));
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onmessage = ({ data }) => (typeof data === "string" ? this.#snapshot(JSON.parse(data)) : this.#picture(data));
    this.#socket.onclose = () => {
      this.trouble = "This page has lost gazearm, and the arm has stopped. Reload it, or open the address that gazearm printed.";
      this.screen = null;
    };
    for (const name of ["focus", "blur", "visibilitychange"]) addEventListener(name, () => this.beat());
    listenForStops(this);

    // Beats come from drawing, so a page that has frozen or is hidden falls silent.
    let last = 0;
    const frame = (now) => {
      if (now - last >= BEAT_MS) {
        last = now;
        this.onFrame();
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

  #snapshot({ screen, status, answers, replaced }) {
    this.screen = replaced ? null : screen;
    this.trouble = replaced ? "The participant's page is open in another window. Close this one." : null;
    this.status = status ?? this.status;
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
    if (number === this.#pictureNumber) this.ownPicture = picture;
  }

  async #picture(data) {
    const tag = String.fromCharCode(new Uint8Array(data)[0]);
    const picture = await createImageBitmap(new Blob([data.slice(1)]));
    this.pictures[tag]?.close();
    this.pictures[tag] = picture;
  }
}

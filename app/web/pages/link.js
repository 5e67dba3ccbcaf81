// The connection to Python: heartbeats and actions go up; state and pictures come down.
export const withToken = (path) => path + location.search;
export const isTyping = (event) => event.target.matches?.("textarea, input:not([type=file], [type=checkbox], [type=radio])");

const BEAT_MS = 25;
// An open list keeps every key for itself, the stop keys included.
const KEEPS_KEYS = CSS.supports("selector(:open)") ? "select:open" : "select:focus";

export class Link {
  screen = null;
  status = null;
  pictures = {}; // "T" is the table and "F" the face
  ownPicture = null;
  pointer = null;
  overlay = false;
  trouble = null;
  onFrame = () => {};
  #socket;
  #pictureCount = 0;

  constructor(role) {
    this.#socket = new WebSocket(withToken(`ws://${location.host}/socket/${role}`));
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onmessage = ({ data }) => (typeof data === "string" ? this.#state(JSON.parse(data)) : this.#picture(data));
    this.#socket.onclose = () => {
      this.trouble = "This page has lost gazearm, and the arm has stopped. Reload it, or open the address that gazearm printed.";
      this.screen = null;
    };
    for (const name of ["focus", "blur", "visibilitychange"]) addEventListener(name, () => this.beat());
    addEventListener("keydown", (event) => this.#stopKeys(event), { capture: true });
    addEventListener("contextmenu", (event) => event.preventDefault()); // it would keep the keys too
    // The participant's switch sends Enter, which must not press the button that was last clicked.
    addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());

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

  act(action, value = null) {
    this.#send({ action, value });
  }

  beat() {
    this.#send({
      visible: document.visibilityState === "visible",
      focused: document.hasFocus() && !document.querySelector(KEEPS_KEYS),
      overlay: this.overlay,
      pointer: this.pointer,
      width: Math.max(innerWidth, 1),
      height: Math.max(innerHeight, 1),
    });
  }

  #send(message) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  #stopKeys(event) {
    if (event.key === "Escape" || (event.key === " " && !isTyping(event))) {
      event.preventDefault();
      this.act("stop");
    } else if (event.key.toLowerCase() === "b" && !isTyping(event) && !event.target.matches?.(".activity select")) {
      this.act("blank");
    }
  }

  #state({ screen, status, replaced }) {
    this.screen = replaced ? null : screen;
    this.trouble = replaced ? "The participant's page is open in another window. Close this one." : null;
    this.status = status ?? this.status;
    if (screen.picture !== this.#pictureCount) {
      this.#pictureCount = screen.picture;
      fetch(withToken("/picture"))
        .then((response) => response.blob())
        .then(createImageBitmap)
        .then((picture) => (this.ownPicture = picture));
    }
  }

  async #picture(data) {
    const tag = String.fromCharCode(new Uint8Array(data)[0]);
    const picture = await createImageBitmap(new Blob([data.slice(1)]));
    this.pictures[tag]?.close();
    this.pictures[tag] = picture;
  }
}

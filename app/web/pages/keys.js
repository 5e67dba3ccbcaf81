// Which keys act, and where. Enter is left to each page, because it is also the participant's switch.
const TEXT = "textarea, input:not([type=file], [type=checkbox], [type=radio], [type=range])";

export const isTyping = (event) => Boolean(event.target.matches?.(TEXT));
export const isInField = (event) => isTyping(event) || Boolean(event.target.closest?.("select"));

// The key, if it may act as a shortcut. In a box a letter is text, and in a list it finds a choice.
export function shortcut(event) {
  const barred = isInField(event) || event.repeat || event.ctrlKey || event.metaKey || event.altKey;
  return barred ? null : event.key?.toLowerCase();
}

// The browser's own list keeps every key while it is open. One that the page draws does not.
export function listKeepsKeys() {
  const list = document.querySelector(CSS.supports("selector(:open)") ? "select:open" : "select:focus");
  return Boolean(list) && getComputedStyle(list).appearance !== "base-select";
}

export function listenForStops(link) {
  addEventListener("keydown", (event) => {
    const dialog = document.querySelector("dialog[open]");
    if (event.key === "Escape" || (event.key === " " && (link.spaceAlwaysStops || !isTyping(event)))) {
      event.preventDefault();
      dialog?.close();
      const onlyCancels = dialog && event.key === "Escape" && link.screen && !link.screen.can_move;
      if (!onlyCancels) link.ask("EmergencyStop");
    } else if (shortcut(event) === "b") {
      dialog?.close();
      link.ask("EmergencyStop", { blank: true });
    }
  }, { capture: true });
  addEventListener("contextmenu", (event) => event.preventDefault()); // it would keep the keys too
  // The participant's switch sends Enter, which must not press the button that was last clicked.
  addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
}

// Safari has had this only since 17.4.
Element.prototype.checkVisibility ??= function () {
  return this.getClientRects().length > 0;
};

// Build elements. Text always goes in as text.
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

export function button(label, onclick, { key, className = "" } = {}) {
  const element = el("button", { type: "button", onclick, className }, label, key && el("kbd", { ariaHidden: "true" }, key.toUpperCase()));
  if (key) element.dataset.key = key;
  return element;
}

// A list. `onchange` may return the promise of a request, and `show` gives the value that is in force.
export function choice(label, options, onchange) {
  const entries = options.map(([value, text]) => el("option", { value: JSON.stringify(value) }, text));
  const select = el("select", { ariaLabel: label }, entries);
  const field = el("label", {}, el("span", {}, label), select);
  let [unanswered, shown] = [0, null];
  select.onchange = async () => {
    unanswered += 1;
    await onchange?.(field.chosen());
    [unanswered, shown] = [unanswered - 1, null];
  };
  field.chosen = () => JSON.parse(select.value);
  field.show = (value) => {
    const text = JSON.stringify(value);
    // Neither an echo of an earlier choice nor a repeat may fight someone who is choosing.
    if (unanswered || text === shown) return;
    if (![...select.options].some((option) => option.value === text)) select.append(el("option", { value: text }, String(value)));
    select.value = shown = text;
  };
  return field;
}

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// Wraps a canvas on which a place is chosen: by a click, or by moving a cross with the arrow keys and pressing Enter.
export function picker(canvas, onpick) {
  const cross = el("span", { className: "cross" });
  let at = [0.5, 0.5];
  const moveTo = (place) => {
    at = place.map((share) => Math.min(Math.max(share, 0), 1));
    Object.assign(cross.style, { left: `${100 * at[0]}%`, top: `${100 * at[1]}%` });
  };
  moveTo(at);
  canvas.tabIndex = 0;
  canvas.onclick = ({ offsetX, offsetY }) => {
    moveTo([offsetX / canvas.clientWidth, offsetY / canvas.clientHeight]);
    canvas.blur(); // the participant's switch sends Enter
    onpick(at);
  };
  canvas.addEventListener("keydown", (event) => {
    const [step, pixels] = [STEPS[event.key], event.shiftKey ? 1 : 8];
    if (step) {
      event.preventDefault();
      moveTo([at[0] + (step[0] * pixels) / canvas.clientWidth, at[1] + (step[1] * pixels) / canvas.clientHeight]);
    } else if (event.key === "Enter" && !event.repeat && !event.defaultPrevented) {
      onpick(at);
    }
  });
  return el("div", { className: "picker" }, canvas, cross);
}

export const PICKER_KEYS = "By keyboard, Tab to the picture, move the cross with the arrow keys (Shift for small steps) and press Enter.";

export const card = (title, ...children) => el("section", { className: "card" }, el("h2", {}, title), ...children);
export const folded = (title, ...children) => el("details", {}, el("summary", {}, title), ...children);
export const row = (...children) => el("div", { className: "row" }, ...children);

// Remakes an element's children only when what they show has changed, so that the focus is not lost.
export function refill(element, content, make) {
  const key = JSON.stringify(content);
  if (element.shownKey !== key) element.replaceChildren(...make());
  element.shownKey = key;
}

export function fileButton(text, label, accept, take) {
  const input = el("input", { type: "file", accept, hidden: true, ariaLabel: label });
  input.onchange = () => {
    const [file] = input.files;
    input.value = "";
    if (file) take(file);
  };
  return [button(text, () => input.click()), input];
}

export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

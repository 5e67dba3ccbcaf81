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

export function choice(label, options, onchange) {
  const entries = options.map(([value, text]) => el("option", { value: JSON.stringify(value) }, text));
  const select = el("select", { onchange: () => onchange?.(JSON.parse(select.value)), ariaLabel: label }, entries);
  const field = el("label", {}, el("span", {}, label), select);
  field.chosen = () => JSON.parse(select.value);
  field.show = (value) => {
    const text = JSON.stringify(value);
    if (![...select.options].some((option) => option.value === text)) select.append(el("option", { value: text }, String(value)));
    // Only when Python's value changes, so as not to fight someone who is choosing.
    if (field.shown !== text) select.value = field.shown = text;
  };
  return field;
}

export const card = (title, ...children) => el("section", { className: "card" }, el("h2", {}, title), ...children);
export const row = (...children) => el("div", { className: "row" }, ...children);

export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

// The forms in the study's panel. Python checks what is typed.
import { button, el, row } from "./dom.js";

const labelled = (text, control) => el("label", {}, el("span", {}, text), control);
const options = (values) => values.map((value) => el("option", { value }, value));
const submit = (text) => el("button", { type: "submit", className: "primary" }, text, el("kbd", { ariaHidden: "true" }, "Enter"));

function form(onsubmit, ...children) {
  const element = el("form", { className: "row", autocomplete: "off" }, ...children);
  element.onsubmit = (event) => {
    event.preventDefault();
    onsubmit();
  };
  element.addEventListener("keydown", (event) => {
    if (!event.target.matches("select") || event.key !== "Enter" || event.defaultPrevented) return;
    event.preventDefault();
    element.requestSubmit();
  });
  return element;
}

export function seatForm({ people, groups }, seat) {
  const pseudonym = el("input", { maxLength: 40, required: true, placeholder: "P01" });
  const group = el("select", { required: true, ariaLabel: "Group" }, options(groups.length > 1 ? ["", ...groups] : groups));
  const known = people.map((person) => {
    const choose = button(person.name, () => seat(person.name, ""));
    choose.append(el("small", {}, `${person.group}, ${person.state}`));
    return choose;
  });
  const next = people.length && people[0].state !== "finished" ? known[0] : pseudonym;
  next.classList.add("first");
  return el("div", {}, known.length > 0 && row(...known),
    form(() => seat(pseudonym.value, group.value), labelled("New pseudonym", pseudonym), groups.length > 1 && labelled("Group", group), submit("Enrol")));
}

// Enter is also the participant's switch, so it saves only a form that is full. Otherwise it goes to the next blank.
export function fieldsForm(questions, save, ...more) {
  const controls = questions.map(({ name, label, choices, range, answer }) => {
    const control = choices.length
      ? el("select", { ariaLabel: label || name }, options(["", ...choices]))
      : el("input", range ? { inputMode: "decimal", placeholder: range.join(" to ") } : { maxLength: 2000, size: 50 });
    return Object.assign(control, { value: answer });
  });
  controls[0].classList.add("first");
  const element = form(() => save(Object.fromEntries(questions.map(({ name }, index) => [name, controls[index].value]))),
    questions.map(({ name, label }, index) => labelled(label || name, controls[index])), more, el("button", { type: "submit", className: "primary" }, "Save"));
  element.addEventListener("keydown", (event) => {
    const at = controls.indexOf(event.target);
    const blank = [...controls.slice(at + 1), ...controls].find((control) => !control.value.trim());
    if (event.key !== "Enter" || at < 0 || !blank) return;
    event.preventDefault();
    blank.focus();
  }, { capture: true });
  return element;
}

// Earlier answers, to add to or correct. `save` says whether it was done.
export function amendments(save) {
  const element = el("div", { className: "amend", hidden: true });
  element.cancel = () => {
    element.replaceChildren();
    element.hidden = true;
  };
  element.open = ({ participant, forms, fields, answers }) => {
    const which = el("select", { ariaLabel: "Which questions" }, forms.map(({ key, name }) => el("option", { value: key }, name)));
    const boxes = el("div");
    which.onchange = () => {
      const { key, ask } = forms[which.selectedIndex];
      const questions = fields.filter((field) => field.ask === ask).map((field) => ({ ...field, answer: answers[key]?.[field.name] ?? "" }));
      const reason = el("input", { maxLength: 2000, required: true });
      const send = async (typed) => (await save({ participant, form: key, answers: typed, text: reason.value })) && element.cancel();
      boxes.replaceChildren(fieldsForm(questions, send, labelled("Why", reason), button("Cancel", element.cancel)));
    };
    which.selectedIndex = forms.length - 1;
    which.onchange();
    element.replaceChildren(row(labelled("Which questions", which)), boxes);
    element.hidden = false;
    which.focus();
  };
  return element;
}

// One line of text, asked for under the toolbar. Esc is the stop key, so it has its own Cancel.
export function prompt() {
  const [text, input] = [el("span"), el("input", { maxLength: 2000 })];
  let answer;
  const done = () => {
    input.blur();
    input.value = "";
    element.hidden = true;
  };
  const confirm = () => {
    answer(input.value);
    done();
  };
  const element = form(confirm, el("label", { className: "grow" }, text, input), submit("Confirm"), button("Cancel", done));
  element.classList.add("prompt");
  element.hidden = true;
  element.cancel = done;
  element.ask = (question, then, required) => {
    [text.textContent, answer, element.hidden, input.required] = [question, then, false, required];
    input.focus();
  };
  return element;
}

// The questions that the home page asks before it begins or deletes something.
import { button, choice, el, row } from "./dom.js";

const GAZE = [["", "The webcam, or whatever the table was set up with"], ["pointer", "A mouse, or an eye tracker that moves it"]];

export const tableLabel = ({ name, simulated }) => (simulated ? `${name} (simulated arm)` : name);

// Resolves to whether the operator agreed.
function asked(title, agree, ...children) {
  const dialog = el("dialog", { ariaLabel: title }, el("form", { method: "dialog" }, el("h2", {}, title), ...children,
    row(button("Cancel", () => dialog.close()), el("button", { value: "yes", className: "primary" }, agree))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

async function chosen(title, fields, begun) {
  for (const [key, field] of Object.entries(fields)) if (begun[key] !== undefined) field.show(begun[key]);
  if (!(await asked(title, "Open", ...Object.values(fields)))) return null;
  return Object.fromEntries(Object.entries(fields).map(([key, field]) => [key, field.chosen()]));
}

// A real table comes first, and the simulator last.
const tableChoice = (tables, simulated) => choice("Table", [...[...tables].sort((a, b) => a.simulated - b.simulated).map((table) => [table.name, tableLabel(table)]), ["", simulated]]);

export function whatToPlay({ name, last }, { tables, activities }) {
  const fields = {
    activity: choice("Activity", [...activities.filter((each) => each !== "blank").map((each) => [each, each]), ["blank", "blank: teach your own"], ["", "None: move the objects freely"]]),
    table: tableChoice(tables, "The practice table (simulated arm)"),
    gaze: choice("Their gaze comes from", GAZE),
  };
  return chosen(`What will ${name} do?`, fields, last ?? { activity: "knock-down", gaze: tables.length ? "" : "pointer" });
}

export function whichStudy({ tables, protocols }, protocol) {
  const fields = {
    protocol: choice("Protocol", protocols.map((name) => [name, name])),
    table: tableChoice(tables, "The protocol's own (simulated arm)"),
    gaze: choice("Gaze comes from", GAZE),
  };
  return chosen("Run a study, or go on with it", fields, { protocol });
}

const closes = (open) => open && el("p", {}, `${open.title} will be closed, so a real arm must be homed again.`);

export const mayCheck = (open) => !open || asked("Check the arm and the cameras?", "Check", closes(open));

export const dayLabel = (day) => new Date(`${day}T12:00`).toLocaleDateString(undefined, { day: "numeric", month: "long" });

// Resolves to the notes that were ticked.
export async function notesToRemove(name, notes, open) {
  const boxes = notes.map(() => el("input", { type: "checkbox" }));
  const lines = notes.map(([day, text], index) => el("label", {}, boxes[index], el("b", {}, dayLabel(day)), text));
  const agreed = await asked(`Notes on ${name}`, "Remove the ticked notes", el("div", { className: "notes" }, lines), el("p", {}, "This cannot be undone."), closes(open));
  return notes.filter((_, index) => agreed && boxes[index].checked);
}

export async function anotherName(taken) {
  const name = el("input", { maxLength: 40, required: true, autocomplete: "off" });
  const why = el("p", {}, `The ${taken} who is here has no visit in common with this file, and may be someone else.`);
  return (await asked(`There is already a ${taken}`, "Import", why, el("label", {}, el("span", {}, "Import them under this pseudonym"), name))) && name.value;
}

export const reallyForget = (name, open) => asked(`Forget ${name}?`, "Forget for good",
  el("p", {}, "Their settings, pictures, drawings, notes and all their visits are deleted from this computer. This cannot be undone."),
  el("p", {}, "To keep a copy, cancel and export first."), closes(open));

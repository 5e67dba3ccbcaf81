// The console's panel for activities: choose one, take a turn, add a person's own pictures and words, and teach.
import { art } from "./art.js";
import { button, card, choice, el, fileButton, folded, PICKER_KEYS, picker, refill, row, say } from "./dom.js";
import { fileAddress } from "./link.js";
import { fitted } from "./paint.js";
import { drawTable } from "./table.js";
import { decoded, playEffect } from "./tunes.js";

const PART_BYTES = 45_000;
const RECORDS_MS = 2500;
const listed = (names) => names.map((name) => [name, name]);

async function send(link, routine, kind, file) {
  for (let offset = 0; offset === 0 || offset < file.size; offset += PART_BYTES) {
    const bytes = new Uint8Array(await file.slice(offset, offset + PART_BYTES).arrayBuffer());
    const part = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    if (!(await link.ask("AddKeepsake", { routine, kind, part, offset, size: file.size }))) return;
  }
}

async function record() {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  const recorder = new MediaRecorder(stream);
  recorder.start();
  setTimeout(() => recorder.stop(), RECORDS_MS);
  const { data } = await new Promise((resolve) => (recorder.ondataavailable = resolve));
  for (const track of stream.getTracks()) track.stop();
  return data;
}

function routineRow(link, askThenClose, { name, picture, misfit }, own) {
  const [icon, note] = [el("canvas", { width: 80, height: 80, className: "thumb" }), el("span", { className: "muted" }, misfit)];
  art(icon.getContext("2d"), picture, 40, 40, 76);
  const addWord = (file) => decoded(file).then(() => send(link, name, "word", file), () => say(note, "That file is not a sound that can be played. Choose a WAV or an MP3."));
  const recordWord = async () => {
    say(note, "Say the word now.");
    await record().then(addWord, () => say(note, "No microphone could be used. Allow it in the browser, or choose a file."));
  };
  const kinds = Object.keys(own ?? {}).join(" and ");
  return row(icon, el("span", { className: "routine" }, name), !misfit && button("Play", () => askThenClose("PlayRoutine", { name })),
    fileButton("Own picture", `Own picture for ${name}`, "image/*", (file) => send(link, name, "picture", file)), button("Record the word", recordWord),
    fileButton("Sound file", `Sound file for ${name}`, "audio/*", addWord), kinds ? button(`Remove their ${kinds}`, () => link.ask("RemoveKeepsakes", { routine: name })) : null,
    button("Delete", ({ target }) => (target.textContent === "Delete" ? say(target, "Really delete") : link.ask("RemoveRoutine", { name }))), note);
}

function lessonCard(link, { pictures, sounds, shapes }, hasPen) {
  const stage = el("canvas", { className: "stage above", role: "img", ariaLabel: "The table, for teaching" });
  const meaning = choice("A click means", hasPen ? [["go", "Go here"], ["corner", "A corner of the paper"]] : [["go", "Go here"], ["push", "Push along to here"]]);
  const place = (at) => (meaning.chosen() === "corner" ? link.ask("TeachCorner", { at }) : link.ask("TeachStep", { do: meaning.chosen(), at }));
  const step = (label, fields) => button(label, () => link.ask("TeachStep", { do: label.toLowerCase(), ...fields?.() }));
  const [name, steps] = [el("input", { maxLength: 40 }), el("ol")];
  const [picture, sound, shape] = [choice("Picture", listed(pictures)), choice("Its sound", listed(sounds), playEffect), choice("Shape", listed(shapes))];
  const save = async () => (await link.ask("SaveRoutine", { name: name.value, picture: picture.chosen(), sound: sound.chosen() })) && (name.value = "");
  const verbs = hasPen ? [shape, step("Draw", () => ({ shape: shape.chosen() }))] : ["Lower", "Lift", "Pick", "Let go", "Press"].map((label) => step(label));
  const element = folded(hasPen ? "Teach a routine, or the paper's corners" : "Teach a routine", el("div", { className: "lesson" },
    el("div", {}, picker(stage, place), el("p", { className: "muted hint" }, "Click the table, or move the arm there by hand and take its place. ", PICKER_KEYS)),
    el("div", {}, row(meaning, button("Take the arm's place", () => place(null))), row(...verbs, step("Wait"), button("Undo", () => link.ask("UndoStep"))), steps,
      row(el("label", {}, el("span", {}, "Name"), name), picture, sound), row(button("Try it slowly", () => link.ask("TryRoutine")), button("Save the routine", save, { className: "primary" })))));
  element.show = (panel) => {
    element.ontoggle = () => element.show(panel);
    steps.replaceChildren(...panel.steps.map((each) => el("li", {}, [each.do, each.shape, each.to && `to ${each.to.map(Math.round).join(", ")}`].filter(Boolean).join(" "))));
    if (!element.open || !link.screen) return;
    const marks = [...panel.steps.flatMap(({ to }, index) => (to ? [[...to, index + 1]] : [])), ...panel.corners.map(([x, y], index) => [x, y, `corner ${index + 1}`])];
    const pen = fitted(stage);
    pen.clearRect(0, 0, stage.width, stage.height);
    drawTable(pen, { ...link.screen, view: panel.view, overlay: { ...link.screen.overlay, marks } }, null, stage.width, stage.height);
  };
  return element;
}

// What an activity offers: its routines, the drawing and teaching.
export function playCard(link, askThenClose, ...first) {
  const [routines, teaching, saved] = [el("div"), el("div"), el("span", { className: "muted" })];
  const drawing = row(el("a", { href: fileAddress("drawing.svg"), download: "drawing.svg" }, "Download the drawing"),
    el("a", { href: fileAddress("card.svg"), target: "_blank" }, "Open the card to print"), button("New sheet", () => link.ask("NewSheet")), saved);
  const element = card("Activity", ...first, routines, drawing, teaching);
  element.show = (panel) => {
    const { own = {}, pen = false } = link.screen?.overlay.play ?? {};
    refill(routines, [panel.routines, own], () => (panel.routines ?? []).map((routine) => routineRow(link, askThenClose, routine, own[routine.name])));
    refill(teaching, [panel.choices, pen], () => (panel.choices ? [lessonCard(link, panel.choices, pen)] : []));
    teaching.firstChild?.show(panel);
    drawing.hidden = !panel.drawing;
    say(saved, panel.drawing ? `Saved as ${panel.drawing}` : "");
  };
  return element;
}

export function mount(root, link, askThenClose) {
  const activities = row();
  const played = root.appendChild(playCard(link, askThenClose, activities));
  return (panel) => {
    const opener = (name) => button(name, () => link.ask("OpenActivity", { name }), { className: name === panel.name ? "primary" : "" });
    refill(activities, [panel.activities, panel.name], () => panel.activities.map(opener));
    played.show(panel);
  };
}

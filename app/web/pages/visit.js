// The head of the console in free use: how the person is doing, what to do next, and the therapist's own record.
import { button, choice, el, refill, row, say } from "./dom.js";
import { playCard } from "./play.js";

const DOES = { r: "Clear the stop", h: "Home it now", c: "Calibrate now", s: "Begin", p: "Pause now" };
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;

const nextButton = (key) => button(DOES[key], () => document.querySelector(`.console button[data-key=${key}]`).click(), { className: "primary" });

// It is kept on Enter and on leaving the box, so that nothing typed is lost.
function textBox(label, properties, keep) {
  const input = el("input", { ...properties, autocomplete: "off", onchange: () => keep(input) });
  return Object.assign(el("label", { className: "grow" }, el("span", {}, label), input), { input });
}

// Made afresh for each visit, so that nothing of one person is left for the next.
function visitCard(link, { visit: { number }, levels, ratings }) {
  const about = (action, fields) => link.ask(action, { visit: number, ...fields });
  const [name, time, doing, next, notes] = [el("strong"), el("span"), el("p"), el("span"), el("ul")];
  const doIt = el("span");
  const timer = choice("Timer", [[0, "Off"], ...[1, 2, 5, 10, 15, 20, 30].map((minutes) => [minutes, `${minutes} min`])], (minutes) => about("SetTimer", { minutes }));
  const prompting = choice("Prompting", [[null, "Not recorded"], ...levels], (level) => about("SetPrompting", { level }));
  const rating = choice("Rating", [[null, "Not rated"], ...ratings], (score) => about("Rate", { score }));
  const goal = textBox("Goal", { maxLength: 200, placeholder: "Such as: chooses between two toys" }, (input) => about("SetGoal", { goal: input.value }));
  const note = textBox("Note", { maxLength: 2000, placeholder: "Enter keeps it" }, async (input) => {
    const text = input.value;
    if (text.trim() && (await about("AddNote", { text })) && input.value === text) input.value = "";
  });
  const element = el("section", { className: "card visit", ariaLabel: "This visit" },
    el("div", {}, el("h2", {}, name, time), doing, el("div", { className: "row next" }, el("strong", {}, "Next:"), next, doIt)),
    el("div", {}, row(goal, rating, timer), row(note, prompting), notes));
  const kept = (text) => el("li", {}, el("span", {}, text), button("Remove", () => about("RemoveNote", { text })));
  let shownGoal = "";
  element.show = (visit) => {
    say(name, visit.person ?? "No profile");
    say(time, `${clock(visit.elapsed_s)} in the seat${visit.left_s === null ? "" : `, ${clock(visit.left_s)} left`}`);
    say(doing, visit.doing);
    say(next, visit.next.text);
    // A new button has no focus, so the Enter of a participant's switch cannot go on from Clear to Begin.
    refill(doIt, visit.next.key, () => (visit.next.key ? [nextButton(visit.next.key)] : []));
    timer.show(visit.timer_minutes);
    prompting.show(visit.prompting);
    rating.show(visit.score);
    if (visit.goal !== shownGoal) goal.input.value = shownGoal = visit.goal;
    refill(notes, visit.notes, () => visit.notes.map(kept));
  };
  return element;
}

export function mount(root, link, askThenClose, below) {
  for (const leaving of ["beforeunload", "blur"]) addEventListener(leaving, () => root.querySelector("input:focus")?.blur());
  const chooser = el("div", { className: "row" });
  const save = button("Save the objects as they stand", () => link.ask("SaveObjects"));
  const played = below.appendChild(playCard(link, askThenClose, chooser));
  return (panel) => {
    refill(root, panel.visit?.number, () => (panel.visit ? [visitCard(link, panel)] : []));
    root.firstChild?.show(panel.visit);
    const activities = [["", "None: move the objects freely"], ...panel.activities.map((name) => [name, name])];
    refill(chooser, activities, () => [choice("What to play", activities, (name) => link.ask("OpenActivity", { name })), save]);
    chooser.firstChild.show(panel.name);
    played.show(panel);
  };
}

// The study's panel in the console. G always does the next thing.
import { button, el, row, say } from "./dom.js";
import { amendments, fieldsForm, prompt, seatForm } from "./study_forms.js";

const RESULTS = { timed_out: "time up", missed: "missed", skipped: "skipped" };
const seconds = (value) => `${value.toFixed(1)} s`;
const minutes = (value) => `${Math.floor(Math.ceil(value) / 60)}:${String(Math.ceil(value) % 60).padStart(2, "0")}`;

export function mount(root, link, askThenClose) {
  document.head.append(el("link", { rel: "stylesheet", href: new URL("study.css", import.meta.url) }));
  let panel;
  const act = (name, more = {}) => link.ask(name, { participant: panel.participant, step: panel.step, ...more });
  const go = (label, action) => button(label, action, { key: "g", className: "primary" });
  const [who, now, timer, trials] = [el("span", { className: "muted" }), el("div", { className: "now" }), el("p", { className: "timer" }), el("ol", { className: "trials" })];
  const asking = prompt();
  const amending = amendments((amendment) => link.ask("Amend", amendment));
  // The request names whoever was in the seat when the question was put.
  const askFor = (question, name, more = {}) => {
    const { participant } = panel;
    asking.ask(question, (text) => link.ask(name, { participant, ...more, ...(name === "Leave" ? {} : { text }) }), name !== "Leave" && more.kind !== "adverse");
  };
  const redo = (trial) => askFor(`Why redo ${trial.name}? The first attempt is kept.`, "Redo", { position: trial.position });
  const setAside = () => panel.trials.findLast((trial) => trial.can_take_back);
  const takeBack = (trial) => askFor(`Why let the earlier attempt at ${trial.name} stand?`, "TakeBackRedo", { position: trial.position });
  const leave = () => link.ask("Leave", { participant: panel.participant });
  const pauseThen = (action) => () => {
    link.ask("Pause");
    action();
  };
  const tools = {
    skip: button("Skip", pauseThen(() => askFor("Why skip this step?", "Skip", { step: panel.step })), { key: "k" }),
    redo: button("Redo", pauseThen(() => redo(lastTried())), { key: "d" }),
    takeBack: button("Take back redo", pauseThen(() => takeBack(setAside()))),
    amend: button("Correct answers", () => amending.open(panel)),
    note: button("Note", () => askFor("Note (no names)", "Note", { kind: "note" }), { key: "m" }),
    adverse: button("Adverse event", pauseThen(() => askFor("What happened? (no names)", "Note", { kind: "adverse" })), { key: "a" }),
    leave: button("Change participant", () => (panel.stage === "running" ? askFor("Press Enter to interrupt this trial and change participant.", "Leave") : leave()), { key: "u" }),
  };
  const toolbar = row(...Object.values(tools));
  const lastTried = () => panel.trials.find((trial) => panel.stage === "running" && trial.position === panel.position) ?? panel.trials.find((trial) => trial.result && trial.position === panel.last) ?? panel.trials.findLast((trial) => trial.result);
  const title = el("h2");
  root.append(el("section", { className: "card study", ariaLabel: "The study" }, el("div", { className: "heading" }, title, who), now, timer, trials, toolbar, asking, amending));

  const calibrate = (purpose) => () => askThenClose("Calibrate", { purpose, points: panel.points });
  const step = (heading, text, ...more) => [el("h3", {}, heading), el("p", {}, text), ...more];
  const STEPS = {
    consent: () => step("Consent", "Note what has been given, as your ethics approval requires. No gaze is logged before this.",
      row(button("They consent", () => act("Consent", { given: "consent" }), { key: "1" }), button("They assent, and a guardian consents", () => act("Consent", { given: "assent" }), { key: "2" }))),
    fields: () => step("Questions", "Enter goes to the next blank box, and saves once all are filled. To leave one blank, press Save.", fieldsForm(panel.questions, (answers) => act("Answers", { answers }))),
    calibration: () => step("Calibration", "Seat them as they will stay, with their page open. They follow the face on their screen.", row(go("Calibrate", calibrate("calibrate")))),
    validation: () => step("Validation", "They follow the face again, to measure the error. If it is too large, calibrate again (C).", row(go("Validate", calibrate("validate")))),
    break: () => step("Break", "Go on when they are rested.", row(go("End the break", () => act("EndBreak")))),
    visit: () => step(`Visit ${panel.visit - 1} is over`, "When they come back, choose them again and begin the next visit, which starts with a calibration.",
      row(go("Next participant", leave), button(`Begin visit ${panel.visit}`, () => act("BeginVisit"), { key: "1" }))),
    finished: () => step("Finished", `${panel.participant} has no more to do.`, row(go("Next participant", leave))),
    trial: () => STAGES[panel.stage](`Trial ${panel.position} of ${panel.trials.length}: ${panel.name}`),
  };
  const places = (things) => el("ul", { className: "places" }, things.map(([x, y, name]) => el("li", {}, el("b", {}, name), ` ${Math.round(x)}, ${Math.round(y)}`)));
  const STAGES = {
    changing: (heading) => step(heading, `This condition has another scene. Take everything off the table${panel.obstacles.length ? ", and put these on it" : ""}.`,
      places(panel.obstacles), row(go("The table is changed", () => act("TableChanged")))),
    held: (heading) => step(heading, "The last validation failed. The trials wait until a calibration or a validation passes.",
      row(go("Calibrate again", calibrate("calibrate")), button("Validate again", calibrate("validate")))),
    holding: (heading) => step(heading, "The arm still holds an object. Take hold of it, then have the arm let go.", row(go("Let go", () => link.ask("LetGo")))),
    away: (heading) => step(heading, "Check that everyone is clear of the arm.", row(go("Move the arm to the start", () => act("GoToStart")))),
    moving: (heading) => step(heading, "The arm is moving to the start. P pauses it."),
    placing: (heading) => (panel.objects.length
      ? step(heading, "Put each object in its ring on the participant's screen, then take your hands off the table. Millimetres are forward from the base, then to the arm's left.",
        places(panel.objects), row(go("The objects are in place", () => act("ObjectsPlaced"))))
      : step(heading, "The targets are only on the screen. Take any objects off the table.", row(go("The table is clear", () => act("ObjectsPlaced"))))),
    ready: (heading) => step(heading, `${panel.task}. Start (S) is the cue: it rings the target and starts the clock.`),
    running: (heading) => step(heading, `${panel.task}.`),
  };

  const redrawn = (element, key, children) => {
    const shown = JSON.stringify(key);
    if (element.dataset.shown === shown) return false;
    element.dataset.shown = shown;
    element.replaceChildren(...children());
    return true;
  };
  return (latest) => {
    if (latest.participant !== panel?.participant) for (const open of [asking, amending]) open.cancel();
    panel = latest;
    const seated = Boolean(panel.participant);
    say(title, panel.title);
    say(who, seated ? `${panel.participant} (${panel.group})` : "");
    const fresh = seated
      ? redrawn(now, [panel.participant, panel.step, panel.stage], STEPS[panel.kind])
      : redrawn(now, panel.people, () => step("Participant", "Use a pseudonym, never a name.", seatForm(panel, (pseudonym, group) => link.ask("SeatParticipant", { pseudonym, group }))));
    if (fresh && asking.hidden && amending.hidden) now.querySelector(".first")?.focus();
    now.dataset.step = seated ? (panel.stage ?? panel.kind) : "seat";
    const { clock } = panel;
    say(timer, clock ? `${seconds(clock.time_s)} of ${panel.limit_s}${clock.paused_s ? `, paused for ${seconds(clock.paused_s)}` : ""}${clock.timed ? "" : ". Start (S) goes on."}` : panel.kind === "break" ? minutes(panel.left_s) : "");
    toolbar.hidden = trials.hidden = !seated;
    if (!seated) return;
    tools.skip.disabled = ["consent", "finished"].includes(panel.kind);
    tools.takeBack.hidden = !setAside();
    tools.amend.hidden = !panel.forms.length;
    tools.redo.disabled = !lastTried();
    redrawn(trials, [panel.trials, panel.position], () => panel.trials.map((trial) => {
      const [outcome, time] = trial.result ?? [];
      const chip = button(`${trial.position}${trial.practice ? "p" : ""}${outcome ? `: ${RESULTS[outcome] ?? seconds(time)}` : ""}`, pauseThen(() => redo(trial)), { className: outcome ?? (trial.position === panel.position ? "current" : "") });
      return el("li", {}, Object.assign(chip, { disabled: !outcome, title: outcome ? `Redo ${trial.name}` : trial.name }));
    }));
  };
}

// The home page: the people, the tables, studies, and what the doctor found.
import { button, card, el, fileButton, folded, refill, row, say } from "./dom.js";
import { anotherName, dayLabel, mayCheck, notesToRemove, reallyForget, tableLabel, whatToPlay, whichStudy } from "./home_dialogs.js";

const POLL_MS = 700;
const COLOURS = ["#0b7f72", "#2456c8", "#7a3fc4", "#b3471a", "#a8286a", "#3d6b1f"];
const ENDED = "gazearm has ended, and the arm is stopped. You can close this page. Open gazearm again to go on.";

const address = (path, name) => `${path}${location.search}${name === undefined ? "" : `&name=${encodeURIComponent(name)}`}`;
const [notice, news, open] = [el("p", { className: "notice", role: "alert", hidden: true }), el("span"), el("div", { className: "banner", hidden: true })];
const [tiles, tables, findings, checking, folder] = [el("ul", { className: "tiles" }), el("ul", { className: "listed" }), el("ul", { className: "listed" }), el("p", { className: "muted" }), el("p", { className: "muted hint" })];
let state = null;
let [waiting, said] = ["", ""];

// One request at a time. Resolves to the answer, or to null if it was refused.
async function post(where, body, meanwhile) {
  if (waiting) return null;
  [waiting, said] = [meanwhile, ""];
  say(notice, "");
  draw();
  const answer = await fetch(where, { method: "POST", body }).then((response) => response.json()).catch(() => ({ refused: ENDED }));
  if (answer.go) location.assign(answer.go);
  else await refresh();
  [waiting, said] = ["", answer.said ?? ""];
  say(notice, answer.refused ?? "");
  draw();
  return answer.refused ? null : answer;
}

const ask = (action, fields, meanwhile = "Working") => post(address("/ask"), JSON.stringify({ action, ...fields }), meanwhile);
const begin = (action, fields) => fields && ask(action, fields, "Getting ready");

async function removeNotes(name) {
  const response = await fetch(address("/person/notes", name));
  say(notice, response.ok ? "" : await response.text());
  if (!response.ok) return;
  const all = await response.json();
  if (!all.length) return say(notice, `There are no notes on ${name} to remove. A study's notes stay in its log.`);
  const notes = await notesToRemove(name, all, state.open);
  if (notes.length) ask("RemoveNotes", { name, notes });
}

async function importPerson(file, name) {
  const taken = (await post(address("/import", name), file, "Importing"))?.namesake;
  const another = taken && (await anotherName(taken));
  if (another) importPerson(file, another);
}

function tile(person) {
  const { name, day, last } = person;
  const play = (what) => what && begin("Play", { person: name, table: what.table, activity: what.activity, gaze: what.gaze });
  const named = (control, label) => Object.assign(control, { ariaLabel: `${control.textContent}${label}${name}` });
  const link = (text, what, label) => named(el("a", { href: address(`/person/${what}`, name), target: "_blank" }, text), label);
  const initial = el("span", { className: "initial", ariaHidden: "true" }, [...name][0].toUpperCase());
  initial.style.background = COLOURS[[...name].reduce((sum, letter) => sum + letter.codePointAt(0), 0) % COLOURS.length];
  const when = day && dayLabel(day);
  const what = last && `${last.activity || "moving objects"} at ${last.table || "the practice table"}`;
  return el("li", { className: "tile" },
    el("div", { className: "who" }, initial, el("div", {}, el("h3", {}, name), el("p", { className: "muted" }, [when, what].filter(Boolean).join(": ") || "Choose what they will do"))),
    row(last && named(button("Carry on", () => play(last), { className: "primary" }), " with "),
      named(button("Choose", async () => play(await whatToPlay(person, state)), { className: last ? "" : "primary" }), " an activity for "), link("Progress", "progress", " of ")),
    folded("Their data", row(link("Figures as CSV", "figures", " for "), link("Export", "everything", " all that is held on "),
      named(button("Remove notes", () => removeNotes(name)), " on "),
      named(button("Forget", async () => (await reallyForget(name, state.open)) && ask("Forget", { name }, `Forgetting ${name}`), { className: "danger" }), " "))));
}

function tableRow(table) {
  const change = button("Change", () => begin("SetUp", { table: table.name }));
  change.ariaLabel = `Change the set-up of ${table.name}`;
  return el("li", {}, el("span", { className: "grow" }, tableLabel(table)), change);
}

const finding = ({ name, ok, text }) => el("li", {}, el("span", { className: `mark ${ok ? "ok" : "bad"}` }, ok ? "Good" : "Check"), el("span", {}, ok ? name : `${name}. ${text}`));
const orElse = (rows, text) => (rows.length ? rows : [el("li", { className: "muted" }, text)]);

const stillOpen = ({ title, person, can_move }) => `${title} is still open${person ? `, with ${person} in the seat` : ""}.${can_move ? " Its arm can move, and Space stops it." : ""}`;

function draw() {
  say(news, waiting ? `${[waiting, state?.doing].filter(Boolean).join(". ")}…` : said || state?.trouble || "");
  news.parentElement.classList.toggle("banner", !news.hidden);
  if (!state) return;
  refill(tiles, state.people, () => orElse(state.people.map(tile), "Nobody has been added yet."));
  refill(tables, state.tables, () => orElse(state.tables.map(tableRow), "None is set up yet. Until one is, people can use the practice table, which has a simulated arm."));
  refill(findings, state.findings, () => [...state.findings].sort((a, b) => a.ok - b.ok).map(finding));
  say(checking, state.doing && !waiting ? `${state.doing}…` : "");
  say(folder, `Everything is kept on this computer, in ${state.folder}`);
  open.hidden = !state.open;
  refill(open, state.open, () => (state.open ? [el("span", { className: "grow" }, stillOpen(state.open)),
    el("a", { href: state.open.address }, "Go to its controls"), button("Close it", () => ask("CloseSession"))] : []));
}

async function refresh() {
  const fresh = await fetch(address("/state")).then((response) => response.json()).catch(() => null);
  if (fresh) state = fresh;
  else say(notice, ENDED);
  document.querySelector("main").hidden = open.hidden = !fresh;
  if (fresh) draw();
  return fresh;
}

const pseudonym = el("input", { maxLength: 40, required: true, autocomplete: "off", placeholder: "Such as P01" });
const adding = el("form", { className: "row" }, el("label", {}, el("span", {}, "Someone new, by a pseudonym"), pseudonym), el("button", {}, "Add"), el("span", { className: "grow" }),
  fileButton("Import someone", "A file that gazearm exported", ".zip", importPerson));
adding.onsubmit = async (event) => {
  event.preventDefault();
  if (await ask("AddPerson", { name: pseudonym.value })) pseudonym.value = "";
};
const runStudy = async (protocol) => begin("RunStudy", await whichStudy(state, protocol));
const addProtocol = async (file) => {
  const added = await post(address("/protocol", file.name), file, "Reading the protocol");
  if (added) runStudy(added.protocol);
};

document.body.append(el("div", { className: "console" },
  el("div", { className: "top" }, el("header", {}, el("h1", {}, "gazearm"), el("span", { className: "grow" }), button("Quit", () => ask("Quit"))), el("div", { role: "status" }, news), notice, open),
  el("main", {}, card("People", tiles, adding),
    el("div", { className: "columns" },
      card("Tables", tables, row(button("Set up a table", () => begin("SetUp", {})), button("Practise the set-up", () => begin("SetUp", { practise: true })))),
      card("This computer", findings, checking, row(button("Check again", async () => (await mayCheck(state.open)) && ask("CheckAgain")))),
      card("Studies", el("p", { className: "muted" }, "A study leads you through a protocol, one participant at a time."),
        row(button("Run a study", () => runStudy()), fileButton("Add a protocol", "A protocol's file", ".toml", addProtocol))))),
  el("footer", {}, folder)));

addEventListener("keydown", (event) => {
  if (!(state?.open?.can_move && [" ", "Escape"].includes(event.key))) return;
  event.preventDefault();
  fetch(address("/ask"), { method: "POST", body: JSON.stringify({ action: "EmergencyStop" }) });
}, { capture: true });

const poll = async () => (await refresh()) && setTimeout(poll, POLL_MS);
poll();

// The card of settings for the person in the seat.
import { card, choice, el } from "./dom.js";
import { withToken } from "./link.js";

const numbers = (values, unit) => values.map((value) => [value, `${value} ${unit}`]);
const RUNGS = [
  [["play", 8], "Play: look to make it dance"],
  [["steer", 2], "Two pictures"],
  [["steer", 4], "Steer with 4 arrows"],
  [["steer", 8], "Steer with 8 arrows"],
  [["step", 4], "Step with 4 arrows"],
  [["step", 8], "Step with 8 arrows"],
  [["point", 8], "Point and confirm"],
];
const FIELDS = {
  speed_mm_s: ["Speed", numbers([15, 25, 40, 60, 80, 100], "mm/s")],
  dwell_s: ["Dwell", numbers([0.3, 0.45, 0.6, 0.8, 1, 1.5, 2, 3], "s")],
  assistance: ["Assistance", [[1, "Full"], [0.5, "Half"], [0, "Off"]]],
  step_mm: ["Step", numbers([5, 10, 20, 30, 40], "mm")],
  select_by: ["Select by", [["dwell", "Dwell or switch"], ["switch", "Switch (Enter) only"]]],
  arrow_size: ["Arrow size", [[0.7, "Small"], [1, "Usual"], [1.4, "Large"]]],
  arrow_inset: ["Arrow position", [[0.07, "At the edge"], [0.12, "Further in"], [0.17, "Near the middle"]]],
  eye: ["Eye", [["both", "Both"], ["left", "Their left"], ["right", "Their right"]]],
  sound: ["Sound", [[true, "On"], [false, "Off"]]],
  adapt: ["Learn during use", [[true, "On"], [false, "Off"]]],
};

export function settingsCard(link) {
  const rung = choice("Controls", RUNGS, ([mode, directions]) => link.act("settings", { mode, directions }));
  const fields = Object.entries(FIELDS).map(([name, [label, options]]) => [name, choice(label, options, (value) => link.act("settings", { [name]: value }))]);
  const profile = el("input", { placeholder: "A pseudonym", maxLength: 40, onchange: () => link.act("profile", profile.value) });
  profile.addEventListener("keydown", (event) => event.key === "Enter" && profile.blur());
  const picture = el("input", { type: "file", accept: "image/*", onchange: () => fetch(withToken("/picture"), { method: "POST", body: picture.files[0] }) });
  const element = card("Participant", el("div", { className: "fields" },
    el("label", {}, el("span", {}, "Profile"), profile), rung, fields.map(([, field]) => field),
    el("label", { className: "wide" }, el("span", {}, "Their own picture, to look at"), picture)));
  element.show = ({ settings, profile: name }) => {
    rung.show([settings.mode, ["play", "point"].includes(settings.mode) ? 8 : settings.directions]);
    for (const [key, field] of fields) field.show(settings[key]);
    if (document.activeElement !== profile) profile.value = name;
  };
  return element;
}

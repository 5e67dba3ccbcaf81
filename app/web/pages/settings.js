// The card of settings for the person in the seat.
import { button, card, choice, el, folded } from "./dom.js";
import { withToken } from "./link.js";

const numbers = (values, unit) => values.map((value) => [value, `${value} ${unit}`]);
const FIELDS = {
  speed_mm_s: ["Speed", numbers([15, 25, 40, 60, 80, 100], "mm/s")],
  dwell_s: ["Dwell", numbers([0.3, 0.45, 0.6, 0.8, 1, 1.5, 2, 3], "s")],
  assistance: ["Assistance", [[1, "Full"], [0.5, "Half"], [0, "Off"]]],
  step_mm: ["Step", numbers([5, 10, 20, 30, 40], "mm")],
  select_by: ["Select by", [["dwell", "Dwell or switch"], ["switch", "Switch (Enter) only"], ["scan", "Scanning, one switch"], ["two switches", "Scanning, two switches"]]],
  scan_s: ["Scan every", numbers([1, 1.5, 2, 3, 5, 8], "s")],
  pictures: ["Choices", [[1, "One"], [2, "Two"], [3, "Three"], [4, "Four"]]],
  afterwards: ["After a routine", [["again", "Choose again"], ["ask", "More or finished"], ["partner", "A partner's turn"]]],
  look: ["Look", [["usual", "Usual"], ["plain", "Plain, high contrast"]]],
  area: ["Part of the screen", [["whole", "All of it"], ["middle", "The middle"], ["left", "Left"], ["right", "Right"], ["top", "Top"], ["bottom", "Bottom"]]],
  gaze_cursor: ["Gaze cursor", [[false, "Hidden"], [true, "Shown"]]],
  arrow_size: ["Arrow size", [[0.7, "Small"], [1, "Usual"], [1.4, "Large"]]],
  arrow_inset: ["Arrow position", [[0.07, "At the edge"], [0.12, "Further in"], [0.17, "Near the middle"]]],
  eye: ["Eye", [["both", "Both"], ["left", "Their left"], ["right", "Their right"]]],
  sound: ["Sound", [[true, "On"], [false, "Off"]]],
  adapt: ["Learn during use", [[true, "On"], [false, "Off"]]],
};

const FIRST = ["speed_mm_s", "dwell_s", "assistance", "step_mm", "scan_s", "pictures", "afterwards"]; // the rest are folded away

export function settingsCard(link) {
  const change = (changes) => link.ask("ChangeSettings", { changes });
  const controlsField = (controls) => choice("Controls", controls, ([mode, directions]) => change({ mode, directions }));
  let [rung, listed] = [controlsField([]), 0];
  const fields = Object.entries(FIELDS).map(([name, [label, options]]) => [name, choice(label, options, (value) => change({ [name]: value }))]);
  let seating = null;
  const profile = el("input", { placeholder: "A pseudonym", maxLength: 40 });
  profile.onchange = async () => {
    seating = link.ask("TakeSeat", { pseudonym: profile.value });
    await seating;
    seating = null;
  };
  profile.addEventListener("keydown", (event) => event.key === "Enter" && profile.blur());
  const picture = el("input", { type: "file", accept: "image/*" });
  picture.onchange = () => {
    const [file] = picture.files;
    picture.value = ""; // the file's name may be a person's
    if (file) fetch(withToken("/picture"), { method: "POST", body: file }).catch(() => {});
  };
  const remove = button("Remove their picture", () => link.ask("ShowPicture"));
  const those = (areFirst) => fields.filter(([name]) => FIRST.includes(name) === areFirst).map(([, field]) => field);
  const element = card("Participant", el("div", { className: "fields" }, el("label", {}, el("span", {}, "Profile"), profile), rung, those(true)),
    folded("More settings", el("div", { className: "fields" }, those(false),
      el("div", { className: "wide row" }, el("label", {}, el("span", {}, "Their own picture, to look at"), picture), remove))));
  element.show = ({ settings, applies, controls, home, profile: name }) => {
    profile.readOnly = Boolean(home);
    if (controls.length > listed) {
      const longer = controlsField(controls);
      rung.replaceWith(longer);
      [rung, listed] = [longer, controls.length];
    }
    const ofThisMode = controls.filter(([[mode]]) => mode === settings.mode);
    rung.show(ofThisMode.length === 1 ? ofThisMode[0][0] : [settings.mode, settings.directions]);
    for (const [key, field] of fields) field.show(settings[key]);
    for (const [key, field] of fields) field.hidden = !applies.includes(key);
    if (document.activeElement !== profile && !seating) profile.value = name;
    remove.hidden = !link.screen?.picture;
  };
  return element;
}

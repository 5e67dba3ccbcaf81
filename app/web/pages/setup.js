// The guided set-up's panel: the trail of steps, the step itself, and Back and Next.
// Each step builds its elements once and may return a function that keeps them up to date,
// which in turn may return a reason to hold Next back.
import { button, el, row, say } from "./dom.js";
import { PICTURE_STEPS } from "./setup_pictures.js";
import { PLAIN_STEPS, TITLES } from "./setup_steps.js";

const STEPS = { ...PLAIN_STEPS, ...PICTURE_STEPS };
const TRAIL = Object.keys(TITLES);

// The second click of a double click would act twice, or act on whatever the first put under the pointer.
// So would a key that is held down. Only a button marked as repeating takes them.
function refuseRepeats(element) {
  let clicked = null;
  const refuse = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  element.addEventListener("click", (event) => {
    if (event.detail > 1 && !(event.target === clicked && clicked.matches(".repeats"))) refuse(event);
    else clicked = event.target;
  }, { capture: true });
  element.addEventListener("keydown", (event) => event.key === "Enter" && event.repeat && refuse(event), { capture: true });
}

export function mount(element, link) {
  document.head.append(el("link", { rel: "stylesheet", href: new URL("setup.css", import.meta.url) }));
  let step, update;
  const turn = (to) => link.ask("Turn", { to });
  const stops = TRAIL.map((name) => button(TITLES[name], () => turn(name), { className: "stop-on-trail" }));
  const trail = el("nav", { ariaLabel: "The set-up's steps" }, el("ol", {}, stops.map((stop) => el("li", {}, stop))));
  const [body, news] = [el("div", { className: "step", tabIndex: -1, role: "group" }), el("span", { ariaLive: "polite" })];
  const back = button("Back", () => turn(TRAIL[TRAIL.indexOf(step) - 1]));
  const next = button("Next", () => turn(TRAIL[TRAIL.indexOf(step) + 1]), { className: "primary" });
  const moves = row(back, next, news);
  moves.classList.add("moves");
  element.append(el("section", { className: "card setup" }, trail, body, moves));
  refuseRepeats(element);

  return (panel) => {
    if (panel.step !== step) {
      const isFirst = !step;
      step = panel.step;
      body.replaceChildren();
      body.ariaLabel = TITLES[step] ?? "Set-up";
      update = STEPS[step](body, link, panel);
      element.closest(".console").classList.toggle("setting-up", step !== "done" || !panel.may_be_tried);
      trail.hidden = moves.hidden = !TRAIL.includes(step);
      if (!isFirst) (body.querySelector("[autofocus]") ?? body).focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    const unsent = update?.(panel);
    const here = TRAIL.indexOf(step);
    const firstToDo = TRAIL.findIndex((name) => name in panel.to_do);
    const furthest = unsent ? here : firstToDo < 0 ? TRAIL.length : Math.max(firstToDo, here);
    for (const [index, stop] of stops.entries()) {
      stop.disabled = index > furthest;
      stop.ariaCurrent = index === here ? "step" : null;
      stop.ariaLabel = `Step ${index + 1}: ${TITLES[TRAIL[index]]}${TRAIL[index] in panel.to_do ? ", still to do" : ""}`;
      stop.classList.toggle("to-do", TRAIL[index] in panel.to_do);
    }
    back.disabled = here === 0;
    next.disabled = here >= furthest;
    next.hidden = step === "save";
    say(news, panel.busy || unsent || (next.disabled && panel.to_do[TRAIL[firstToDo]]) || panel.not_kept || "");
  };
}

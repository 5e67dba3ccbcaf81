// A logged trial, drawn as the participant saw it, with their gaze. It takes the whole console's place.
import { button, choice, el, row, say } from "./dom.js";
import { fileAddress } from "./link.js";
import { drawScreen } from "./screen.js";

const fetched = (name) => fetch(fileAddress(name)).then((response) => response.json());

export async function mount(root) {
  document.head.append(el("link", { rel: "stylesheet", href: new URL("study.css", import.meta.url) }));
  root.closest(".console").classList.add("replaying");
  const { trials, reel: reelTicks, simulated } = await fetched("trials");
  let [index, tick, t, playing, then, reels] = [0, 0, null, true, performance.now(), new Map()];

  const seek = (to) => ([tick, t] = [Math.max(0, Math.min(to, trials[index].ticks - 1)), null]);
  const which = choice("Trial", trials.map(({ name }, number) => [number, name]), (chosen) => {
    [index, reels, playing] = [chosen, new Map(), true];
    seek(0);
  });
  const speed = choice("Speed", [[1, "1×"], [0.25, "¼×"], [0.5, "½×"], [2, "2×"], [4, "4×"]]);
  const play = button("Pause", () => {
    playing = !playing;
    if (playing && tick === trials[index].ticks - 1) seek(0);
  }, { key: "g", className: "primary" });
  const slider = el("input", { type: "range", min: 0, value: 0, ariaLabel: "Time", oninput: () => seek(slider.valueAsNumber) });
  const [canvas, clock, reason, about] = [el("canvas", { role: "img", ariaLabel: "The participant's screen" }), el("span", { className: "clock" }), el("p"), el("p", { className: "muted" })];
  root.append(el("section", { className: "card replay" }, el("h2", {}, simulated ? "Replay: simulated people" : "Replay"),
    row(which, speed), canvas, row(play, slider, clock), el("div", { className: "row" }, reason), about));

  function reelOf(at) {
    const [number, loaded] = [Math.floor(at / reelTicks), reels];
    if (at < trials[index].ticks && !loaded.has(number)) {
      loaded.set(number, null);
      for (const far of [...loaded.keys()].filter((other) => Math.abs(other - number) > 8)) loaded.delete(far);
      fetched(`reel/${index}-${number}`).then((reel) => loaded.set(number, reel), () => say(reason, "gazearm has ended, or the log cannot be read."));
    }
    return loaded.get(number);
  }
  const frameAt = (at) => reelOf(at)?.frames[at % reelTicks];

  function draw(now) {
    requestAnimationFrame(draw);
    const elapsed = Math.min((now - then) / 1000, 0.2);
    then = now;
    Object.assign(slider, { max: trials[index].ticks - 1, value: tick });
    if (!frameAt(tick)) return;
    reelOf(tick + reelTicks);
    t = (t ?? frameAt(tick).t) + (playing && frameAt(tick + 1) ? elapsed * speed.chosen() : 0);
    while (playing && frameAt(tick + 1)?.t <= t) tick += 1;
    playing &&= tick < trials[index].ticks - 1;
    const screen = frameAt(tick);
    canvas.style.aspectRatio = screen.view.aspect;
    drawScreen(canvas, { screen, pictures: {}, ownPicture: null }, true);
    play.firstChild.textContent = playing ? "Pause" : "Play";
    say(clock, `${screen.t.toFixed(2)} s`);
    say(reason, screen.reason || (screen.moving ? "The arm is moving." : "The arm is still."));
    say(about, `Each ring shows the logged belief in that control.${screen.whole ? "" : " This log does not say which buttons were shown, or how far the table was zoomed."}`);
  }
  requestAnimationFrame(draw);
  return () => {};
}

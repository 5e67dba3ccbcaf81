// Short, soft notes that mark selections.
const NOTES_HZ = { selected: [523], zoomed: [440], pressed: [659], arrived: [523, 784], picked: [523, 659, 784], placed: [784, 659, 523] };
let audio;

function wake() {
  audio ??= new AudioContext();
  if (audio.state !== "running") audio.resume().catch(() => {});
}
// Safari lets sound begin only inside a gesture, and a selection by gaze is none.
for (const name of ["click", "keydown", "touchend"]) addEventListener(name, wake);

export function play(kind) {
  wake();
  if (audio.state !== "running") return;
  NOTES_HZ[kind].forEach((frequency, index) => {
    const start = audio.currentTime + 0.11 * index;
    const [tone, gain] = [new OscillatorNode(audio, { frequency }), new GainNode(audio, { gain: 0 })];
    gain.gain.setTargetAtTime(0.12, start, 0.01);
    gain.gain.setTargetAtTime(0, start + 0.08, 0.06);
    tone.connect(gain).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.5);
  });
}

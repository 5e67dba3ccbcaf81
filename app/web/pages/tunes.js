// An activity's sounds: a choice is named, and then what the arm does is heard. All are made here, from plain tones.
import { fileAddress } from "./link.js";

// Each note is [start s, length s, first Hz, last Hz, wave].
const TUNES = {
  chime: [523, 659, 784, 1047].map((hz, index) => [0.12 * index, 0.5, hz, hz, "sine"]),
  crash: [[0, 0.35, 130, 45, "sine"], ...[0.02, 0.15, 0.24, 0.38, 0.47, 0.62, 0.7].map((at, index) => [at, 0.09, 820 - 70 * index + 150 * (index % 2), 240, "triangle"])],
  horn: [0, 0.28].flatMap((at) => [415, 523].map((hz) => [at, 0.22, hz, hz, "square"])),
  boing: [0, 0.32, 0.56, 0.72].map((at, index) => [at, 0.28 - 0.05 * index, 150 + 30 * index, 520, "triangle"]),
  quack: [0, 0.26].map((at) => [at, 0.2, 390, 230, "sawtooth"]),
  whistle: [[0, 0.3, 620, 660, "sine"], [0.38, 0.7, 620, 680, "sine"], [0.38, 0.7, 780, 850, "sine"]],
};
const LOUDNESS = { sine: 0.16, triangle: 0.2, square: 0.04, sawtooth: 0.08 };
let audio;

function running() {
  audio ??= new AudioContext();
  audio.resume();
  return audio.state === "running";
}

addEventListener("keydown", running); // Safari lets sound begin only inside a gesture
addEventListener("click", running);

export function playEffect(name) {
  if (!running()) return;
  for (const [at, length, first, last, type] of TUNES[name] ?? []) {
    const start = audio.currentTime + at;
    const [tone, gain] = [new OscillatorNode(audio, { type }), new GainNode(audio, { gain: 0 })];
    tone.frequency.setValueAtTime(first, start).exponentialRampToValueAtTime(last, start + length);
    gain.gain.setTargetAtTime(LOUDNESS[type], start, 0.008).setTargetAtTime(0, start + 0.5 * length, length / 5);
    tone.connect(gain).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 2 * length);
  }
}

export async function decoded(blob) {
  running();
  return audio.decodeAudioData(await blob.arrayBuffer());
}

// Their own recording, or else a voice on this machine. A voice that works over the network would send the word away.
export async function sayWord(word, recording) {
  if (recording && running()) {
    const buffer = await fetch(fileAddress(recording)).then(decoded).catch(() => null);
    const source = new AudioBufferSourceNode(audio, { buffer });
    source.connect(audio.destination);
    return source.start();
  }
  const local = globalThis.speechSynthesis?.getVoices().filter((voice) => voice.localService) ?? [];
  const voice = local.find((each) => each.default) ?? local.find((each) => each.lang.startsWith(navigator.language.slice(0, 2)));
  if (voice) speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(word), { voice, rate: 0.9 }));
}

globalThis.speechSynthesis?.getVoices(); // the first call only begins to load them

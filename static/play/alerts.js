// Calling back someone who is in another tab: a sound and the tab's title.

const title = document.title;
let audio = null;

// Browsers allow sound only after a click or a key.
for (const type of ["click", "keydown"]) {
  addEventListener(type, () => (audio ??= new AudioContext()).resume(), { once: true });
}

export function chime() {
  if (!audio) return;
  [660, 880].forEach((frequency, index) => {
    const start = audio.currentTime + index * 0.18;
    const tone = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setTargetAtTime(0.25, start, 0.01);
    volume.gain.setTargetAtTime(0, start + 0.15, 0.1);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 1);
  });
}

export function flagTab(message) {
  document.title = message ? `● ${message} – ${title}` : title;
}

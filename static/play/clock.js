// Response times. Everything here is on the page's monotonic clock.

let hiddenTotal = 0;
let hiddenSince = document.hidden ? performance.now() : null;
/** @type {Stopwatch|null} */
let running = null;

document.addEventListener("visibilitychange", () => {
  hiddenTotal = hiddenMs();
  hiddenSince = document.hidden ? performance.now() : null;
  if (document.hidden) interrupt();
});

/** How long the tab has been hidden since it was opened. */
export function hiddenMs() {
  return hiddenTotal + (hiddenSince === null ? 0 : performance.now() - hiddenSince);
}

export function interrupt() {
  if (running) running.interrupted = true;
}

/** Run `draw` just before the next frame that someone can see. */
export function onVisibleFrame(draw = () => {}) {
  return new Promise((resolve) => {
    const frame = () => (document.hidden ? requestAnimationFrame(frame) : resolve(draw()));
    requestAnimationFrame(frame);
  });
}

const tenths = (ms) => Math.round(ms * 10) / 10;

export class Stopwatch {
  interrupted = false;
  pasted = false;
  #first = null;

  /** Call it last in the frame that shows the stimulus. */
  start(hiddenWaitMs) {
    // Laying the page out takes time on a slow device, and none of it is the participant's.
    document.body.getBoundingClientRect();
    this.shownAt = performance.now();
    this.hiddenWaitMs = hiddenWaitMs;
    running = this;
  }

  /** False for input that was made before the stimulus was there, and is only now delivered. */
  note(event) {
    if (event.timeStamp < this.shownAt) return false;
    this.#first ??= event.timeStamp - this.shownAt;
    return true;
  }

  stop(event) {
    running = null;
    const total = Math.max(event.timeStamp - this.shownAt, 0.1);
    return {
      first_ms: tenths(Math.min(this.#first ?? total, total)),
      rt_ms: tenths(total),
      hidden_wait_ms: tenths(this.hiddenWaitMs),
      interrupted: this.interrupted,
      pasted: this.pasted,
    };
  }
}

const FRAMES_SAMPLED = 15;
const FRAME_PATIENCE_MS = 2000;

export async function describeDevice() {
  let resolution = Infinity;
  for (let sample = 0; sample < 5; sample++) {
    const before = performance.now();
    let after = before;
    while (after === before) after = performance.now();
    resolution = Math.min(resolution, after - before);
  }
  const frames = [];
  await new Promise((resolve) => {
    const frame = (at) => (frames.push(at) > FRAMES_SAMPLED ? resolve() : requestAnimationFrame(frame));
    requestAnimationFrame(frame);
    setTimeout(resolve, FRAME_PATIENCE_MS);
  });
  const gaps = frames.slice(1).map((at, index) => at - frames[index]);
  const median = gaps.sort((a, b) => a - b)[gaps.length >> 1];
  return {
    timer_resolution_ms: Math.round(resolution * 1000) / 1000,
    frame_rate_hz: median ? Math.round(1000 / median) : null,
    width_px: innerWidth,
    height_px: innerHeight,
    touch: matchMedia("(pointer: coarse)").matches,
  };
}

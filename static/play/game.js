// The game's screen. It shows one thing at a time, always the newest, after any feedback due.

import { chime, flagTab } from "./alerts.js";
import { Board } from "./board.js";
import { Stopwatch, hiddenMs, onVisibleFrame } from "./clock.js";
import { Keypad, Typing } from "./composers.js";
import { el, minutesAndSeconds, plain, sleep, text, ticking } from "./dom.js";
import { decoded, picture } from "./pictures.js";

const BLANK_MS = 400;
const LONG_MESSAGE = 40;

export class Game {
  #latest = null;
  #hiddenAtArrival = 0;
  #shown = null;
  #showing = null;
  #stopwatch = null;
  #selection = [];

  constructor(study, visit, connection, leaveButton) {
    Object.assign(this, { study, connection, emergent: Boolean(visit.syllables) });
    const say = (message, event) => this.#say(message, event);
    this.composer = this.emergent
      ? new Keypad(visit.syllables, visit.longest_message, say)
      : new Typing(visit.longest_message, say);
    this.board = new Board(study.mirror, (position, event) => this.#choose(position, event));
    this.role = el("span.role");
    this.round = el("span.round");
    this.score = el("span.score");
    this.progress = el("progress", { value: 0, ariaHidden: true });
    this.status = el("p.status", { role: "status" });
    this.notice = el("div", { role: "alert" });
    this.message = el("p.message", { dir: "auto", ariaLive: "polite" });
    this.hint = el("p.hint");
    this.history = el("ol");
    const partner = visit.computer_partner && el("span.badge", {}, text("computer_partner"));
    this.element = el(
      `main.game${this.emergent ? ".emergent" : ""}`,
      {},
      el("header", {}, this.role, partner, this.round, this.score, leaveButton),
      this.progress,
      el("div.turn", {}, this.status, this.notice),
      this.board.element,
      el("footer", {}, this.composer.element, el("div.received", {}, this.message, this.hint)),
      this.emergent && el("aside.history", {}, el("h2", {}, text("history")), this.history),
    );
    addEventListener("keydown", (event) => {
      // By the key's place, since some layouts need Shift for digits.
      const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code);
      const modified = event.ctrlKey || event.metaKey || event.altKey;
      if (digit && !event.repeat && !modified) this.#choose(digit[1] - 1, event);
    });
  }

  update(view) {
    if (phase(view) !== phase(this.#latest)) this.#hiddenAtArrival = hiddenMs();
    if (view.notice?.kind === "idle_you" && this.#latest?.notice?.kind !== "idle_you") chime();
    this.#latest = view;
    flagTab(view.your_turn && (document.hidden || view.notice) ? plain("turn_title") : "");
    this.notice.replaceChildren(view.notice ? countdown(view.notice) : "");
    this.#showing ??= this.#catchUp();
  }

  /** Resolves when the last feedback has been seen. */
  async settled() {
    if (!document.hidden) await this.#showing;
  }

  /** The server would not take the move, so the turn starts again, flagged. */
  async retry() {
    const view = this.#latest;
    if (!view?.your_turn || this.#stopwatch || this.#showing) return;
    this.#shown = null;
    this.update(view);
    await this.#showing;
    if (this.#stopwatch) this.#stopwatch.interrupted = true;
    this.status.replaceChildren(text("refused"));
  }

  async #catchUp() {
    await null;
    while (phase(this.#shown) !== phase(this.#latest)) {
      const view = this.#latest;
      if (this.#shown && view.trial > this.#shown.trial) await this.#showFeedback(view);
      else if (view.role) await this.#showTurn(view);
      else this.#shown = view;
    }
    this.#showing = null;
  }

  async #showFeedback(view) {
    const result = view.earlier?.find((one) => one.trial === view.trial - 1);
    const images = result ? await decoded(result.pictures) : [];
    await onVisibleFrame(() => {
      this.#stopwatch = null;
      this.board.show({ size: images.length || this.#shown.size, ...result, images });
      const verdict = result ? (result.correct ? "correct" : "wrong") : "recorded";
      const practiceOver = view.role && view.trial === view.practice_trials;
      this.#setStatus(verdict, text(verdict), practiceOver ? " " + plain("practice_over") : "");
      if (result) this.composer.show(result.message);
      this.#showTally(view);
    });
    await sleep(result ? this.study.feedback_ms : Math.min(BLANK_MS, this.study.feedback_ms));
    this.#shown = { trial: view.trial, size: view.size, between: true };
  }

  async #showTurn(view) {
    const images = await decoded(view.pictures ?? []);
    await onVisibleFrame(() => {
      if (phase(view) !== phase(this.#latest)) return;
      const directs = view.role === "director";
      this.element.dataset.role = view.role;
      this.role.replaceChildren(text(directs ? "you_direct" : "you_match"));
      this.#showRound(view);
      this.#showTally(view);
      this.#selection = [];
      this.board.show({ ...view, images, choosing: !directs && Boolean(view.your_turn) });
      this.message.textContent = view.message === "" ? "–" : (view.message ?? "");
      this.message.classList.toggle("long", view.message?.length > LONG_MESSAGE);
      this.hint.replaceChildren(view.your_turn ? text("keys", { count: view.size }) : "");
      this.composer.show(view.message ?? "");
      if (view.your_turn) {
        this.#setStatus("turn", text(directs ? "turn_direct" : "turn_match", { count: view.picks }));
        this.#stopwatch = new Stopwatch();
        if (directs) this.composer.open(this.#stopwatch);
      } else {
        this.#setStatus("wait", text(directs ? "wait_matcher" : "wait_director"));
        this.#stopwatch = null;
      }
      flagTab("");
      this.#shown = view;
      this.#stopwatch?.start(hiddenMs() - this.#hiddenAtArrival);
    });
  }

  #setStatus(state, ...content) {
    this.element.dataset.state = state;
    this.status.replaceChildren(...content);
  }

  #showRound({ trial, trials, practice_trials: practice }) {
    this.element.dataset.trial = trial;
    this.round.replaceChildren(
      trial < practice
        ? text("practice", { number: trial + 1, count: practice })
        : text("round", { number: trial - practice + 1, count: trials - practice }),
    );
  }

  #showTally(view) {
    this.progress.value = view.trial / view.trials;
    this.score.replaceChildren(view.score === undefined ? "" : text("score", { count: view.score }));
    if (this.emergent) {
      for (const round of view.earlier?.slice(this.history.children.length) ?? []) {
        this.history.prepend(historyEntry(round));
      }
    }
  }

  #say(message, event) {
    const timing = this.#stopwatch.stop(event);
    this.#stopwatch = null;
    this.connection.send("say", { trial: this.#shown.trial, text: message, timing });
    this.composer.show(message);
    this.#setStatus("wait", text("wait_matcher"));
  }

  #choose(position, event) {
    const view = this.#shown;
    if (view?.role !== "matcher" || position >= view.size || !this.#stopwatch?.note(event)) return;
    const others = this.#selection.filter((one) => one !== position);
    this.#selection = others.length < this.#selection.length ? others : [...others, position];
    this.board.select(this.#selection);
    if (this.#selection.length < view.picks) return;
    const timing = this.#stopwatch.stop(event);
    this.#stopwatch = null;
    this.board.lock();
    this.element.dataset.state = "wait";
    this.connection.send("pick", { trial: view.trial, positions: this.#selection, timing });
  }
}

/** Views of one phase look alike, so a reconnect does not restart a running clock. */
function phase(view) {
  return view && `${view.trial} ${view.between ?? view.role} ${view.message === undefined}`;
}

function countdown({ kind, seconds }) {
  return ticking(el("p.notice"), (passed) => text(kind, { time: minutesAndSeconds(seconds - passed) }));
}

function historyEntry({ trial, message, pictures, targets, selection, correct }) {
  const images = pictures.map(picture);
  for (const at of selection) images[at].className = "chosen";
  const meant = images.filter((_, at) => targets.includes(at));
  const others = images.filter((_, at) => !targets.includes(at));
  return el(
    "li",
    {},
    el("p", {}, el("strong", {}, message || "–"), el("span", {}, `${trial + 1} ${correct ? "✓" : "✗"}`)),
    el("div", {}, el("span.meant", {}, ...meant), el("span.others", {}, ...others)),
  );
}

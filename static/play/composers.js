// The two ways to write a message: typing, and a keypad of syllables.
// Each has an element, open(stopwatch) to start a turn, and show(text) for the rest of the time.

import { el, plain } from "./dom.js";

export class Typing {
  #stopwatch = null;

  /** @param {(text: string, event: Event) => void} onSend */
  constructor(longest, onSend) {
    // Corrections and suggestions would change both the words and the times.
    this.input = el("input", { maxLength: longest, autocomplete: "off", spellcheck: false });
    Object.assign(this.input, { autocapitalize: "none", enterKeyHint: "send" });
    this.input.setAttribute("autocorrect", "off");
    this.input.ariaLabel = plain("message");
    this.button = el("button.primary", { type: "button" }, plain("send"));
    this.element = el("div.composer", {}, this.input, this.button);

    const send = (event) => {
      const typed = this.input.value;
      if (this.#stopwatch && typed.trim()) onSend(typed.toWellFormed?.() ?? typed, event);
    };
    // The box keeps its focus between turns, or a phone's keyboard would move the pictures.
    this.button.onpointerdown = (event) => event.preventDefault();
    this.button.onclick = send;
    this.input.onkeydown = (event) => {
      if (event.key === "Enter" && !event.isComposing && event.keyCode !== 229) send(event);
    };
    for (const type of ["beforeinput", "compositionstart"]) {
      this.input.addEventListener(type, (event) => {
        if (!this.#stopwatch?.note(event)) event.preventDefault();
        else if (event.inputType === "insertLineBreak") send(event);
        else if (/Paste|Drop/.test(event.inputType)) this.#stopwatch.pasted = true;
      });
    }
  }

  open(stopwatch, text = "") {
    this.#set(stopwatch, text);
    this.input.focus({ preventScroll: true });
  }

  show(text) {
    this.#set(null, text);
  }

  #set(stopwatch, text) {
    this.#stopwatch = stopwatch;
    this.input.value = text;
    this.input.placeholder = stopwatch ? plain("message") : "";
    this.input.ariaDisabled = this.button.ariaDisabled = !stopwatch;
  }
}

export class Keypad {
  #stopwatch = null;
  #chosen = [];
  #letter = "";

  constructor(syllables, longest, onSend) {
    const act = (change) => (event) => {
      if (!this.#stopwatch?.note(event)) return;
      change(event);
      this.#draw();
    };
    const add = (syllable) => this.#chosen.length < longest && this.#chosen.push(syllable);
    const erase = () => this.#chosen.pop();
    const send = (event) => this.#chosen.length && onSend(this.#chosen.join(" "), event);
    const key = (tag, label, change) =>
      el(tag, { type: "button", onclick: act(change), onpointerdown: (e) => e.preventDefault() }, label);

    this.line = el("output.line", { ariaLabel: plain("message") });
    this.element = el(
      "div.keypad",
      {},
      el("div.composer", {}, this.line, key("button", plain("erase"), erase), key("button.primary", plain("send"), send)),
      el("div.keys", {}, ...syllables.map((one) => key("button", one, () => add(one)))),
    );
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === "Backspace") act(erase)(event);
      else if (event.key === "Enter" && event.target === document.body) act(send)(event);
      else if (/^[a-z]$/i.test(event.key)) {
        const typed = this.#letter + event.key.toLowerCase();
        this.#letter = typed.at(-1);
        act(() => syllables.includes(typed) && add(typed))(event);
      }
    });
  }

  open(stopwatch) {
    this.show("");
    this.#stopwatch = stopwatch;
    this.#draw();
  }

  show(text) {
    this.#stopwatch = null;
    this.#chosen = text.split(" ").filter(Boolean);
    this.#draw();
  }

  #draw() {
    this.line.value = this.#chosen.join(" ");
    for (const button of this.element.querySelectorAll("button")) button.ariaDisabled = !this.#stopwatch;
  }
}

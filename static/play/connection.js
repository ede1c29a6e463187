// The socket. It reconnects by itself and repeats a command until the server has answered it.

import { randomId } from "./dom.js";

const CHECK_MS = 1000;
const RESEND_MS = 3000;
const QUIET_MS = 8000;
const SILENT_MS = 8000;
const LONGEST_RETRY_MS = 3000;

export class Connection {
  #socket = null;
  #pending = null;
  #sentAt = 0;
  #heardAt = 0;
  #askedAt = null;
  #failures = 0;
  #stopped = false;

  /**
   * @param {object} hello
   * @param {(message: any) => void} onMessage also gets {type: "offline"} and {type: "online"}
   */
  constructor(hello, onMessage) {
    this.hello = { type: "hello", tab: randomId(8), ...hello };
    this.onMessage = onMessage;
    this.#open();
    setInterval(() => this.#check(), CHECK_MS);
  }

  /** Replaces any unanswered command, which the server's last word has made stale. */
  send(type, fields = {}) {
    this.#pending = { type, id: randomId(8), ...fields };
    this.#transmit();
  }

  stop() {
    this.#stopped = true;
    this.#drop();
  }

  #open() {
    if (this.#stopped) return;
    const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/socket`);
    this.#socket = socket;
    this.#askedAt = performance.now();
    socket.onopen = () => socket.send(JSON.stringify(this.hello));
    socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    socket.onclose = () => this.#retry();
  }

  #drop() {
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
  }

  #retry() {
    this.#drop();
    this.onMessage({ type: "offline" });
    // Spread out, so that a restarted server is not met by everyone in the same instant.
    const wait = Math.min(LONGEST_RETRY_MS, 200 * 2 ** this.#failures++);
    setTimeout(() => this.#open(), wait * (0.5 + Math.random() / 2));
  }

  #receive(message) {
    this.#heardAt = performance.now();
    this.#askedAt = null;
    const answered = message.acknowledged ?? message.id;
    if (answered === this.#pending?.id) this.#pending = null;
    if (message.type === "visit" && this.#failures) {
      this.#failures = 0;
      this.onMessage({ type: "online" });
      this.#transmit();
    }
    this.onMessage(message);
  }

  #transmit() {
    if (!this.#pending || this.#failures || this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#sentAt = performance.now();
    this.#socket.send(JSON.stringify(this.#pending));
  }

  // A browser cannot see the server's pings, so it asks for itself. Silence is counted from the
  // question, because a hidden tab's timers may run only once a minute.
  #check() {
    const now = performance.now();
    if (!this.#socket) return;
    if (this.#askedAt !== null) {
      if (now - this.#askedAt > SILENT_MS) this.#retry();
    } else if (now - this.#heardAt > QUIET_MS) {
      this.#askedAt = now;
      this.#socket.send('{"type":"ping"}');
    }
    if (now - this.#sentAt > RESEND_MS) this.#transmit();
  }
}

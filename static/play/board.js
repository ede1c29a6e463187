// The grid of pictures. Its cells stay put for the whole game; only their contents change.

import { el, plain } from "./dom.js";

export class Board {
  element = el("div.board");
  #grid = this.element.appendChild(el("div.grid"));

  /** @param {(position: number, event: Event) => void} onChoose */
  constructor(mirror, onChoose) {
    this.mirror = mirror;
    this.onChoose = onChoose;
  }

  get cells() {
    return [...this.#grid.children];
  }

  /**
   * @param {{size: number, images?: HTMLImageElement[], targets?: number[], selection?: number[],
   *   choosing?: boolean}} state
   */
  show({ size, images = [], targets = [], selection = [], choosing = false }) {
    if (this.cells.length !== size) {
      this.#grid.dataset.size = size;
      this.#grid.replaceChildren(...Array.from({ length: size }, (_, at) => this.#cell(at)));
    }
    this.cells.forEach((cell, at) => {
      const image = images[at];
      const repeat = images.findIndex((other) => other.src === image?.src) < at;
      image?.classList.toggle("mirrored", this.mirror && repeat);
      cell.firstChild.replaceChildren(image ?? "");
      cell.classList.toggle("empty", !image);
      cell.classList.toggle("target", targets.includes(at));
      cell.disabled = !choosing;
    });
    this.select(selection);
  }

  select(selection) {
    this.cells.forEach((cell, at) => (cell.ariaPressed = selection.includes(at)));
  }

  lock() {
    for (const cell of this.cells) cell.disabled = true;
  }

  #cell(at) {
    return el(
      "button.cell",
      { type: "button", onclick: (event) => this.onChoose(at, event) },
      el("span.picture", { role: "img", ariaLabel: plain("picture", { number: at + 1 }) }),
      el("span.key", { ariaHidden: true }, String(at + 1)),
      el("span.tag.is-target", {}, plain("target")),
      el("span.tag.is-chosen", {}, plain("chosen")),
    );
  }
}

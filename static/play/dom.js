// Building elements. Text is always set as text; only the server's own rendered texts are HTML.

/**
 * @param {string} tag a tag name with optional classes, such as "button.primary"
 * @param {Record<string, any>} [properties]
 * @param {...(Node|string|false|null|undefined)} children
 */
export function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean));
  return element;
}

/** @type {Record<string, string>} */
export const texts = {};

/**
 * One of the study's texts, with its {placeholders} filled.
 * @param {string} key
 * @param {Record<string, string|number>} [values]
 */
export function text(key, values = {}) {
  const template = el("template", { innerHTML: texts[key] });
  const walker = document.createTreeWalker(template.content, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    node.data = node.data.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
  }
  // Following a link must not take a participant out of the study.
  for (const link of template.content.querySelectorAll("a")) link.target = "_blank";
  return template.content;
}

export const plain = (key, values) => text(key, values).textContent;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function minutesAndSeconds(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/** Redraw an element twice a second for as long as it is on the page. */
export function ticking(element, draw) {
  const started = performance.now();
  const redraw = () => element.replaceChildren(draw((performance.now() - started) / 1000));
  const timer = setInterval(() => (element.isConnected ? redraw() : clearInterval(timer)), 500);
  redraw();
  return element;
}

export function randomId(bytes) {
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (value) => value.toString(16).padStart(2, "0")).join("");
}

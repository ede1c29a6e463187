// Loading pictures ahead of time, and handing them out decoded.

import { sleep } from "./dom.js";

const AT_ONCE = 6;
const RETRY_MS = 1000;
/** Held so that the browser keeps them in memory. */
const loaded = new Map();

export function picture(address) {
  return Object.assign(new Image(), { src: `/pictures/${address}`, alt: "", draggable: false });
}

async function load(address) {
  const image = picture(address);
  // Not decode(): that may wait for ever in a hidden tab.
  await new Promise((resolve, reject) => Object.assign(image, { onload: resolve, onerror: reject }));
  loaded.set(address, image);
}

export async function preload(addresses, onProgress = () => {}) {
  const waiting = addresses.filter((address) => !loaded.has(address));
  const worker = async () => {
    while (waiting.length) {
      await load(waiting.pop());
      onProgress(loaded.size / addresses.length);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
}

/** Pictures that will appear in the very frame that they are put on the page. */
export async function decoded(addresses) {
  for (;;) {
    const images = addresses.map(picture);
    try {
      await Promise.all(images.map((image) => image.decode()));
      return images;
    } catch {
      await sleep(RETRY_MS);
    }
  }
}

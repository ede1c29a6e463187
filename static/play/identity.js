// Which visit this tab belongs to.

import { randomId } from "./dom.js";

const LOCK_WAIT_MS = 400;
const ON_THIS_COMPUTER = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);

/** Where a browser forbids storage, the visit lasts as long as the page. */
function storage(name) {
  try {
    window[name].setItem("refgame", "");
    return window[name];
  } catch {
    return { getItem: () => null, setItem() {}, removeItem() {} };
  }
}

const ofTab = storage("sessionStorage");
const ofBrowser = storage("localStorage");

/** Hold a token for the life of this page. False if another tab has it. */
function claim(token) {
  if (!navigator.locks) return true;
  return new Promise((resolve) => {
    const options = { signal: AbortSignal.timeout(LOCK_WAIT_MS) };
    navigator.locks
      .request(token, options, () => (resolve(true), new Promise(() => {})))
      .catch((error) => resolve(error.name === "SecurityError"));
  });
}

/**
 * A study remembers the browser, so that nobody plays twice. A demo remembers only the tab.
 * @param {string} key
 * @param {{repeatVisits: boolean, anonymous: boolean}} study
 */
export async function visitToken(key, { repeatVisits, anonymous }) {
  let token = ofTab.getItem(key) ?? (repeatVisits ? null : ofBrowser.getItem(key));
  // Only the experimenter can reach localhost, and they will try it with two tabs.
  const tabsArePeople = repeatVisits || (anonymous && ON_THIS_COMPUTER);
  if (!token || (tabsArePeople && !(await claim(token)))) {
    token = randomId(24);
    await claim(token);
  }
  ofTab.setItem(key, token);
  if (!repeatVisits) ofBrowser.setItem(key, token);
  return token;
}

export function startAfresh(key) {
  ofTab.removeItem(key);
  location.reload();
}

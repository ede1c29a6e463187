// A participant's page: it shows whichever step the server says that the visit is at.

import { chime, flagTab } from "./alerts.js";
import { interrupt } from "./clock.js";
import { Connection } from "./connection.js";
import { el, plain, text, texts } from "./dom.js";
import { Game } from "./game.js";
import { startAfresh, visitToken } from "./identity.js";
import { preload } from "./pictures.js";
import { button, closedPage, steps } from "./steps.js";

const FINAL = ["not_open", "bad_link", "already_used", "other_tab", "code_wrong"];
const CALLING = ["ready_check", "offer"];
const LEAVABLE = ["instructions", "check", "loading", "lobby", "ready_check", "away"];

const boot = JSON.parse(document.getElementById("boot").textContent);
const root = document.getElementById("root");
const banner = document.getElementById("banner");
const query = new Map([...new URLSearchParams(location.search)].map(([k, v]) => [k.toLowerCase(), v]));
const recruitmentId = (query.get(boot.parameter.toLowerCase()) ?? "").trim();
const wishes = { try_out: query.get("try") ?? "", partner: query.get("partner") ?? "" };
if (["director", "matcher"].includes(query.get("role"))) wishes.role = query.get("role");

const variant = boot.repeat_visits ? Object.values(wishes) : [recruitmentId.toLowerCase()];
const key = ["refgame", boot.study, ...variant].join(" ");
const session = { recruitmentId, repeatVisits: boot.repeat_visits, restart: () => startAfresh(key) };
let game = null;
let shownStep = "";

function leaveButton() {
  const leave = () => confirm(plain("leave_confirm")) && session.connection.send("quit");
  return button("button.link.leave", "leave", leave);
}

function showPage(name, content) {
  const card = el("main.card", { tabIndex: -1 }, ...content);
  card.dataset.step = name;
  const tryOut = session.visit?.try_out && el("p.badge", {}, text("try_out"));
  root.replaceChildren(el("div.page", {}, tryOut, card, LEAVABLE.includes(name) && leaveButton()));
  (card.querySelector(".focused") ?? card).focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function showVisit(visit) {
  session.visit = visit;
  if (visit.exit) session.connection.stop();
  const step = visit.stage === "check" ? `check ${visit.check_attempts}` : visit.stage;
  if (step === shownStep) return;
  const wasWaiting = shownStep === "lobby";
  shownStep = step;
  if (CALLING.includes(step) || (step === "game" && wasWaiting && document.hidden)) chime();
  flagTab(step === "ready_check" ? plain("ready_title") : step === "offer" ? plain("turn_title") : "");
  if (step === "game") {
    game = new Game(session.study, visit, session.connection, leaveButton());
    root.replaceChildren(game.element);
    preload(session.study.pictures).catch(() => {}); // Each display loads its own if this fails.
    return;
  }
  await game?.settled();
  if (step === shownStep) showPage(visit.stage, steps[visit.stage](session));
}

const handlers = {
  study(study) {
    session.study = study;
    Object.assign(texts, study.texts);
  },
  visit: showVisit,
  game(view) {
    session.score = view.score;
    game?.update(view);
  },
  refused({ reason }) {
    if (reason === "stale") return;
    if (shownStep === "game") game.retry();
    else if (!root.querySelector(".refused")) {
      root.querySelector("main")?.append(el("p.problem.refused", { role: "alert" }, text("refused")));
    }
  },
  closed({ reason }) {
    if (!FINAL.includes(reason)) return;
    session.connection.stop();
    banner.replaceChildren();
    shownStep = reason;
    showPage(reason, closedPage(reason));
  },
  offline() {
    interrupt();
    banner.replaceChildren(text("reconnecting"));
  },
  online: () => banner.replaceChildren(),
};

Object.assign(texts, boot.texts);
if (!CSS.supports("width", "1cqw") || !("ariaPressed" in Element.prototype)) {
  showPage("old_browser", closedPage("old_browser"));
} else if (boot.parameter === "code" && !recruitmentId) {
  showPage("enter_code", closedPage("enter_code"));
} else {
  const token = await visitToken(key, { repeatVisits: boot.repeat_visits, anonymous: !boot.parameter });
  const hello = { study: boot.study, token, recruitment_id: recruitmentId, ...wishes };
  session.connection = new Connection(hello, (message) => handlers[message.type]?.(message));
}

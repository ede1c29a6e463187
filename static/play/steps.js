// The pages before and after the game. Each takes the session and returns its content.

import { describeDevice } from "./clock.js";
import { el, minutesAndSeconds, plain, text, ticking } from "./dom.js";
import { preload } from "./pictures.js";

const prose = (key) => el("div.prose", {}, text(key));
const actions = (...buttons) => el("div.actions", {}, ...buttons);

export function button(tag, key, onclick) {
  return el(tag, { type: "button", onclick }, text(key));
}

function command({ connection }, tag, key, type, fields) {
  return button(tag, key, (event) => {
    event.currentTarget.ariaDisabled = true;
    connection.send(type, fields);
  });
}

/** Plain shapes, so that the example puts no word of the study into anyone's head. */
function example(role, shapes, marked) {
  const cell = (shape) => el(`span.${shape}${shape === "circle" ? marked : ""}`);
  return el(
    "section",
    {},
    el("h2", {}, text(role)),
    el(
      "div.sketch",
      { ariaHidden: true },
      el("div", {}, ...shapes.map(cell)),
      el("p", {}, text("example_message")),
    ),
    prose(`instructions_${role}`),
  );
}

function rules() {
  return [
    prose("instructions"),
    el(
      "div.examples",
      {},
      example("director", ["circle", "square", "square", "circle"], ".framed"),
      example("matcher", ["square", "circle", "square", "circle"], ".picked"),
    ),
    prose("instructions_end"),
  ];
}

function choices(name, question, options, required) {
  const option = (label) =>
    el("label.choice", {}, el("input", { type: "radio", name, value: label, required }), label);
  return el("fieldset", {}, el("legend", { innerHTML: question }), ...options.map(option));
}

function form(key, fields, onSubmit) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit(new FormData(event.target));
  };
  return el("form", { onsubmit }, ...fields, actions(el("button.primary", {}, text(key))));
}

function question({ name, question: label, kind, options, required }) {
  if (kind === "choice") return choices(name, label, options, required);
  const input =
    kind === "number"
      ? el("input", { type: "number", min: 0, max: 1e9, step: "any" })
      : el("textarea", { rows: 2, maxLength: 2000 });
  Object.assign(input, { name, required });
  return el("label.field", {}, el("span", { innerHTML: label }), input);
}

export const steps = {
  consent: (session) => [
    prose("consent"),
    actions(
      command(session, "button.primary", "agree", "consent", { agree: true }),
      command(session, "button", "decline", "consent", { agree: false }),
    ),
  ],

  instructions(session) {
    preload(session.study.pictures).catch(() => {}); // The loading step reports a failure.
    const next = session.study.check.length ? "continue" : "start";
    return [...rules(), actions(command(session, "button.primary", next, "proceed"))];
  },

  check({ study, visit, connection }) {
    const attempt = visit.check_attempts ?? 0;
    const fields = study.check.map((one, at) => choices(`q${at}`, one.question, one.options, true));
    const left = { count: study.check_attempts - attempt };
    return [
      prose("check"),
      attempt > 0 && el("p.problem", { role: "alert" }, text("check_wrong", left)),
      el("details", {}, el("summary", {}, text("read_again")), ...rules()),
      form("start", fields, (given) => {
        const answers = study.check.map((one, at) => one.options.indexOf(given.get(`q${at}`)) + 1);
        connection.send("check", { attempt, answers });
      }),
    ];
  },

  loading({ study, connection }) {
    const box = el("div");
    const load = async () => {
      const bar = el("progress", { ariaLabel: plain("loading") });
      box.replaceChildren(el("h1", {}, text("loading")), bar);
      try {
        await preload(study.pictures, (share) => (bar.value = share));
        connection.send("loaded", { device: await describeDevice() });
      } catch {
        const again = actions(button("button.primary", "try_again", load));
        box.replaceChildren(el("h1", {}, text("loading_failed")), again);
      }
    };
    load();
    return [box];
  },

  lobby: ({ visit, repeatVisits }) => [
    el("div.pulse", { ariaHidden: true }, el("i"), el("i"), el("i")),
    prose("lobby"),
    ticking(el("p.quiet"), (passed) =>
      text("waited", { time: minutesAndSeconds((visit.waited_seconds ?? 0) + passed) }),
    ),
    repeatVisits &&
      actions(el("a.button", { href: location.href, target: "_blank" }, text("second_tab"))),
  ],

  ready_check: (session) => [
    prose("ready_check"),
    actions(command(session, "button.primary.focused", "ready", "ready")),
  ],

  away: (session) => [prose("away"), actions(command(session, "button.primary", "ready", "ready"))],

  offer: (session) => [
    prose("offer"),
    actions(
      command(session, "button.primary", "accept_offer", "ready"),
      command(session, "button", "finish", "quit"),
    ),
  ],

  questionnaire: ({ study, connection }) => [
    prose("questionnaire"),
    form("finish", study.questionnaire.map(question), (given) => {
      const answer = ({ name, kind }) => {
        const value = given.get(name) ?? "";
        return [name, kind === "number" && value ? String(Number(value)) : value];
      };
      connection.send("survey", { answers: Object.fromEntries(study.questionnaire.map(answer)) });
    }),
  ],

  done({ visit, recruitmentId, repeatVisits, restart, score }) {
    const { reason, code, amount, link, played } = visit.exit;
    const href = link.replace("{id}", encodeURIComponent(recruitmentId));
    return [
      prose(`exit_${reason}`),
      score !== undefined && el("p.tally", {}, text("score", { count: score })),
      played && prose("debrief"),
      code && el("div.code", {}, el("span", {}, text("your_code")), el("strong", {}, code)),
      amount && el("p", {}, text("your_amount", { amount })),
      link && actions(el("a.button.primary", { href, rel: "noreferrer" }, text("return_link"))),
      repeatVisits
        ? actions(button("button.primary", "play_again", restart))
        : el("p.quiet", {}, text("your_id", { id: visit.participant })),
    ];
  },
};

/** Why the server would not let this tab in. */
export function closedPage(reason) {
  if (reason === "enter_code" || reason === "code_wrong") {
    const code = el("input", { name: "code", required: true, autocomplete: "off", maxLength: 40 });
    code.ariaLabel = plain("enter_code");
    return [
      prose("enter_code"),
      reason === "code_wrong" && el("p.problem", { role: "alert" }, text("code_wrong")),
      el("form", {}, el("div.field", {}, code), actions(el("button.primary", {}, text("continue")))),
    ];
  }
  const resume = actions(button("button.primary", "use_here", () => location.reload()));
  return [prose(reason), reason === "other_tab" && resume];
}

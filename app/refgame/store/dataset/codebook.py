"""The dataset's columns. The files, the codebook and the metadata are all made from these."""

from refgame.study.exits import EXIT_MEANINGS

_FROM_DISPLAY = "Milliseconds from the frame that showed the director the display to"
_FROM_MESSAGE = "Milliseconds from the frame that showed the matcher the message to"
_INTERRUPTED = "A reload, lost connection, hidden tab or server restart fell into the"
_SHARED = {
    "pair": "The game's number in this study.",
    "participant": "A random id, unrelated to any recruitment id.",
    "study_version": "The version of the study; see materials/.",
    "list": "The counterbalancing list, from 1.",
    "partner": "Empty for a pair from the lobby; otherwise the computer partner's name.",
    "pair_completed": "The pair played every trial.",
    "pair_excluded": "The experimenter excluded the pair.",
}


def _shared(*names: str) -> dict[str, str]:
    return {name: _SHARED[name] for name in names}


TABLES: dict[str, dict[str, str]] = {
    "trials": {
        **_shared("pair"),
        "trial": "The trial's place in the game, from 1, practice included.",
        "practice": "A practice trial.",
        "item": "The basic category of the first target; in an emergent game, the concept.",
        "condition": "fine, basic or coarse; in an emergent game, fine, medium or coarse.",
        "targets": "The framed pictures, as manifest images joined by semicolons.",
        "distractors": "The other pictures.",
        "utterance": "The director's message as typed.",
        "selection": "The pictures that the matcher chose, in the order chosen.",
        "correct": "The matcher chose all the targets.",
        "level": "subordinate, basic, superordinate or other; coded from the utterance.",
        "modified": "The noun has a modifier.",
        "conjunction": "The utterance joins two names.",
        "true_of_targets": "The name is true of the targets.",
        "needs_review": "The automatic code is doubtful.",
        "reviewed": "The code is the experimenter's decision.",
        "director_onset_ms": f"{_FROM_DISPLAY} the first input.",
        "director_rt_ms": f"{_FROM_DISPLAY} sending.",
        "matcher_first_click_ms": f"{_FROM_MESSAGE} the first click.",
        "matcher_rt_ms": f"{_FROM_MESSAGE} the last choice.",
        "director_kind": "human, bot or agent. A bot's times are simulated; an agent has none.",
        "matcher_kind": "human, bot or agent.",
        "director_interrupted": f"{_INTERRUPTED} director's time.",
        "matcher_interrupted": f"{_INTERRUPTED} matcher's time.",
        "director_hidden_wait_ms": "Milliseconds that the display waited in a hidden tab.",
        "matcher_hidden_wait_ms": "Milliseconds that the message waited in a hidden tab.",
        "director_pasted": "The director pasted text.",
        "finished": "The matcher has answered. False for the trial at which a game stopped.",
        "targets_chosen": "How many of the chosen pictures were targets.",
        "block": "0 for practice, then from 1.",
        "expected_term": "The term that the condition calls for.",
        "expected_term_repeats": "How often that term was due earlier in this game.",
        "display": "An id shared by all trials with the same targets and distractors.",
        "director_layout": "The director's pictures in reading order.",
        "matcher_layout": "The matcher's pictures in reading order.",
        "director_id": "The participant who directed; empty for a computer partner.",
        "matcher_id": "The participant who matched; empty for a computer partner.",
        "form": "pictures, or emergent for a game in an agent's own language.",
        "partner_checkpoint": "The SHA-256 of the agent's checkpoint.",
        **_shared("partner", "list", "study_version", "pair_completed", "pair_excluded"),
    },
    "pairs": {
        **_shared("pair", "list", "partner", "study_version", "pair_completed", "pair_excluded"),
        "exclusion_reason": "The experimenter's reason.",
        "started_at": "When the game began, in UTC.",
        "ended_at": "When it ended; empty while it runs.",
        "score": "Correct trials, without practice.",
    },
    "participants": {
        **_shared("participant", "pair", "study_version"),
        "kind": "human, or bot in a rehearsal.",
        "source": "link, prolific, sona or codes.",
        "first_role": "The role that they began the game in.",
        "exit_reason": "Empty while the visit lasts. "
        + " ".join(f"{reason}: {meaning}" for reason, meaning in EXIT_MEANINGS.items()),
        "last_stage": "The step that they are at, or left from.",
        "arrived_at": "When they arrived, in UTC.",
        "left_at": "When the visit ended.",
        "consented_at": "When they consented.",
        "consent_version": "A hash of the consent text that they agreed to.",
        "check_attempts": "Attempts at the comprehension check.",
        "waited_s": "Seconds in the lobby.",
        "timer_resolution_ms": "The smallest step of their browser's clock.",
        "frame_rate_hz": "Their screen's frames per second.",
        "width_px": "The width of their browser window.",
        "height_px": "Its height.",
        "touch": "Their main pointer is a finger.",
    },
    "questionnaire": {
        **_shared("participant"),
        "question": "The question's name in the study file.",
        "answer": "The answer as given.",
    },
    "events": {
        **_shared("pair"),
        "sequence": "The event's place in its game, from 1.",
        "server_time": "When the server stored it, in UTC. No response time uses this clock.",
        "seat": "0 for the first director, 1 for the first matcher, empty for the server.",
        "event": "say, pick, join, leave, quit, deadline, outage or stop.",
        "data": "The command as JSON. Its trials and positions count from 0.",
    },
}

FORMULA_NOTE = (
    "Text that a spreadsheet would run as a formula (it starts with =, +, - or @) has an "
    "apostrophe put before it. refgame's own commands take it off again."
)


def codebook(title: str) -> str:
    lines = [f"# Codebook: {title}", "", "Booleans are `true` and `false`. " + FORMULA_NOTE]
    for table, columns in TABLES.items():
        lines += ["", f"## {table}", "", "| Column | Meaning |", "|---|---|"]
        lines += [f"| `{name}` | {meaning} |" for name, meaning in columns.items()]
    return "\n".join(lines) + "\n"


def variables() -> list[dict[str, str]]:
    merged = {name: meaning for columns in TABLES.values() for name, meaning in columns.items()}
    return [
        {"@type": "PropertyValue", "name": name, "description": meaning}
        for name, meaning in merged.items()
    ]

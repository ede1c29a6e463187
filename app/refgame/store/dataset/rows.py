"""The rows of each table of the dataset."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from refgame.concepts.coding import utterance_key
from refgame.game.state import Message, Result
from refgame.store.dataset.snapshot import Snapshot
from refgame.store.entry import normal_id
from refgame.store.records import decode_plan, decode_result, decode_state
from refgame.study.frozen import digest
from refgame.study.settings import ROLES

Row = dict[str, object]
# A shorter id, such as SONA's, cannot be told from an ordinary answer.
SHORTEST_HIDDEN_ID = 8


def utc(at: float | None) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds") if at else ""


def _game_facts(snapshot: Snapshot, game: Any) -> Row:
    exits = decode_state(game.state).exits
    return {
        "pair": game.number,
        "list": game.list_number + 1,
        "partner": game.partner,
        "study_version": snapshot.versions[game.version].number,
        "pair_completed": exits == ("completed", "completed"),
        "pair_excluded": game.excluded is not None,
    }


def _id_hider(snapshot: Snapshot, *visits: str | None) -> Callable[[str], str]:
    """People paste their recruitment id into comments and messages."""
    ids = [snapshot.recruitment_ids.get(visit or "", "") for visit in visits]
    ids = [one for one in ids if len(one) >= SHORTEST_HIDDEN_ID]

    def hide(text: str) -> str:
        for one in ids:
            if one in normal_id(text):
                text = re.sub(r"[\s-]*".join(one), "[id]", text, flags=re.IGNORECASE)
        return text

    return hide


def pair_rows(snapshot: Snapshot) -> Iterator[Row]:
    for game in snapshot.games:
        hide = _id_hider(snapshot, game.first_visit, game.second_visit)
        yield _game_facts(snapshot, game) | {
            "exclusion_reason": hide(game.excluded or ""),
            "started_at": utc(game.started_at),
            "ended_at": utc(game.ended_at),
            "score": decode_state(game.state).score,
        }


@lru_cache(maxsize=4096)
def _display_id(targets: tuple[str, ...], distractors: tuple[str, ...]) -> str:
    return "d" + digest(repr((sorted(targets), sorted(distractors))))[:10]


def trial_rows(snapshot: Snapshot) -> Iterator[Row]:
    # The newest lexicon codes every game, so that a synonym added later counts throughout.
    lexicon = {"lexicon": snapshot.latest.study.lexicon}
    coders = {
        key: version.study.model_copy(update=lexicon).coder(snapshot.decisions)
        for key, version in snapshot.versions.items()
    }
    for game in snapshot.games:
        study, plan = snapshot.versions[game.version].study, decode_plan(game.plan)
        checkpoint = study.checkpoints.get(game.partner)
        facts = _game_facts(snapshot, game) | {
            "form": study.settings.form,
            "partner_checkpoint": checkpoint.source_sha256 if checkpoint else "",
        }
        players = (game.first_visit, game.second_visit)
        hide = _id_hider(snapshot, *players)
        due: Counter[str] = Counter()
        for number, message, result in _played(snapshot, game, len(plan.trials)):
            planned = plan.trials[number]
            display = study.lists[game.list_number][planned.display]
            images = display.targets + display.distractors
            row = facts | {
                "trial": number + 1,
                "practice": display.practice,
                "block": display.block,
                "item": display.item,
                "condition": display.condition,
                "expected_term": display.term,
                "expected_term_repeats": due[display.term],
                "targets": ";".join(display.targets),
                "distractors": ";".join(display.distractors),
                "display": _display_id(display.targets, display.distractors),
                "director_layout": ";".join([images[slot] for slot in planned.director_slots]),
                "matcher_layout": ";".join([images[slot] for slot in planned.matcher_slots]),
                "director_kind": plan.kinds[planned.director],
                "matcher_kind": plan.kinds[1 - planned.director],
                "director_id": players[planned.director],
                "matcher_id": players[1 - planned.director],
                "finished": result is not None,
            }
            due[display.term] += 1
            if message:
                row |= _said(message) | {"utterance": hide(message.text)}
                if study.settings.form == "pictures":
                    targets = [study.manifest.by_image[image] for image in display.targets]
                    coding = coders[game.version].code(message.text, targets)
                    row["reviewed"] = utterance_key(message.text) in snapshot.decisions
                    row |= {name: getattr(coding, name) for name in coding.__dataclass_fields__}
            if result:
                row |= _picked(result, images, plan.picks)
            yield row


def _played(
    snapshot: Snapshot, game: Any, trials: int
) -> Iterator[tuple[int, Message | None, Result | None]]:
    results = [decode_result(stored) for stored in snapshot.results.get(game.id, [])]
    for result in results:
        yield result.trial, result.message, result
    state = decode_state(game.state)
    if len(results) == state.trial < trials and state.sequence:
        yield state.trial, state.message, None


def _said(message: Message) -> Row:
    if not (timing := message.timing):
        return {"director_interrupted": False, "director_pasted": False}
    return {
        "director_onset_ms": timing.first_ms,
        "director_rt_ms": timing.rt_ms,
        "director_interrupted": timing.interrupted,
        "director_hidden_wait_ms": timing.hidden_wait_ms,
        "director_pasted": timing.pasted,
    }


def _picked(result: Result, images: tuple[str, ...], picks: int) -> Row:
    timing = result.timing
    return {
        "selection": ";".join([images[slot] for slot in result.slots]),
        "correct": result.correct,
        "targets_chosen": sum(slot < picks for slot in result.slots),
        "matcher_first_click_ms": timing and timing.first_ms,
        "matcher_rt_ms": timing and timing.rt_ms,
        "matcher_interrupted": bool(timing and timing.interrupted),
        "matcher_hidden_wait_ms": timing and timing.hidden_wait_ms,
    }


def participant_rows(snapshot: Snapshot, now: float) -> Iterator[Row]:
    numbers = {game.id: game.number for game in snapshot.games}
    for record in snapshot.visits:
        visit, study, device = record.visit, record.version.study, record.visit.device
        yield {
            "participant": record.id,
            "pair": numbers.get(visit.game),
            "study_version": record.version.number,
            "kind": visit.kind,
            "source": study.settings.recruitment.entry,
            "first_role": ROLES[visit.seat] if visit.game else "",
            "exit_reason": visit.exit and visit.exit.reason,
            "last_stage": visit.exit.last_stage if visit.exit else visit.stage,
            "arrived_at": utc(visit.arrived_at),
            "left_at": utc(visit.exit.at if visit.exit else None),
            "consented_at": utc(visit.consented_at),
            "consent_version": study.consent_version if visit.consented_at else "",
            "check_attempts": visit.check_attempts,
            "waited_s": round(visit.waited_seconds(visit.exit.at if visit.exit else now), 1),
        } | ({name: getattr(device, name) for name in device.__struct_fields__} if device else {})


def questionnaire_rows(snapshot: Snapshot) -> Iterator[Row]:
    players = {game.id: (game.first_visit, game.second_visit) for game in snapshot.games}
    for record in snapshot.visits:
        hide = _id_hider(snapshot, *players.get(record.visit.game, ()))
        for question, answer in record.visit.answers.items():
            yield {"participant": record.id, "question": question, "answer": hide(answer)}


def event_rows(snapshot: Snapshot) -> Iterator[Row]:
    hiders = {
        game.number: _id_hider(snapshot, game.first_visit, game.second_visit)
        for game in snapshot.games
    }
    for pair, sequence, at, seat, command in snapshot.events:
        yield {
            "pair": pair,
            "sequence": sequence,
            "server_time": utc(at),
            "seat": seat,
            # Every command is stored with its tag first: {"type":"say",…
            "event": command.split('"', 4)[3],
            "data": hiders[pair](command),
        }

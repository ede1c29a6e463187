"""One person's path from arrival to exit."""

import math
import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from refgame.game import commands
from refgame.game.commands import Device, Refused, VisitCommand
from refgame.game.plan import Kind
from refgame.study.exits import ExitReason
from refgame.study.frozen import FrozenStudy
from refgame.study.settings import Role, Settings

Stage = Literal[
    "consent",
    "instructions",
    "check",
    "loading",
    "lobby",
    "ready_check",
    "away",
    "offer",
    "game",
    "questionnaire",
    "done",
]
READING: tuple[Stage, ...] = ("consent", "instructions", "check", "loading")
QUEUED: tuple[Stage, ...] = ("lobby", "ready_check")
WAITING: tuple[Stage, ...] = (*QUEUED, "away", "offer")
BEFORE_GAME = READING + WAITING

# Someone who clicked this recently is plainly there, and needs no ready check.
JUST_CLICKED_SECONDS = 5
_UNANSWERED: tuple[ExitReason, ...] = ("abandoned", "unresponsive", "idle", "vanished")
_OWN_DOING: tuple[ExitReason, ...] = (*_UNANSWERED, "withdrew")


class Exit(Struct, frozen=True):
    reason: ExitReason
    at: float
    last_stage: Stage
    owed_cents: int
    reward_cents: int
    """The part of the amount that is the study's fixed reward."""


class Visit(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    stage: Stage
    arrived_at: float
    active_at: float
    due: float
    try_out: bool = False
    partner: str = ""
    """The computer partner that this person chose or accepted."""
    role: Role | None = None
    sequence: int = 0
    connection: int = 0
    connected: bool = True
    tab: str = ""
    last_id: str = ""
    consented_at: float | None = None
    check_attempts: int = 0
    device: Device | None = None
    queued_at: float | None = None
    place: float = 0
    lobby_until: float = 0
    ready_until: float = 0
    seated_at: float | None = None
    game: str = ""
    seat: int = 0
    score: int = 0
    answers: dict[str, str] = {}
    offline: tuple[tuple[float, float], ...] = ()
    """When we were down for longer than anyone waits."""
    exit: Exit | None = None

    @property
    def deadline(self) -> float | None:
        """During a game, the game's deadlines stand in for the visit's."""
        return None if self.stage in ("game", "done") else self.due

    def waited_seconds(self, until: float) -> float:
        if self.queued_at is None:
            return 0
        return self.seconds_between(self.queued_at, self.seated_at or until)

    def seconds_between(self, start: float, end: float) -> float:
        gaps = sum(max(0, min(end, back) - max(start, gone)) for gone, back in self.offline)
        return max(0, end - start - gaps)


def arrive(study: FrozenStudy, kind: Kind, now: float) -> Visit:
    stage: Stage = "consent" if study.settings.steps.consent else "instructions"
    return _read(study, Visit(kind, stage, now, now, now), stage, now)


def step_visit(study: FrozenStudy, visit: Visit, command: VisitCommand, now: float) -> Visit:
    """The visit after the command: the same object if it changes nothing."""
    if isinstance(command, commands.Sent):
        if command.id == visit.last_id:
            return visit
        visit = replace(visit, last_id=command.id)
        if not isinstance(command, commands.Loaded):
            visit = replace(visit, active_at=now, ready_until=now + JUST_CLICKED_SECONDS)
        return _answer(study, visit, command, now)
    if visit.exit:
        return visit
    match command:
        case commands.Leave(connection) if connection == visit.connection:
            waited_until = now if visit.stage == "lobby" else visit.active_at
            return replace(visit, connected=False, active_at=waited_until)
        case commands.Stop(reason) if visit.stage in BEFORE_GAME:
            return finish(study, visit, reason, now)
        case commands.Deadline(as_of) if visit.deadline and visit.deadline <= as_of:
            return _expire(study, visit, as_of, now)
        case commands.Outage(seconds):
            limits = study.settings.time_limits
            soonest, given_up = (
                now + limits.grace_seconds,
                now - seconds + limits.lobby_minutes * 60,
            )
            return replace(
                visit,
                due=max(visit.due + seconds, soonest),
                lobby_until=max(visit.lobby_until + seconds, soonest),
                ready_until=0,
                offline=(*visit.offline, (given_up, now)) if given_up < now else visit.offline,
            )
    return visit


def ask_if_ready(study: FrozenStudy, visit: Visit, now: float) -> Visit:
    due = now + study.settings.time_limits.ready_seconds
    return replace(visit, stage="ready_check", due=due, active_at=now)


def after_game(study: FrozenStudy, visit: Visit, reason: ExitReason, now: float) -> Visit:
    if reason == "completed" and study.questionnaire:
        return _read(study, visit, "questionnaire", now)
    return finish(study, visit, reason, now)


def finish(study: FrozenStudy, visit: Visit, reason: ExitReason, now: float) -> Visit:
    owed, reward = (0, 0) if visit.try_out else _owed(study.settings, visit, reason, now)
    return replace(visit, stage="done", exit=Exit(reason, now, visit.stage, owed, reward))


def _owed(settings: Settings, visit: Visit, reason: ExitReason, now: float) -> tuple[int, int]:
    pay = settings.pay
    if reason in pay.unpaid or (visit.stage == "consent" and reason not in pay.rewarded):
        return 0, 0
    # Time spent waiting for someone who has gone is not that person's time.
    gone = reason in _UNANSWERED or (visit.stage in BEFORE_GAME and not visit.connected)
    until, per_second = visit.active_at if gone else now, pay.per_hour / 3600
    if reason in pay.rewarded:
        reward = work = pay.reward
    else:
        reading = visit.seconds_between(visit.arrived_at, visit.queued_at or until)
        playing = visit.seconds_between(visit.seated_at or until, until)
        reward, work = 0, (min(reading, pay.paid_reading_minutes * 60) + playing) * per_second
        if reason in _OWN_DOING and pay.reward:
            work = min(work, pay.reward)  # Dawdling and then leaving must not beat finishing.
    amount = work + visit.waited_seconds(until) * per_second + visit.score * pay.per_correct
    # Up to the next cent, but a blink in the lobby is not worth a bonus payment.
    return math.ceil(amount * 100 - 0.25), round(reward * 100)


def _read(study: FrozenStudy, visit: Visit, stage: Stage, now: float) -> Visit:
    return replace(visit, stage=stage, due=now + study.settings.time_limits.reading_minutes * 60)


def _answer(study: FrozenStudy, visit: Visit, command: commands.Sent, now: float) -> Visit:
    limits = study.settings.time_limits
    match visit.stage, command:
        case "consent", commands.Consent(agree=True):
            return _read(study, replace(visit, consented_at=now), "instructions", now)
        case "consent", commands.Consent() | commands.Quit():
            return finish(study, visit, "no_consent", now)
        case "instructions", commands.Proceed():
            return _read(study, visit, "check" if study.check else "loading", now)
        case "check", commands.Check(attempt=attempt, answers=answers) if (
            attempt == visit.check_attempts
        ):
            visit = replace(visit, check_attempts=attempt + 1)
            if answers == tuple(question.answer for question in study.check):
                return _read(study, visit, "loading", now)
            if visit.check_attempts >= study.settings.steps.check_attempts:
                return finish(study, visit, "failed_check", now)
            return visit
        case "loading", commands.Loaded(device=device):
            until = now + limits.lobby_minutes * 60
            visit = replace(visit, device=device, queued_at=now, place=now, lobby_until=until)
            if study.settings.recruitment.repeat_visits:
                # In a demo the partner is one's own other tab, where a check would go unseen.
                visit = replace(visit, ready_until=until)
            return replace(visit, stage="lobby", due=until)
        case "offer", commands.Quit():
            return finish(study, visit, "no_partner", now)
        case stage, commands.Ready() if stage in WAITING:
            return replace(
                visit,
                stage="lobby",
                partner=_fallback(study) if stage == "offer" else visit.partner,
                place=now if stage == "away" else visit.place,
                # Long enough for the partner to answer their own check.
                ready_until=now + limits.ready_seconds + JUST_CLICKED_SECONDS,
                due=max(visit.lobby_until, now + limits.ready_seconds),
            )
        case "questionnaire", commands.Survey(answers=replies):
            return finish(study, replace(visit, answers=_answers(study, replies)), "completed", now)
        case "questionnaire", commands.Quit():
            return finish(study, visit, "completed", now)
        case stage, commands.Quit() if stage in BEFORE_GAME:
            return finish(study, visit, "withdrew", now)
    raise Refused("stale")


def _answers(study: FrozenStudy, replies: dict[str, str]) -> dict[str, str]:
    answers = {question.name: replies.get(question.name, "") for question in study.questionnaire}
    for question, answer in zip(study.questionnaire, answers.values(), strict=True):
        fits = {
            "text": "\0" not in answer,
            "number": re.fullmatch(r"\d+(\.\d+)?", answer),
            "choice": answer in question.options,
        }[question.kind]
        if not (fits if answer.strip() else not question.required):
            raise Refused("bad_answer")
    return answers


def _fallback(study: FrozenStudy) -> str:
    return next((one.name for one in study.settings.partners if one.use == "fallback"), "")


def _expire(study: FrozenStudy, visit: Visit, as_of: float, now: float) -> Visit:
    if visit.stage in READING:
        return finish(study, visit, "abandoned", now)
    if visit.stage == "questionnaire":
        return finish(study, visit, "completed", now)
    if visit.stage == "ready_check" and as_of < visit.lobby_until:
        return replace(visit, stage="away", due=visit.lobby_until)
    if visit.stage in ("ready_check", "away") or not visit.connected:
        return finish(study, visit, "unresponsive", now)
    if visit.stage == "lobby" and _fallback(study) and not visit.partner:
        limits = study.settings.time_limits
        return replace(visit, stage="offer", due=now + limits.ready_seconds + limits.grace_seconds)
    return finish(study, visit, "no_partner", now)

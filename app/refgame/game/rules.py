"""Every rule of the game, as one pure function."""

import re

from msgspec.structs import replace

from refgame.game.commands import (
    Deadline,
    GameCommand,
    Join,
    Leave,
    Outage,
    Pick,
    Quit,
    Refused,
    Say,
    Stop,
    Timing,
)
from refgame.game.plan import Plan
from refgame.game.state import Event, Message, Result, State, for_seat, seat_to_move
from refgame.study.exits import ExitReason

# No text box produces these, and PostgreSQL cannot store NUL.
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\ud800-\udfff]")


def step(
    plan: Plan, state: State, seat: int | None, command: GameCommand, now: float
) -> tuple[State, tuple[Event, ...]]:
    """The next state and its events. A repeat gives no event; a wrong command raises Refused."""
    if isinstance(command, Say | Pick):
        if seat is not None and state.last_ids[seat] == command.id:
            return state, ()
        after = _move(plan, state, seat, command, now)
    elif state.exits:
        return state, ()
    elif isinstance(command, Deadline):
        after = _expire(plan, state, command.as_of, now)
    elif isinstance(command, Outage):
        after = _postpone(plan, state, command.seconds, now)
    elif isinstance(command, Stop):
        after = replace(state, exits=(command.reason, command.reason))
    elif seat is None:
        raise Refused("no_seat")
    elif isinstance(command, Quit):
        after = _blame(state, seat, "withdrew")
    else:
        after = _connect(plan, state, seat, command, now)
    if after is state:
        return state, ()
    sequence = state.sequence + 1
    return replace(after, sequence=sequence), (Event(sequence, now, seat, command),)


def _move(plan: Plan, state: State, seat: int | None, command: Say | Pick, now: float) -> State:
    if state.exits or command.trial != state.trial:
        raise Refused("stale")
    says = isinstance(command, Say)
    if seat is None or seat != seat_to_move(plan, state) or says != (state.message is None):
        raise Refused("out_of_turn")
    timing = _timing(command.timing, seat == plan.machine_seat, state.interrupted)
    state = replace(
        state,
        turn_due=now + plan.turn_seconds,
        acted_at=for_seat(state.acted_at, seat, now),
        last_ids=for_seat(state.last_ids, seat, command.id),
        warned=False,
        interrupted=False,
    )
    if isinstance(command, Say):
        _check_text(plan, command.text)
        return replace(state, message=Message(command.text, timing))
    return _finish_trial(plan, state, command.positions, timing)


def _timing(timing: Timing | None, machine: bool, interrupted: bool) -> Timing | None:
    if machine:
        return None  # A machine's delay is no response time.
    if timing is None or timing.rt_ms <= 0 or timing.first_ms > timing.rt_ms:
        raise Refused("bad_timing")
    return replace(timing, interrupted=True) if interrupted else timing


def _check_text(plan: Plan, text: str) -> None:
    parts = text.split(" ") if plan.syllables else text
    if len(parts) > plan.longest_message:
        raise Refused("too_long")
    if plan.syllables:
        # An agent may end its message at once, so saying nothing is a message here.
        if text and not set(parts) <= set(plan.syllables):
            raise Refused("bad_text")
    elif not text.strip() or _CONTROL.search(text):
        raise Refused("bad_text")


def _finish_trial(
    plan: Plan, state: State, positions: tuple[int, ...], timing: Timing | None
) -> State:
    trial = plan.trials[state.trial]
    if not len(positions) == len(set(positions)) == plan.picks or not (
        min(positions) >= 0 and max(positions) < len(trial.pictures)
    ):
        raise Refused("bad_choice")
    assert state.message is not None
    slots = tuple([trial.matcher_slots[position] for position in positions])
    correct = max(slots) < plan.picks
    result = Result(state.trial, state.message, slots, timing, correct)
    return replace(
        state,
        trial=state.trial + 1,
        message=None,
        results=(*state.results, result) if plan.syllables else (result,),
        score=state.score + (correct and trial.block > 0),
        exits=("completed", "completed") if state.trial + 1 == len(plan.trials) else None,
    )


def _connect(plan: Plan, state: State, seat: int, command: Join | Leave, now: float) -> State:
    joins, was_away = isinstance(command, Join), state.away_until[seat] is not None
    known = state.connections[seat]
    if command.connection < known or (command.connection == known and (joins or was_away)):
        return state
    # Someone who was away when their turn began has not seen it yet, so their time is sound.
    cut_short = seat == seat_to_move(plan, state) and not was_away
    until = None if joins else state.away_until[seat] or now + plan.grace_seconds
    return replace(
        state,
        connections=for_seat(state.connections, seat, command.connection),
        away_until=for_seat(state.away_until, seat, until),
        interrupted=state.interrupted or cut_short,
    )


def _expire(plan: Plan, state: State, as_of: float, now: float) -> State:
    overdue = [(until, seat) for seat, until in enumerate(state.away_until) if until]
    if overdue and min(overdue)[0] <= as_of:
        return _blame(state, min(overdue)[1], "vanished")
    mover = seat_to_move(plan, state)
    if mover is None or state.turn_due > as_of:
        return state
    if not state.warned:
        return replace(state, warned=True, turn_due=now + plan.grace_seconds)
    if mover == plan.machine_seat:
        # The process that holds the person's socket moves for the machine; so there is none.
        return _blame(state, 1 - mover, "vanished")
    return _blame(state, mover, "vanished" if state.away_until[mover] else "idle")


def _postpone(plan: Plan, state: State, seconds: float, now: float) -> State:
    def later(due: float) -> float:
        return max(due + seconds, now + plan.grace_seconds)

    first, second = state.away_until
    away_until = (first and later(first), second and later(second))
    return replace(state, turn_due=later(state.turn_due), away_until=away_until)


def _blame(state: State, seat: int, reason: ExitReason) -> State:
    others: tuple[ExitReason, ExitReason] = ("partner_left", "partner_left")
    return replace(state, exits=for_seat(others, seat, reason))

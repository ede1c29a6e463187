"""What changes during a game. Times are the server's, in seconds since 1970."""

from typing import TypeVar

from msgspec import Struct

from refgame.game.commands import GameCommand, Timing
from refgame.game.plan import Plan
from refgame.study.exits import ExitReason

T = TypeVar("T")


class Message(Struct, frozen=True, gc=False):
    text: str
    timing: Timing | None


class Result(Struct, frozen=True, gc=False):
    trial: int
    message: Message
    slots: tuple[int, ...]
    timing: Timing | None
    correct: bool


class State(Struct, frozen=True, omit_defaults=True, gc=False):
    turn_due: float
    connections: tuple[int, int]
    acted_at: tuple[float, float]
    sequence: int = 0
    trial: int = 0
    message: Message | None = None
    results: tuple[Result, ...] = ()
    """The last one, or all of them where players are shown a history."""
    score: int = 0
    last_ids: tuple[str, str] = ("", "")
    away_until: tuple[float | None, float | None] = (None, None)
    warned: bool = False
    interrupted: bool = False
    """The player whose turn it is has lost a connection during it."""
    exits: tuple[ExitReason, ExitReason] | None = None

    @property
    def deadline(self) -> float | None:
        if self.exits:
            return None
        first, second = self.away_until
        return min(self.turn_due, first or self.turn_due, second or self.turn_due)


class Event(Struct, frozen=True, gc=False):
    """An accepted command. Stepping through a game's events rebuilds its state."""

    sequence: int
    at: float
    seat: int | None
    command: GameCommand


def opening_state(plan: Plan, connections: tuple[int, int], now: float) -> State:
    return State(now + plan.turn_seconds, connections, (now, now))


def seat_to_move(plan: Plan, state: State) -> int | None:
    if state.exits:
        return None
    director = plan.trials[state.trial].director
    return director if state.message is None else 1 - director


def for_seat(pair: tuple[T, T], seat: int, value: T) -> tuple[T, T]:
    return (pair[0], value) if seat else (value, pair[1])

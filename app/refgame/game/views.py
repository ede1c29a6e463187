"""What one seat may see of a game. Nothing else about it ever reaches a player."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from refgame.game.plan import Plan
from refgame.game.state import Result, State, seat_to_move
from refgame.study.settings import Role


class Feedback(Struct, gc=False):
    """An earlier trial, in this seat's own arrangement."""

    trial: int
    pictures: list[str]
    targets: list[int]
    selection: list[int]
    message: str
    correct: bool


class Notice(Struct, gc=False):
    kind: Literal["idle_you", "idle_partner", "partner_away"]
    seconds: float


class GameView(Struct, tag="game", omit_defaults=True, gc=False):
    pair: int
    trial: int
    trials: int
    practice_trials: int
    picks: int
    acknowledged: str
    """The id of this seat's last accepted move."""
    score: int | None = None
    role: Role | None = None
    """None once the game is over."""
    your_turn: bool = False
    size: int = 0
    pictures: list[str] | None = None
    targets: list[int] | None = None
    message: str | None = None
    earlier: list[Feedback] | None = None
    notice: Notice | None = None


def view(plan: Plan, state: State, seat: int, addresses: Sequence[str], now: float) -> GameView:
    seen = GameView(
        plan.pair,
        state.trial,
        len(plan.trials),
        plan.practice_trials,
        plan.picks,
        state.last_ids[seat],
    )
    if plan.feedback == "always":
        seen.score = state.score
    seen.earlier = [
        _feedback(plan, result, seat, addresses)
        for result in state.results
        if plan.feedback == "always"
        or (plan.feedback == "practice" and result.trial < plan.practice_trials)
    ]
    if state.exits:
        return seen

    trial = plan.trials[state.trial]
    seen.role = plan.role(state.trial, seat)
    seen.your_turn = seat_to_move(plan, state) == seat
    seen.size = len(trial.pictures)
    if state.message:
        seen.message = state.message.text
    if seen.role == "matcher":
        if state.message or plan.matcher_preview:
            seen.pictures = [addresses[trial.pictures[slot]] for slot in trial.matcher_slots]
    elif trial.agent_pictures:
        seen.pictures = [addresses[picture] for picture in trial.agent_pictures]
        seen.targets = list(range(len(trial.agent_pictures) // 2))
    else:
        seen.pictures = [addresses[trial.pictures[slot]] for slot in trial.director_slots]
        seen.targets = _target_positions(plan, trial.director_slots)

    away_until = state.away_until[1 - seat]
    # News of the partner would distract someone whose time is being measured.
    if away_until and not seen.your_turn:
        seen.notice = Notice("partner_away", away_until - now)
    elif state.warned:
        seen.notice = Notice("idle_you" if seen.your_turn else "idle_partner", state.turn_due - now)
    return seen


def _target_positions(plan: Plan, slots: tuple[int, ...]) -> list[int]:
    return [position for position, slot in enumerate(slots) if slot < plan.picks]


def _feedback(plan: Plan, result: Result, seat: int, addresses: Sequence[str]) -> Feedback:
    trial = plan.trials[result.trial]
    slots = trial.director_slots if trial.director == seat else trial.matcher_slots
    return Feedback(
        result.trial,
        [addresses[trial.pictures[slot]] for slot in slots],
        _target_positions(plan, slots),
        [slots.index(slot) for slot in result.slots],
        result.message.text,
        result.correct,
    )

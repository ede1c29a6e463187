"""What is fixed when a game starts: its trials, their arrangements and its rules."""

import random
from typing import Literal

from msgspec import Struct

from refgame.study.frozen import FrozenStudy
from refgame.study.schedule import shuffle_list
from refgame.study.settings import Role

Kind = Literal["human", "bot", "agent"]


class PlannedTrial(Struct, frozen=True, array_like=True, gc=False):
    display: int
    """Its place in the game's list."""
    block: int
    director: int
    """The director's seat."""
    pictures: tuple[int, ...]
    """By slot, targets first. Slots never leave the server."""
    director_slots: tuple[int, ...]
    matcher_slots: tuple[int, ...]
    agent_pictures: tuple[int, ...] = ()
    """What an emergent speaker sees instead: its targets, then as many distractors."""


class Plan(Struct, frozen=True):
    pair: int
    kinds: tuple[Kind, Kind]
    machine_seat: int | None
    """The seat that the server itself plays."""
    trials: tuple[PlannedTrial, ...]
    practice_trials: int
    picks: int
    feedback: Literal["always", "practice", "never"]
    matcher_preview: bool
    longest_message: int
    syllables: tuple[str, ...]
    """If any, messages are made of these, and `longest_message` counts them."""
    turn_seconds: float
    grace_seconds: float

    def role(self, trial: int, seat: int) -> Role:
        return "director" if self.trials[trial].director == seat else "matcher"


def make_plan(
    study: FrozenStudy,
    list_number: int,
    pair: int,
    kinds: tuple[Kind, Kind],
    rng: random.Random,
    machine_seat: int | None = None,
    partner: str = "",
) -> Plan:
    """Seat 0 directs first."""
    design, limits = study.settings.design, study.settings.time_limits
    displays = study.lists[list_number]
    places = {id(display): place for place, display in enumerate(displays)}
    number = study.image_numbers.__getitem__
    trials = []
    for display in displays if design.trial_list else shuffle_list(displays, rng):
        images = display.targets + display.distractors
        director = (max(display.block, 1) - 1) % 2 if design.roles == "swap" else 0
        director_slots, matcher_slots = list(range(len(images))), list(range(len(images)))
        rng.shuffle(director_slots)
        rng.shuffle(matcher_slots)
        trials.append(
            PlannedTrial(
                places[id(display)],
                display.block,
                director,
                tuple(map(number, images)),
                tuple(director_slots),
                tuple(matcher_slots),
                tuple(map(number, display.agent_draw)) if director == machine_seat else (),
            )
        )
    syllables, longest = study.syllables.get(partner, ((), design.longest_message))
    return Plan(
        pair=pair,
        kinds=kinds,
        machine_seat=machine_seat,
        trials=tuple(trials),
        practice_trials=sum(display.practice for display in displays),
        picks=len(displays[0].targets),
        feedback=design.feedback,
        matcher_preview=design.matcher_preview,
        longest_message=longest,
        syllables=syllables,
        turn_seconds=limits.turn_seconds + design.feedback_seconds,
        grace_seconds=limits.grace_seconds,
    )

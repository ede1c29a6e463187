"""Machines in a seat. Each sees what a person there would, and answers with a command."""

import random
from collections.abc import Callable, Sequence
from typing import Protocol

from refgame.concepts.manifest import Stimulus
from refgame.game.commands import Pick, Say, Timing
from refgame.game.views import GameView
from refgame.study.frozen import FrozenStudy


class Player(Protocol):
    def act(self, view: GameView, rng: random.Random) -> Say | Pick: ...


class Eyes:
    """Recognises pictures by their address, as a person does by looking."""

    def __init__(self, study: FrozenStudy) -> None:
        self._images = dict(zip(study.addresses, study.images, strict=True))
        self._stimuli = study.manifest.by_image

    def image(self, address: str) -> str:
        return self._images[address]

    def images(self, view: GameView) -> list[str]:
        return [self._images[address] for address in view.pictures or []]

    def stimuli(self, view: GameView) -> list[Stimulus]:
        return [self._stimuli[image] for image in self.images(view)]


def framed(view: GameView) -> tuple[list[int], list[int]]:
    """The positions of the director's targets and distractors."""
    targets = view.targets or []
    return targets, [at for at in range(len(view.pictures or [])) if at not in targets]


def best_positions(view: GameView, scores: Sequence[float], rng: random.Random) -> list[int]:
    positions = rng.sample(range(len(scores)), len(scores))
    return sorted(positions, key=lambda position: -scores[position])[: view.picks]


def say(view: GameView, text: str, timing: Timing | None = None) -> Say:
    # One id per turn, so that two processes moving for one machine cannot move twice.
    return Say(f"say-{view.trial}", view.trial, text, timing)


def pick(view: GameView, positions: Sequence[int], timing: Timing | None = None) -> Pick:
    return Pick(f"pick-{view.trial}", view.trial, tuple(positions), timing)


class NetworkPlayer:
    """A speaker and a listener, each given the things in the pictures."""

    def __init__(
        self,
        speak: Callable[[GameView, random.Random], str],
        listen: Callable[[GameView], Sequence[float]],
    ) -> None:
        self._speak, self._listen = speak, listen

    def act(self, view: GameView, rng: random.Random) -> Say | Pick:
        if view.role == "director":
            return say(view, self._speak(view, rng))
        return pick(view, best_positions(view, self._listen(view), rng))

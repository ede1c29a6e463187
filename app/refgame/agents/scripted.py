"""A scripted bot with stated habits, for rehearsals and as the demo's partner."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from refgame.agents.seats import Eyes, best_positions, framed, pick, say
from refgame.concepts.manifest import LEVELS, Level, Stimulus
from refgame.game.commands import Pick, Say, Timing
from refgame.game.views import GameView
from refgame.study.frozen import FrozenStudy


@dataclass(frozen=True)
class Habits:
    """Times are lognormal, in log milliseconds. The means and the effect are the paper's."""

    seed: int = 0
    director_mean: float = 8.65
    matcher_mean: float = 8.15
    director_basic_effect: float = -0.22
    matcher_basic_effect: float = 0.0
    pair_sd: float = 0.15
    item_sd: float = 0.05
    sigma: float = 0.35
    too_general: float = 0.18
    """How often a fine display gets the basic term."""
    conjunction: float = 0.05
    """How often a basic or coarse display gets two names."""
    decorated: float = 0.25
    """How often an English term gets an article, a plural or a modifier."""
    slip: float = 0.03
    """How often the matcher clicks a wrong picture."""


FLAWLESS = Habits(too_general=0, conjunction=0, decorated=0, slip=0)


class ScriptedBot:
    def __init__(self, study: FrozenStudy, habits: Habits = FLAWLESS) -> None:
        self._eyes = Eyes(study)
        self._coder = study.coder()
        self._english = study.settings.language == "en"
        self._habits = habits

    def act(self, view: GameView, rng: random.Random) -> Say | Pick:
        pictures = self._eyes.stimuli(view)
        if view.role == "director":
            targets = [pictures[position] for position in framed(view)[0]]
            return say(view, self._name(targets, rng), self._timing(view, targets, rng))
        scores = [self._coder.fit(view.message or "", picture) for picture in pictures]
        positions = best_positions(view, scores, rng)
        timing = self._timing(view, [pictures[position] for position in positions], rng)
        if rng.random() < self._habits.slip:
            positions[-1] = rng.choice([at for at in range(len(pictures)) if at not in positions])
        return pick(view, positions, timing)

    def _name(self, targets: Sequence[Stimulus], rng: random.Random) -> str:
        habits, level = self._habits, _shared_level(targets)
        if level == "subordinate":
            level = "basic" if rng.random() < habits.too_general else level
        elif rng.random() < habits.conjunction:
            below = LEVELS[LEVELS.index(level) - 1]
            joiner = " and " if self._english else " und "
            return joiner.join(target.term(below) or target.basic for target in targets)
        term = targets[0].term(level)
        if self._english and rng.random() < habits.decorated:
            countable = level != "superordinate" and not term.endswith(("s", "h", "y", "x"))
            return rng.choice(
                [f"the {term}", f"nice {term}", term.capitalize(), term + "s" * countable]
            )
        return term

    def _timing(self, view: GameView, group: Sequence[Stimulus], rng: random.Random) -> Timing:
        habits, level = self._habits, _shared_level(group)
        mean, effect = habits.matcher_mean, habits.matcher_basic_effect
        if view.role == "director":
            mean, effect = habits.director_mean, habits.director_basic_effect
        # Nobody in a seat knows which target is first, so both lend their item's pace.
        pace = sum(_offset(habits.seed, view.role, one.basic) for one in group) / len(group)
        mean += habits.pair_sd * _offset(habits.seed, view.role, view.pair) + habits.item_sd * pace
        rt_ms = math.exp(rng.gauss(mean + effect * (level == "basic"), habits.sigma))
        return Timing(round(rt_ms * rng.uniform(0.35, 0.65), 1), round(rt_ms, 1))


def _shared_level(group: Sequence[Stimulus]) -> Level:
    for level in LEVELS:
        if group[0].term(level) and all(one.term(level) == group[0].term(level) for one in group):
            return level
    return "superordinate"


@lru_cache(maxsize=8192)
def _offset(*key: object) -> float:
    return random.Random(repr(key)).gauss(0, 1)

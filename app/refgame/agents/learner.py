"""A scripted stand-in for a person who is learning an emergent language."""

import random
from collections import Counter

from refgame.agents.seats import Eyes, best_positions, framed, pick, say
from refgame.game.commands import Pick, Say, Timing
from refgame.game.views import GameView
from refgame.study.frozen import FrozenStudy

MEAN_LOG_MS, SIGMA = 8.8, 0.4


class LearnerBot:
    """Counts which syllables went with which features in the rounds that it can see."""

    def __init__(self, study: FrozenStudy) -> None:
        self._eyes = Eyes(study)
        self._syllables = min((keys for keys, _ in study.syllables.values()), key=len)

    def act(self, view: GameView, rng: random.Random) -> Say | Pick:
        links: Counter[tuple[str, str]] = Counter()
        for earlier in view.earlier or []:
            # A director learns what its words meant from what the matcher chose.
            meant = earlier.selection if view.role == "director" else earlier.targets
            for at, address in enumerate(earlier.pictures):
                for feature in self._eyes.image(address).split("-"):
                    for syllable in set(earlier.message.split()):
                        links[syllable, feature] += 1 if at in meant else -1

        def fit(syllables: list[str], at: int) -> int:
            features = self._eyes.images(view)[at].split("-")
            return sum(links[syllable, feature] for syllable in syllables for feature in features)

        rt_ms = round(rng.lognormvariate(MEAN_LOG_MS, SIGMA), 1)
        timing = Timing(round(rt_ms / 2, 1), rt_ms)
        if view.role == "matcher":
            scores = [fit((view.message or "").split(), at) for at in range(view.size)]
            return pick(view, best_positions(view, scores, rng), timing)
        targets, others = framed(view)
        best = max(
            rng.sample(self._syllables, len(self._syllables)),
            key=lambda one: (
                sum(fit([one], at) for at in targets) - sum(fit([one], at) for at in others)
            ),
        )
        return say(view, best, timing)

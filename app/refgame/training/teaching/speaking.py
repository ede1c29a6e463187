"""What the speaker practises on: displays, each with the name that a good director would use."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from refgame.agents.gru import Array
from refgame.agents.word_networks import NAME_EACH, STOP, Layout, Lineage, Task
from refgame.concepts.trials import Trial
from refgame.concepts.vocabulary import lineage

BATCH_SIZE = 64
RECORDED_SHARE = 0.2
TRIALS_FOR_FULL_SHARE = 500
IGNORED = -1
_TASKS = (*Task, Task.UNAWARE, *[Task.AWARE] * 4)

Example = tuple[list[int], Task, list[int]]


def model_answer(task: Task, targets: Sequence[Lineage], distractors: Sequence[Lineage]) -> str:
    """The term to say, or "" where no one term will do."""
    shared = [terms[0] if len(set(terms)) == 1 else "" for terms in zip(*targets, strict=True)]
    subordinate, basic, superordinate = shared
    if task == Task.UNAWARE:
        return subordinate or basic or superordinate
    if task != Task.AWARE:
        return shared[task]
    taken = {term for kind in distractors for term in kind}
    # People use the basic level wherever it is enough.
    enough = [term for term in (basic, subordinate, superordinate) if term and term not in taken]
    if enough:
        return enough[0]
    return subordinate or basic if len(set(targets)) == 1 else ""


class Displays:
    """Draws targets and distractors at every distance from each other in the taxonomy."""

    def __init__(self, kinds: Sequence[Lineage], rng: random.Random) -> None:
        self._kinds, self._rng = kinds, rng
        self._under: dict[str, list[Lineage]] = defaultdict(list)
        for kind in kinds:
            for term in kind[1:]:
                self._under[term].append(kind)

    def draw(self) -> tuple[list[Lineage], list[Lineage]]:
        rng = self._rng
        first = rng.choice(self._kinds)
        distance = rng.choice([0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3])
        targets = [first, self._relative(first, distance)]
        count = rng.choice([0, 1, 1, 2, 2, 2, 2, 4])
        # Mostly the rivals of a study's displays, but a trial list can show anything.
        nearest = rng.choice([min(distance + 1, 3)] * 3 + [0, 1, 2, 3])
        distances = [nearest, *(rng.randint(nearest, 3) for _ in range(count))][:count]
        return targets, [self._relative(rng.choice(targets), far) for far in distances]

    def _relative(self, kind: Lineage, distance: int) -> Lineage:
        if distance == 0:
            return kind
        pool = self._kinds if distance == 3 else self._under[kind[distance]]
        # A few tries are enough to leave the kind's own branch, if there is another.
        tries = self._rng.choices(pool, k=4)
        return next((one for one in tries if one[:distance][-1] != kind[:distance][-1]), tries[0])


class SpeakingLessons:
    def __init__(
        self, layout: Layout, spoken: Mapping[str, str], trials: Sequence[Trial], rng: random.Random
    ) -> None:
        """`trials` must hold nothing but names: the speaker will repeat them to other people."""
        self._layout, self._rng, self._trials = layout, rng, trials
        self._displays = Displays(layout.kinds, rng)
        self._symbols = {term: [*layout.spoken(name), STOP] for term, name in spoken.items()}
        self._symbols[""] = [NAME_EACH]
        names = [*spoken.values(), *(trial.utterance for trial in trials)]
        self._length = max(map(len, names)) + 1
        self._recorded_share = RECORDED_SHARE * min(1, len(trials) / TRIALS_FOR_FULL_SHARE)

    def batches(self) -> Iterator[tuple[Array, Array, Array]]:
        """Endless scenes (batch, 6), tasks (batch) and symbols to say (characters, batch)."""
        while True:
            scenes, tasks, said = zip(*(self._example() for _ in range(BATCH_SIZE)), strict=True)
            padded = [symbols + [IGNORED] * (self._length - len(symbols)) for symbols in said]
            yield (
                np.array(scenes, np.int32),
                np.array(tasks, np.int32),
                np.array(padded, np.int32).T,
            )

    def _example(self) -> Example:
        rng = self._rng
        if rng.random() < self._recorded_share:
            trial, task = rng.choice(self._trials), rng.choice([Task.UNAWARE, Task.AWARE])
            targets = [lineage(trial.targets[0]), lineage(trial.targets[-1])]
            distractors = [*map(lineage, trial.distractors)]
            symbols = [*self._layout.spoken(trial.utterance), STOP]
        else:
            task = rng.choice(_TASKS)
            targets, distractors = self._displays.draw()
            symbols = self._symbols[model_answer(task, targets, distractors)]
        return self._layout.scene(targets, distractors if task == Task.AWARE else ()), task, symbols

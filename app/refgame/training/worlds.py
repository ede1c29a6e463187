"""The symbolic worlds D(n,k): concepts, contexts, games and splits.

An object has n attributes with k values each. A concept fixes some attributes, and its level is
how many. A game's context is how many of the fixed attributes each distractor shares.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from refgame.agents.gru import Array
from refgame.errors import InputError
from refgame.training.settings import Settings

FREE = -1
SEEN_SHARE = 0.8


@dataclass(frozen=True)
class Games:
    concepts: Array
    """(N, n): each attribute's value, or FREE."""
    contexts: Array
    speaker: Array
    """(N, 2g, n): targets, then distractors."""
    listener: Array
    """An independent draw, in the same order: the listener scores each object on its own."""

    def __len__(self) -> int:
        return len(self.contexts)

    def __getitem__(self, index: Array) -> "Games":
        return Games(*(field[index] for field in vars(self).values()))

    @property
    def levels(self) -> Array:
        return concept_levels(self.concepts)

    @property
    def targets(self) -> Array:
        """The speaker's."""
        return self.speaker[:, : self.speaker.shape[1] // 2]

    @property
    def distractors(self) -> Array:
        """The speaker's."""
        return self.speaker[:, self.speaker.shape[1] // 2 :]


class Splits(NamedTuple):
    train: Games
    validation: Games
    test: Games


def all_concepts(attributes: int, values: int) -> Array:
    return _all_tuples(attributes, values + 1)[1:].astype(np.int8) + FREE


def concept_levels(concepts: Array) -> Array:
    return (concepts != FREE).sum(-1)


def build_splits(settings: Settings) -> Splits:
    """Training and validation share their concepts and are shuffled; test concepts are new."""
    rng = np.random.default_rng([settings.data_seed, 0])
    concepts = rng.permutation(all_concepts(settings.attributes, settings.values))
    if settings.held_out == "random":
        seen, new = np.split(concepts, [int(SEEN_SHARE * len(concepts))])
        test = _pose(new, settings.repetitions, settings.every_context, rng)
        # A hair under 0.75, which gives the published split sizes.
        train_share = 0.6 / SEEN_SHARE
    else:
        level = settings.attributes if settings.held_out == "specific" else 1
        is_new = concept_levels(concepts) == level
        seen, test, train_share = concepts[~is_new], _pose(concepts[is_new], 1, False, rng), 0.75
    concepts, contexts = _pose(seen, settings.repetitions, settings.every_context, rng)
    train, validation = np.split(rng.permutation(len(contexts)), [int(len(contexts) * train_share)])
    if len(train) == 0:
        raise InputError(f"{settings.world} leaves no training games. Raise repetitions.")
    splits = [(concepts[part], contexts[part]) for part in (train, validation)] + [test]
    shape = settings.values, settings.game_size, settings.shared_context
    return Splits(*(draw_games(concepts, contexts, *shape, rng) for concepts, contexts in splits))


def draw_games(
    concepts: Array,
    contexts: Array,
    values: int,
    size: int,
    shared_context: bool,
    rng: np.random.Generator,
) -> Games:
    """`size` targets and distractors for each agent, in each concept and context.

    Objects are drawn as offsets from the concept, with its fixed attributes first, so all games
    of one level and context share one pool.
    """
    count, attributes = concepts.shape
    levels = concept_levels(concepts)
    # The fixed attributes come in random order: a shared context is the first few of them.
    places = (rng.random(concepts.shape) + (concepts == FREE)).argsort(1).argsort(1)
    offsets = _all_tuples(attributes, values)
    objects = np.empty((2, count, 2 * size, attributes), np.uint8)
    for level in range(1, attributes + 1):
        agrees = offsets[:, :level] == 0
        for context in range(level):
            if shared_context:
                fits = (agrees == (np.arange(level) < context)).all(1)
            else:
                fits = agrees.sum(1) == context
            games = np.flatnonzero((levels == level) & (contexts == context))
            pools = offsets[agrees.all(1)], offsets[fits]
            for agent in objects:
                drawn = np.hstack([_draw(pool, len(games), size, rng) for pool in pools])
                agent[games] = np.take_along_axis(drawn, places[games, None], axis=2)
    objects += np.maximum(concepts, 0).astype(np.uint8)[:, None]
    objects %= values
    return Games(concepts, contexts, objects[0], objects[1])


def _pose(
    concepts: Array, repetitions: int, every_context: bool, rng: np.random.Generator
) -> tuple[Array, Array]:
    """A concept and a context for each game. A concept's games are neighbours."""
    concepts = concepts.repeat(repetitions, axis=0)
    levels = concept_levels(concepts)
    if every_context:
        which, contexts = np.nonzero(np.arange(concepts.shape[1]) < levels[:, None])
        return concepts[which], contexts
    return concepts, rng.integers(levels)


def _draw(pool: Array, games: int, size: int, rng: np.random.Generator) -> Array:
    """(games, size, n), without replacement unless the pool is too small for that."""
    if len(pool) < size:
        return pool.take(rng.integers(len(pool), size=(games, size)), axis=0)
    # Floyd's algorithm, for all games at once, and then a shuffle.
    picks = np.empty((size, games), np.int32)
    for done, last in enumerate(range(len(pool) - size, len(pool))):
        pick = rng.integers(last + 1, size=games, dtype=np.int32)
        picks[done] = np.where((picks[:done] == pick).any(0), last, pick)
    return pool.take(rng.permuted(picks.T, axis=1), axis=0)


def _all_tuples(length: int, values: int) -> Array:
    return np.indices((values,) * length, np.uint8).reshape(length, -1).T.copy()

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from refgame.errors import InputError
from refgame.training.settings import count_games, make_settings
from refgame.training.worlds import FREE, all_concepts, build_splits, concept_levels, draw_games


def concepts_of(games):
    return set(map(tuple, games.concepts.tolist()))


@pytest.mark.parametrize(
    ("preset", "condition", "world", "published"),
    [
        ("pragmatics", "aware", (3, 4), [742, 248, 250]),
        ("pragmatics", "aware", (3, 8), [4364, 1456, 1460]),
        ("pragmatics", "aware", (4, 8), [39359, 13121, 13120]),
        ("zero-shot", "to-specific", (3, 4), [810, 270, 64]),
        ("zero-shot", "to-specific", (4, 4), [7320, 2440, 256]),
        ("zero-shot", "to-generic", (4, 4), [14880, 4960, 16]),
    ],
)
def test_the_splits_have_the_published_sizes(preset, condition, world, published):
    splits = build_splits(make_settings(preset, world, condition))
    assert [len(games) for games in splits] == published
    assert not concepts_of(splits.test) & (concepts_of(splits[0]) | concepts_of(splits[1]))


def test_the_context_preset_has_ten_games_for_every_concept_in_every_context():
    settings = make_settings("context", (3, 4))
    splits = build_splits(settings)
    counts = Counter(
        (tuple(concept), context)
        for games in splits
        for concept, context in zip(games.concepts.tolist(), games.contexts, strict=True)
    )
    assert set(counts.values()) == {10}
    assert counts.total() == count_games(settings) == 3000
    assert len(concepts_of(splits.test)) == 25


@pytest.mark.parametrize(("condition", "level"), [("to-specific", 3), ("to-generic", 1)])
def test_zero_shot_holds_out_one_whole_level(condition, level):
    splits = build_splits(make_settings("zero-shot", (3, 4), condition))
    assert set(splits.test.levels) == {level}
    assert set(splits.train.levels) == {1, 2, 3} - {level}


def test_the_games_follow_the_data_seed():
    def games(seed, **changes):
        return build_splits(make_settings("context", (2, 3), None, seed, changes)).test.speaker

    assert np.array_equal(games(1), games(2, data_seed=1))
    assert not np.array_equal(games(1), games(2))


def test_a_world_without_training_games_is_refused():
    with pytest.raises(InputError, match="Raise repetitions"):
        build_splits(make_settings("context", (1, 2), changes={"repetitions": 1}))


@given(st.integers(1, 4), st.integers(2, 4), st.integers(1, 10), st.booleans(), st.integers(0, 99))
def test_every_object_comes_from_its_pool_without_needless_repeats(n, k, size, shared, seed):
    rng = np.random.default_rng(seed)
    concepts = rng.choice(all_concepts(n, k), 5)
    games = draw_games(concepts, rng.integers(concept_levels(concepts)), k, size, shared, rng)
    objects = list(itertools.product(range(k), repeat=n))
    for game in (games[index] for index in range(5)):
        fixed = {place for place, value in enumerate(game.concepts) if value != FREE}
        agrees = {
            o: {place for place in fixed if o[place] == game.concepts[place]} for o in objects
        }
        targets = {o for o in objects if agrees[o] == fixed}
        distractors = {o for o in objects if len(agrees[o]) == game.contexts}
        if shared:
            distractors = {o for o in distractors if agrees[o] == agrees[tuple(game.speaker[-1])]}
        for seen in (game.speaker.tolist(), game.listener.tolist()):
            for drawn, pool in [(seen[:size], targets), (seen[size:], distractors)]:
                assert set(map(tuple, drawn)) <= pool
                assert len(pool) < size or len(set(map(tuple, drawn))) == size


@pytest.mark.parametrize("shared", [False, True])
def test_draws_are_uniform_in_every_slot_and_independent_between_agents(shared):
    concepts = np.tile(np.array([2, FREE, 0], np.int8), (6000, 1))
    games = draw_games(concepts, np.ones(6000, int), 3, 3, shared, np.random.default_rng(0))
    for slot, pool in [(0, 3), (2, 3), (3, 12), (5, 12)]:
        counts = np.unique(games.speaker[:, slot], axis=0, return_counts=True)[1]
        assert len(counts) == pool
        assert chisquare(counts).pvalue > 0.001
    alike = (games.speaker[:, 0] == games.listener[:, 0]).all(1).mean()
    assert alike == pytest.approx(1 / 3, abs=0.03)

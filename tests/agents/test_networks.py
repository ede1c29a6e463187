import numpy as np
import pytest

from refgame.agents.networks import (
    Architecture,
    cut_rows,
    greedy_rows,
    init_weights,
    message_lengths,
)


@pytest.mark.parametrize(
    ("attributes", "vocabulary", "published"),
    [(3, 16, 218_832), (3, 5, 216_005), (4, 16, 229_584), (4, 5, 226_757)],
)
def test_the_parameter_counts_are_the_published_ones(attributes, vocabulary, published):
    architecture = Architecture(attributes, 4, vocabulary, 3, aware=True)
    weights = init_weights(architecture, np.random.default_rng(0))
    assert sum(array.size for array in weights.values()) == published
    assert {name: array.shape for name, array in weights.items()} == architecture.shapes()


@pytest.mark.parametrize("aware", [True, False])
def test_only_an_aware_speaker_heeds_the_distractors(aware):
    rng = np.random.default_rng(0)
    weights = init_weights(Architecture(3, 4, 16, 3, aware), rng)
    targets, *contexts = rng.integers(4, size=(3, 50, 10, 3))
    one, other = (greedy_rows(weights, targets, distractors, 3) for distractors in contexts)
    assert (one != other).any() == aware


def test_a_message_ends_at_its_first_zero():
    rows = np.array([[0, 3, 1, 0], [2, 0, 4, 0], [1, 2, 3, 0]])
    assert message_lengths(rows).tolist() == [0, 1, 3]
    assert cut_rows(rows).tolist() == [[0, 0, 0, 0], [2, 0, 0, 0], [1, 2, 3, 0]]

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from scipy.spatial.distance import directed_hausdorff
from scipy.stats import spearmanr

from refgame.training import metrics


def scores(concepts, messages):
    return metrics.entropy_scores(np.array(concepts), np.array(messages))


def test_entropy_scores_of_small_languages():
    assert scores([0, 1, 2, 3], [7, 5, 6, 4]) == (1, 1, 1)
    assert scores([0, 0, 1, 1], [0, 1, 0, 1]) == (0, 0, 0)
    # Ambiguous: H(C) = 2, H(M) = 1, I = 1. Then the same with synonyms instead.
    assert scores([0, 1, 2, 3], [0, 0, 1, 1]) == pytest.approx((2 / 3, 0.5, 1))
    assert scores([0, 0, 1, 1], [0, 1, 2, 3]) == pytest.approx((2 / 3, 1, 0.5))
    # H(C) = 1, H(M) = 2 − ¾ log 3, H(C, M) = 1.5.
    of_messages = 2 - 0.75 * math.log2(3)
    shared = of_messages - 0.5
    expected = 2 * shared / (1 + of_messages), shared, shared / of_messages
    assert scores([0, 0, 1, 1], [0, 0, 0, 1]) == pytest.approx(expected)


def test_a_score_with_nothing_to_divide_by_is_none():
    assert scores([0, 1], [5, 5]) == (0, 0, None)
    assert scores([0], [5]) == (None, None, None)


def test_informativeness_of_a_small_lexicon():
    # Message 1: distances 0, 2, 2, so 100 / 2. Message 2: 100 / 4. Messages 3 and 4: no spread.
    targets = np.array([[0, 0], [0, 0], [0, 1], [0, 0], [1, 1], [2, 2], [2, 2], [1, 2]])[:, None]
    assert metrics.informativeness(targets, np.array([1, 1, 1, 2, 2, 3, 3, 4])) == 37.5
    assert metrics.informativeness(targets, np.arange(8)) is None


@given(st.integers(0, 9999))
def test_informativeness_matches_a_walk_over_all_pairs(seed):
    rng = np.random.default_rng(seed)
    targets, messages = rng.integers(2, size=(15, 2, 2)), rng.integers(3, size=15)
    found = []
    for message in set(messages):
        pairs = itertools.combinations(np.eye(2)[targets[messages == message]], 2)
        if distances := [distance for a, b in pairs if (distance := abs(a - b).sum())]:
            found.append(100 / np.mean(distances))
    assert metrics.informativeness(targets, messages) == pytest.approx(np.mean(found))


def test_a_symbol_per_value_has_topsim_one_and_a_single_message_has_none():
    objects = np.array(list(itertools.product(range(3), repeat=2)))
    messages = [bytes([1 + first, 4 + second]) for first, second in objects]
    assert metrics.topographic_similarity(objects[:, None], messages) == pytest.approx(1)
    assert metrics.topographic_similarity(objects[:, None], [b"\1"] * 9) is None


@given(st.integers(0, 9999), st.booleans())
def test_topsim_matches_scipy(seed, directed):
    rng = np.random.default_rng(seed)
    targets = rng.integers(3, size=(9, 2, 3))
    messages = [bytes(rng.integers(3, size=rng.integers(5)).tolist()) for _ in targets]
    encoded, meanings, forms = np.eye(3)[targets].reshape(9, 2, -1), [], []
    for i, j in itertools.combinations(range(9), 2):
        there, back = (directed_hausdorff(encoded[a], encoded[b])[0] for a, b in [(i, j), (j, i)])
        meanings.append(there if directed else max(there, back))
        forms.append(Levenshtein.distance(messages[i], messages[j]))
    found = metrics.topographic_similarity(targets, messages, directed=directed)
    assert found == pytest.approx(spearmanr(meanings, forms).statistic)


def test_reuse_counts_distinct_messages():
    earlier, later = np.array([[1, 0], [2, 0]]), np.array([[1, 0], [1, 0], [3, 0], [4, 0]])
    assert metrics.message_reuse(earlier, later) == pytest.approx(1 / 3)


def test_the_zipf_curve_cuts_messages_and_does_not_favour_short_ones_in_a_tie():
    rows = np.array([[3, 3, 0, 0], [2, 0, 1, 0], [2, 0, 3, 0], [0, 1, 1, 0]])
    assert metrics.zipf_curve(rows) == {"frequency": [0.5, 0.25, 0.25], "length": [1, 2, 0]}


def test_zipf_frequencies_are_shares_of_all_messages():
    rows = np.column_stack([np.arange(1, 51), np.zeros(50, int)])
    assert metrics.zipf_curve(rows)["frequency"] == [1 / 50] * 30

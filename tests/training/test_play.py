import numpy as np
import pytest

from refgame.training.play import Played

# Three games that end at positions 0, 1 and 1.
ERRORS = np.array([[0.0, 0.4], [0.5, 0.2], [0.9, 0.6]])
PLAYED = Played(np.array([[0, 0], [1, 0], [2, 0]]), ERRORS, ERRORS, 10 * ERRORS)


def test_each_game_is_scored_where_its_own_message_ends():
    assert PLAYED.accuracy == pytest.approx((1 + 0.8 + 0.4) / 3)


def test_the_published_figures_give_each_game_its_batchs_mean():
    accuracy, loss = PLAYED.batch_mixed(2, length_cost=1)
    assert accuracy == pytest.approx((0.75 + 0.7 + 0.4) / 3)
    assert loss == pytest.approx((((2.5 + 1) + (3 + 2)) / 2 + (6 + 2)) / 2)


def test_validation_drops_a_short_batch_unless_it_is_the_only_one():
    assert PLAYED.batch_mixed(2, drop_short=True)[0] == pytest.approx((0.75 + 0.7) / 2)
    assert PLAYED.batch_mixed(8, drop_short=True) == PLAYED.batch_mixed(3)

import math

import numpy as np
import pytest

from refgame.agents.gru import gru_cell, init_affine, init_gru, sigmoid


def test_one_unit_follows_the_gru_equations():
    weights = {
        "g.input.weight": np.array([[0.1, 0.2, 0.3]]),
        "g.input.bias": np.array([0.4, 0.5, 0.6]),
        "g.state.weight": np.array([[-0.7, 0.8, 0.9]]),
        "g.state.bias": np.array([1.0, -1.1, 1.2]),
    }
    x, h = 2.0, -0.5
    reset = 1 / (1 + math.exp(-(0.1 * x + 0.4 - 0.7 * h + 1.0)))
    update = 1 / (1 + math.exp(-(0.2 * x + 0.5 + 0.8 * h - 1.1)))
    candidate = math.tanh(0.3 * x + 0.6 + reset * (0.9 * h + 1.2))
    state = gru_cell(weights, "g", np.array([x]), np.array([h]))
    assert state == pytest.approx([(1 - update) * candidate + update * h])


def test_sigmoid_does_not_overflow():
    with np.errstate(all="raise"):
        assert sigmoid(np.array([-1e4, 0, 1e4], np.float32)).tolist() == [0, 0.5, 1]


def test_affine_maps_are_bounded_by_their_inputs_and_grus_by_their_state():
    rng = np.random.default_rng(0)
    for array in init_affine(rng, "a", 25, 400).values():
        assert 0.19 < abs(array).max() <= 0.2
    for array in init_gru(rng, "g", 4, 100).values():
        assert 0.09 < abs(array).max() <= 0.1

import itertools

import numpy as np
import pytest

from refgame.agents.networks import Architecture, embed_objects, init_weights, listener_states
from refgame.agents.rsa import RsaSpeaker


@pytest.mark.parametrize("read_past_end", [False, True])
@pytest.mark.parametrize("cost", [0, 0.05, 100])
def test_the_choice_is_the_best_found_by_trying_each_candidate(cost, read_past_end):
    rng = np.random.default_rng(0)
    weights = init_weights(Architecture(2, 3, 4, 2, True, hidden=16, embedding=4), rng)
    weights = {name: 3 * array for name, array in weights.items()}
    candidates = [[*symbols, 0] for symbols in itertools.product(range(4), repeat=2)]
    targets, distractors = rng.integers(3, size=(2, 20, 3, 2))

    def utility(row, game):
        heard = row if read_past_end else row[: row.index(0) + 1]
        state = listener_states(weights, np.array([heard]))[0, -1]
        wanted, unwanted = (embed_objects(weights, o[game]) @ state for o in (targets, distractors))
        return wanted.mean() - unwanted.mean() - cost * row.index(0)

    speaker = RsaSpeaker(weights, np.array(candidates), cost, read_past_end=read_past_end)
    for game, row in enumerate(speaker.rows(targets, distractors).tolist()):
        best = max(utility(candidate, game) for candidate in candidates)
        assert utility(row, game) == pytest.approx(best, abs=1e-5)

import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from refgame import resources
from refgame.agents.checkpoints import read_checkpoint
from refgame.agents.emergent import EmergentAgent
from refgame.errors import InputError
from refgame.training.worlds import all_concepts, concept_levels, draw_games

AWARE = resources.AGENTS / "emergent-aware"


@pytest.fixture(scope="module")
def agent():
    return EmergentAgent(read_checkpoint(AWARE))


@pytest.mark.parametrize("rsa", [False, True])
@pytest.mark.parametrize("condition", ["aware", "unaware"])
def test_a_bundled_agent_understands_itself_in_new_games(condition, rsa):
    agent = EmergentAgent(read_checkpoint(resources.AGENTS / f"emergent-{condition}"), rsa)
    assert (agent.attributes, agent.values, agent.aware) == (4, 4, condition == "aware")
    rng = np.random.default_rng(1)
    concepts = rng.choice(all_concepts(4, 4), 200)
    contexts = rng.integers(concept_levels(concepts))
    games = draw_games(concepts, contexts, 4, 10, agent.shared_context, rng)
    right = []
    for speaker, listener in zip(games.speaker.tolist(), games.listener.tolist(), strict=True):
        symbols = agent.speak(speaker[:10], speaker[10:])
        assert len(symbols) <= 4
        right.append((agent.scores(symbols, listener) > 0) == (np.arange(20) < 10))
    # RSA maximises a difference of mean logits, which can give up some objects for others.
    assert np.mean(right) > (0.8 if rsa else 0.97)


@given(data=st.data())
def test_any_message_gets_a_score_for_any_objects(agent, data):
    symbols = data.draw(st.lists(st.integers(1, agent.vocabulary - 1), max_size=agent.max_length))
    objects = data.draw(st.lists(st.tuples(*[st.integers(0, 3)] * 4), max_size=8))
    scores = agent.scores(symbols, objects)
    assert scores.shape == (len(objects),)
    assert scores == pytest.approx([agent.scores(symbols, [one])[0] for one in objects], abs=1e-4)


@pytest.mark.parametrize("symbols", [[0], [-1], [99], [1] * 5])
def test_a_message_outside_the_language_is_refused(agent, symbols):
    with pytest.raises(ValueError, match="A message has at most 4 symbols"):
        agent.scores(symbols, [[0, 0, 0, 0]])


@pytest.mark.parametrize("objects", [[[0, 0, 0]] * 10, [[0, 0, 0, 4]] * 10, [[0, 0, 0, 0]] * 3])
def test_objects_from_another_world_or_game_are_refused(agent, objects):
    with pytest.raises(ValueError, match=r"An object is 4 values|needs 10 targets"):
        agent.speak(objects, objects)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: {"kind": "words"}, "kind “words”"),
        (lambda c: {"settings": {}}, "settings are incomplete"),
        (lambda c: {"settings": c.settings | {"values": 8}}, "does not fit its settings"),
        (lambda c: {"arrays": c.arrays | {"lexicon": c.arrays["lexicon"] + 50}}, "lexicon"),
    ],
)
def test_a_mismatched_checkpoint_is_refused(change, message):
    checkpoint = read_checkpoint(AWARE)
    with pytest.raises(InputError, match=message):
        EmergentAgent(dataclasses.replace(checkpoint, **change(checkpoint)))


def test_playing_needs_no_jax():
    code = "import sys, refgame.agents.emergent; print('jax' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"

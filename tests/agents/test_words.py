import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from refgame.agents.checkpoints import read_checkpoint
from refgame.agents.words import WordAgent
from refgame.concepts.coding import Coder
from refgame.concepts.lexicon import bundled_lexicon
from refgame.concepts.manifest import LEVELS, Manifest, Stimulus, read_manifest
from refgame.errors import InputError
from refgame.resources import AGENTS, DEMO_MANIFEST
from refgame.training.teaching.assessment import self_play

DEMO = read_manifest(DEMO_MANIFEST)
KINDS = {stimulus.subordinate: stimulus for stimulus in DEMO.stimuli}
stimuli = st.sampled_from(DEMO.stimuli)


@pytest.fixture(scope="module")
def shipped():
    return read_checkpoint(AGENTS / "words")


def pictures(kinds):
    return [KINDS[kind] for kind in kinds.split("+") if kind]


@pytest.mark.parametrize("speaker", ["aware", "unaware", "rsa"])
def test_the_shipped_agent_meets_its_targets_on_a_study_s_displays(shipped, speaker):
    played = self_play(WordAgent(shipped, speaker), DEMO, Coder(DEMO, bundled_lexicon("en")), 60)
    assert played.expected_level >= 0.95
    assert played.success >= 0.98


@pytest.mark.parametrize(
    ("speaker", "targets", "distractors", "said"),
    [
        ("aware", "parrot+parrot", "owl+owl", {"parrot"}),
        ("aware", "parrot+parrot", "taxi+canoe", {"bird"}),
        ("unaware", "parrot+parrot", "taxi+canoe", {"parrot"}),
        ("aware", "parrot", "", {"bird"}),
        ("aware", "parrot+owl", "duck+eagle", {"parrot and owl", "owl and parrot"}),
        ("aware", "parrot+taxi", "rose+tulip", {"bird and car", "car and bird"}),
        ("rsa", "owl+owl", "eagle+eagle", {"owl"}),
        ("rsa", "graduation cap", "taxi+canoe", {"hat"}),
        ("rsa", "graduation cap", "top hat+canoe", {"graduation cap"}),
    ],
)
def test_what_each_speaker_says(shipped, speaker, targets, distractors, said):
    agent = WordAgent(shipped, speaker)
    assert agent.speak(pictures(targets), pictures(distractors), random.Random(0)) in said


@pytest.mark.parametrize(
    ("utterance", "targets", "distractors"),
    [
        ("Click on the two PARROTS!", "parrot+parrot", "owl+owl"),
        ("flamigos", "flamingo+flamingo", "duck+duck"),
        ("small brids", "parrot+owl", "ant+bee"),
        ("cabs", "taxi+taxi", "SUV+SUV"),
        ("baseball caps", "baseball cap+baseball cap", "baseball+baseball"),
        ("dog and owl", "poodle+owl", "shark+ant"),
        ("things you wear", "sneaker+top hat", "rose+pine tree"),
        ("ok so I think these are both some sort of vehicle " * 4, "taxi+canoe", "owl+ant"),
    ],
)
def test_the_listener_copes_with_how_people_type(shipped, utterance, targets, distractors):
    shown = pictures(f"{distractors}+{targets}")
    chosen = WordAgent(shipped).choose(utterance, shown, 2, random.Random(0))
    assert set(chosen) == set(pictures(targets))


@given(st.text(max_size=200), st.lists(stimuli, min_size=1, max_size=8))
def test_any_text_gets_a_score_for_each_picture_whatever_their_order(shipped, text, shown):
    agent = WordAgent(shipped)
    scores = agent.scores(text, shown)
    assert len(scores) == len(shown)
    assert np.isfinite(scores).all()
    assert agent.scores(text, shown[::-1]) == scores[::-1]


@given(
    st.sampled_from(["aware", "unaware", "rsa"]),
    st.lists(stimuli, min_size=1, max_size=2),
    st.lists(stimuli, max_size=8),
)
def test_even_an_untrained_speaker_says_something(shipped, speaker, targets, distractors):
    silent = {name: np.zeros_like(array) for name, array in shipped.arrays.items()}
    for checkpoint in (shipped, replace(shipped, arrays=silent)):
        assert WordAgent(checkpoint, speaker).speak(targets, distractors, random.Random(0)).strip()


@given(st.sampled_from(["aware", "unaware", "rsa"]), st.data())
def test_the_speaker_says_true_names_even_if_a_distractor_is_of_a_target_s_kind(
    shipped, speaker, data
):
    targets = data.draw(st.lists(stimuli, min_size=1, max_size=2))
    distractors = data.draw(st.lists(stimuli | st.sampled_from(targets), max_size=6))
    said = WordAgent(shipped, speaker).speak(targets, distractors, random.Random(0))
    true = {target.term(level) for target in targets for level in LEVELS}
    assert set(said.split(" and ")) <= true


def test_ties_do_not_favour_the_picture_listed_first(shipped):
    parrots = [stimulus for stimulus in DEMO.stimuli if stimulus.subordinate == "parrot"]
    agent, rng = WordAgent(shipped), random.Random(0)
    assert {agent.choose("parrot", parrots, 1, rng)[0] for _ in range(30)} == set(parrots)


def test_misfits_name_what_was_not_taught(shipped):
    agent = WordAgent(shipped)
    assert agent.misfits(DEMO, "en-GB") == []
    assert agent.misfits(Manifest((Stimulus("mine.jpg", "Owl", "Bird", "Animal"),))) == []
    [problem] = agent.misfits(Manifest((Stimulus("mine.jpg", "owl", "bird", "toy"),)))
    assert "was not taught toy › bird › owl" in problem
    assert "not “de”" in agent.misfits(DEMO, "de")[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "emergent"}, "kind “emergent”"),
        ({"settings": {}}, "settings are incomplete"),
        ({"arrays": {}}, "does not fit its settings"),
    ],
)
def test_an_unfit_checkpoint_is_refused(shipped, change, message):
    with pytest.raises(InputError, match=message):
        WordAgent(replace(shipped, **change))


def test_playing_never_imports_jax():
    code = "import sys, refgame.agents.words; sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)

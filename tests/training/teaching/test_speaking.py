import random

from hypothesis import given
from hypothesis import strategies as st

from refgame.agents.word_networks import Task
from refgame.concepts.manifest import read_manifest
from refgame.concepts.vocabulary import lineage
from refgame.resources import DEMO_MANIFEST
from refgame.training.teaching.assessment import draw_displays
from refgame.training.teaching.speaking import Displays, model_answer

DEMO = read_manifest(DEMO_MANIFEST)


def test_the_aware_answer_on_a_study_s_displays_is_the_expected_term():
    for display in draw_displays(DEMO, 50, random.Random(0)):
        targets, distractors = (
            [lineage(DEMO.by_image[image]) for image in images]
            for images in (display.targets, display.distractors)
        )
        assert model_answer(Task.AWARE, targets, distractors) == display.term


@given(st.integers(0, 10_000), st.sampled_from(Task))
def test_an_answer_is_true_of_every_target_and_an_aware_one_of_no_other_kind(seed, task):
    kinds = sorted({*map(lineage, DEMO.stimuli)})
    targets, distractors = Displays(kinds, random.Random(seed)).draw()
    term = model_answer(task, targets, distractors)
    assert not term or all(term in kind for kind in targets)
    if task == Task.AWARE:
        assert all(term not in kind for kind in distractors if kind not in targets)

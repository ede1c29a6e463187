import pytest

from refgame.concepts.lexicon import bundled_lexicon
from refgame.concepts.manifest import Manifest, Stimulus
from refgame.concepts.tables import Row
from refgame.concepts.trials import Trial
from refgame.concepts.vocabulary import Vocabulary
from refgame.errors import InputError
from refgame.training.teaching.course import MOST_KINDS, Course, bare_names, from_people, teach

TAXI = Stimulus("a.png", "taxi", "car", "vehicle")


def trial(utterance, **cells):
    return Trial(Row(2, cells), utterance, (TAXI,), ())


def test_only_people_s_words_are_learnt_from():
    person = trial("cab", director_kind="human")
    others = [trial("taxi", director_kind="bot"), trial("taxi", director_kind="Agent"), trial(" ")]
    assert from_people([person, *others]) == [person]


def test_the_speaker_may_repeat_true_names_and_nothing_else_that_was_typed():
    said = ["The CABS!", "cars", "taxi, call me on 555", "truck", "yellow taxi", "hello"]
    course = Course(Manifest((TAXI,)), bundled_lexicon("en"), trials=[*map(trial, said)])
    repeated = bare_names(course, Vocabulary(course.manifest, course.entries))
    assert [one.utterance for one in repeated] == ["cab", "car"]


@pytest.mark.parametrize(
    ("kinds", "message"),
    [(["x" * 41], "over 40 characters"), ([f"k{at}" for at in range(MOST_KINDS + 1)], "at most")],
)
def test_a_set_past_the_limits_is_refused_before_any_training(tmp_path, kinds, message):
    manifest = Manifest(tuple(Stimulus(kind, kind, "car", "vehicle") for kind in kinds))
    with pytest.raises(InputError, match=f"mine.csv: .*{message}"):
        teach(Course(manifest, ()), tmp_path / "agent", "mine.csv")
    assert not (tmp_path / "agent").exists()

import pytest

from refgame.errors import InputError
from refgame.training.settings import make_settings, parse_changes, parse_world


@pytest.mark.parametrize(
    ("preset", "expected"),
    [("context", (32, 28, 3, 0, 0)), ("pragmatics", (16, 9, 20, 0.001, 10))],
)
def test_the_presets_are_the_published_ones(preset, expected):
    s = make_settings(preset, (3, 8))
    assert (s.batch_size, s.vocabulary, s.max_length, s.length_cost, s.patience) == expected


def test_the_temperature_reaches_its_floor_in_epoch_139():
    settings = make_settings("context", (3, 4))
    assert settings.temperature_in(1) == 2
    assert settings.temperature_in(138) > 0.5 == settings.temperature_in(139)


@pytest.mark.parametrize("text", ["3,4", "3, 4", "3x4", "D(3,4)", "d(3; 4)", " 3 4 "])
def test_a_world_is_read_as_people_type_it(text):
    assert parse_world(text) == (3, 4)


@pytest.mark.parametrize("text", ["", "3", "3,4,5", "3.4", "-3,4", "three,four"])
def test_anything_else_is_not_a_world(text):
    with pytest.raises(InputError, match="such as 3,4"):
        parse_world(text)


def test_names_are_read_in_any_spelling():
    changes = parse_changes(["Batch-Size = 8", "rsa=TRUE"])
    s = make_settings("Zero_Shot", (3, 4), "to generic", 0, changes)
    assert (s.preset, s.held_out, s.batch_size, s.rsa) == ("zero-shot", "generic", 8, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("contexts", (3, 4)), "Choose from: context, pragmatics, zero-shot"),
        (("zero-shot", (3, 4), "aware"), "Choose from: to-specific, to-generic"),
        (("context", (0, 4)), "world 0,4 is not possible"),
        (("context", (3, 1)), "world 3,1 is not possible"),
        (("zero-shot", (1, 4)), "nothing to train on"),
        (("context", (12, 64)), "GB of memory"),
        (("context", (3, 4), None, -1), "seed cannot be “-1”"),
        (("context", (3, 4), None, 0, {"epochs": 0}), "epochs cannot be “0”"),
        (("context", (3, 4), None, 0, {"length_cost": "nan"}), "length_cost cannot be"),
        (("context", (3, 4), None, 0, {"length_cost": "0,1"}), "decimal point"),
        (("context", (3, 4), None, 0, {"lr": 1}), "“lr” is not a setting.*learning_rate"),
        (("context", (3, 4), None, 0, {"batch_size": 65536, "hidden": 4096}), "GB of memory"),
    ],
)
def test_an_impossible_run_is_refused_with_the_fix(arguments, message):
    with pytest.raises(InputError, match=message):
        make_settings(*arguments)

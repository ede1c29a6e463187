import pytest

from refgame.training.results import Cell
from refgame.training.settings import make_settings

TEST, TRAIN = "published_test_accuracy", "published_train_accuracy"


def cell(measure, scores, planned=2, **changes):
    settings = make_settings("context", (3, 4), "aware", 0, changes)
    return Cell(settings, planned, [{measure: score} for score in scores])


def test_a_cell_has_its_mean_its_population_sd_and_the_published_pair():
    assert cell(TEST, [0.7, 0.9]).ours(TEST) == pytest.approx((0.8, 0.1))
    assert cell(TEST, []).printed(TEST) == ("0.784", "0.035")


@pytest.mark.parametrize(
    ("measure", "mean", "agrees"),
    [(TEST, 0.715, True), (TEST, 0.713, False), (TRAIN, 0.974, True), (TRAIN, 0.972, False)],
)
def test_agreement_is_within_two_sds_or_two_hundredths(measure, mean, agrees):
    assert cell(measure, [mean, mean]).agrees(measure) is agrees


def test_unfinished_or_changed_cells_are_not_judged():
    assert cell(TEST, [0.784], planned=5).agrees(TEST) is None
    assert cell(TEST, [0.784, 0.784], epochs=3).agrees(TEST) is None

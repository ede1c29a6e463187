"""Which trials reach each model, and which model they get."""

import statistics

import numpy as np
import pytest

from refgame.errors import InputError
from refgame_analysis import Priors, level_analysis, time_analysis
from tests.support.exports import LEVELS, games


def clean(pairs=4):
    """Eighteen main trials a pair, none of which any step would drop."""
    rows = [row for row in games(pairs) if not row["practice"]]
    for at, row in enumerate(rows):
        times = dict.fromkeys(["director_rt_ms", "matcher_rt_ms"], 4000 + 10 * at)
        row |= times | {"correct": True, "level": LEVELS[row["condition"]]}
    return rows


def losses(analysis):
    return [(step.name, step.dropped) for step in analysis.selection.steps if step.dropped]


def test_exclusions_are_applied_and_counted_in_order(table):
    rows = clean(6)
    for row in rows[72:90]:
        row["pair_excluded"] = True
    for row in rows[90:]:
        row["pair_completed"] = False
    changes = [
        {"practice": True, "correct": False},
        {"finished": False, "correct": "", "matcher_rt_ms": ""},
        {"director_interrupted": True, "director_rt_ms": 10**7},
        {"director_rt_ms": ""},
        {"correct": False, "level": "other", "director_rt_ms": 10**7},
        {"level": "other"},
        {"conjunction": True},
        {"director_rt_ms": 9000},
        {"matcher_interrupted": True},
    ]
    for row, change in zip(rows, changes, strict=False):
        row |= change
    analysis = time_analysis(table(rows))
    assert losses(analysis) == [
        ("Pairs that the experimenter excluded", 18),
        ("Abandoned or still running games", 18),
        ("Practice trials", 1),
        ("Unfinished trials", 1),
        ("Interrupted times", 1),
        ("Time not recorded", 1),
        ("The matcher chose wrongly", 1),
        ("Not the expected level", 2),
        ("Slower than the mean + 2.5 SD", 1),
    ]
    left = [row["director_rt_ms"] for row in rows[7:72]]
    cutoff = statistics.mean(left) + 2.5 * statistics.stdev(left)
    assert analysis.selection.cutoff_ms == pytest.approx(cutoff)
    assert list(analysis.model.observed) == left[1:]

    def count(trim=True, **plan):
        return len(time_analysis(table(rows).with_plan(**plan), trim=trim).model.observed)

    assert count(trim=False) == 65
    assert count(exclusions="none") == 68
    assert count(exclusions="none", keep_abandoned_games=True) == 86


def test_the_slowest_matcher_time_can_go_before_the_cutoff_is_set(table):
    rows = clean()
    rows[0]["matcher_rt_ms"], rows[1]["matcher_rt_ms"] = 10**6, 9000
    trials = table(rows)
    assert time_analysis(trials, "matcher").model.observed.max() == 9000
    trials = trials.with_plan(drop_slowest_matcher_time=True)
    assert time_analysis(trials, "matcher").model.observed.max() < 9000
    assert len(time_analysis(trials, "director").model.observed) == 72


def test_machines_are_never_pooled_with_people(table):
    mixed = games(3, 2, kinds=("agent", "human"), partner="aware")
    others = games(3, 3, kinds=("bot", "bot")) + games(3, 4, kinds=("human", "bot"))
    trials = table(clean() + mixed + others)
    people = time_analysis(trials)
    assert (len(people.model.observed), people.selection.simulated) == (72, False)
    with_agent = time_analysis(trials, "matcher", partner="aware").selection
    assert set(with_agent.frame["partner"]) == {"aware"}
    with pytest.raises(InputError, match="a machine was the director"):
        level_analysis(trials, partner="aware")
    with pytest.raises(InputError, match=r"no games of two people.*aware, bot"):
        time_analysis(table(mixed + others))


def test_bots_alone_are_a_simulation(table):
    rows = games(3, kinds=("bot", "bot")) + games(3, kinds=("bot", "agent"), partner="aware")
    selection = time_analysis(table(rows)).selection
    assert (selection.simulated, selection.frame["pair"].nunique()) == (True, 3)


def test_a_partner_column_of_participant_ids_is_not_taken_for_machines(table):
    rows = [row | {"partner": f"id{row['pair']}"} for row in clean()]
    assert len(time_analysis(table(rows)).model.observed) == 72


def test_practice_is_never_taken_for_a_condition(table):
    rows = [row | {"condition": "Practice"} if row["trial"] == 2 else row for row in clean()]
    analysis = time_analysis(table(rows))
    assert analysis.model.conditions == ["fine", "basic", "coarse"]
    assert losses(analysis) == [("Practice trials", 4)]


def test_priors_follow_the_role_and_the_plan(table):
    trials = table(clean())
    assert time_analysis(trials).model.priors == Priors(8.65, 0.5, 0.5, 0.1, 0.5, 2)
    assert time_analysis(trials, "matcher").model.priors == Priors(8.15, 0.38, 0.5, 0.1, 0.5, 2)
    assert level_analysis(trials).model.priors == Priors(0, 2.5, 2, 1)
    assert level_analysis(trials, "ordinal").model.priors == Priors(0, 5, 5, 1)
    changed = trials.with_plan(onset_intercept_mean=7, time_slope_sd=0.2, correlation_lkj=1)
    onset = time_analysis(changed, onset=True).model
    assert (onset.outcome, onset.priors) == ("director_onset_ms", Priors(7, 0.75, 0.2, 0.1, 0.5, 1))


def test_length_counts_the_utterances_characters(table):
    rows = [row | {"utterance": " the do\u0308g "} for row in clean()]
    model = time_analysis(table(rows), length=True).model
    assert set(model.covariates["length"]) == {7}
    assert model.formula.startswith("director_rt_ms ~ condition + length + (1 + condition | pair)")


def test_two_conditions_of_other_names_with_items_nested_in_them(table):
    names = {"fine": "Narrow", "basic": "Broad"}
    rows = [
        row | {"condition": names[row["condition"]], "item": row["item"] + row["condition"]}
        for row in clean()
        if row["condition"] in names
    ]
    rows[0]["level"] = "basic"
    plain = time_analysis(table(rows))
    assert list(plain.model.contrasts) == ["narrow_minus_broad"]
    assert plain.model.formula.endswith("(1 + condition | pair) + (1 | item)")
    assert any("not applied: no --expect broad" in step.name for step in plain.selection.steps)
    with pytest.raises(InputError, match="--expect broad=LEVEL"):
        level_analysis(table(rows))
    trials = table(rows, reference="Narrow", expect={"Narrow": "subordinate", "Broad": "basic"})
    assert list(time_analysis(trials).model.contrasts) == ["broad_minus_narrow"]
    assert losses(time_analysis(trials)) == [("Not the expected level", 1)]
    assert level_analysis(trials, "ordinal").model.categories == ("subordinate", "basic")


def test_level_models_get_their_own_outcomes(table):
    rows = clean()
    rows[0] |= {"level": "basic", "correct": False}
    rows[1] |= {"conjunction": True}
    rows[2] |= {"level": "other"}
    expected, ordinal, success = (
        level_analysis(table(rows), name).model for name in ("expected", "ordinal", "success")
    )
    assert list(expected.observed[:3]) == [0, 0, 1]
    assert list(ordinal.observed[:4]) == [1, 0, 1, 2]
    assert (list(success.observed[:4]), list(success.condition[:4])) == ([0, 1, 1, 1], [0, 0, 0, 1])
    assert list(success.contrasts) == ["expected_minus_unexpected"]


def test_the_order_of_rows_does_not_change_the_model(table):
    rows = games(4)
    forward, backward = (time_analysis(table(one)).model for one in (rows, rows[::-1]))
    assert (forward.conditions, forward.formula) == (backward.conditions, backward.formula)
    assert np.array_equal(forward.groups[0].index, backward.groups[0].index[::-1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda at, row: {"director_rt_ms": 0} if at == 5 else {}, "row 7: director_rt_ms is 0"),
        (lambda at, row: {"director_rt_ms": -3} if at == 5 else {}, "must be positive"),
        (lambda at, row: {"director_rt_ms": 4.25 + at / 4}, "looks like seconds"),
        (lambda at, row: {"director_rt_ms": 4000}, "never varies"),
        (lambda at, row: {"director_rt_ms": ""}, "--column director_rt_ms=NAME"),
        (lambda at, row: {"item": ""} if at == 0 else {}, "row 2: item is empty"),
        (lambda at, row: {"pair": at % 2}, "too few pairs. It has 2"),
        (lambda at, row: {"condition": "fine"}, "compares 2 to 8 conditions"),
        (lambda at, row: {"condition": "basci"} if at == 1 else {}, "“basci” has 1 trial"),
        (lambda at, row: {"correct": row["condition"] != "coarse"}, "“coarse” has no trials after"),
        (lambda at, row: {"matcher_kind": "robot"}, "Write human, bot or agent"),
    ],
)
def test_data_that_cannot_be_fitted_is_named_plainly(table, change, message):
    with pytest.raises(InputError, match=message):
        time_analysis(table([row | change(at, row) for at, row in enumerate(clean())]))

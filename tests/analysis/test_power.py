from dataclasses import replace

import numpy as np
import pytest

from refgame.errors import InputError
from refgame.study.analysis_plan import AnalysisPlan
from refgame_analysis.power import chance_positive, power_curve
from refgame_analysis.simulation import PAPER_SIZED, Truth, simulate_times


def test_simulated_times_have_the_stated_effect_spread_and_loss():
    truth = Truth(effect=-0.3, sigma=0.2, pair_sd=0.4, item_sd=0, slope_sd=0, lost=0.25)
    frame = simulate_times(PAPER_SIZED, 600, truth, np.random.default_rng(1))
    logs = np.log(frame["director_rt_ms"])
    means = logs.groupby(frame["condition"]).mean()
    assert len(frame) / (600 * 36) == pytest.approx(0.75, abs=0.01)
    assert list(means - means["fine"]) == pytest.approx([-0.3, 0, 0], abs=0.02)
    assert logs.groupby(frame["pair"]).mean().std() == pytest.approx(0.4, abs=0.04)


def test_pairs_take_the_lists_in_rotation():
    lists = [[("dog", "fine")], [("cat", "basic")]]
    frame = simulate_times(lists, 3, Truth(lost=0), np.random.default_rng(1))
    assert list(frame["item"]) == ["dog", "cat", "dog"]


def test_the_shortcut_finds_the_full_fits_interval(director_fit):
    model, full = director_fit.model, director_fit.contrasts["basic_vs_rest"]
    for end, chance in [(full.upper, 0.025), (full.lower, 0.975)]:
        moved = replace(model, observed=model.observed * np.exp(-end * (model.condition == 1)))
        found = chance_positive(moved, "basic", np.random.default_rng(1))
        assert found == pytest.approx(chance, abs=0.012)


def test_power_grows_with_pairs_and_false_alarms_are_rare():
    def power(effect, pairs):
        truth = Truth(effect, slope_sd=0.03)
        return list(power_curve(PAPER_SIZED, pairs, truth, AnalysisPlan(), simulations=30)["power"])

    few, many = power(-0.15, [3, 30])
    assert few < 0.4 < 0.85 < many
    assert power(0.0, [15])[0] <= 0.1


@pytest.mark.parametrize(
    ("pairs", "truth", "message"),
    [
        ([2], Truth(), "from 3 to 1000"),
        ([10], Truth(condition="medium"), "one of fine, basic, coarse"),
        ([10], Truth(effect=float("nan")), "must be numbers"),
    ],
)
def test_impossible_plans_are_refused(pairs, truth, message):
    with pytest.raises(InputError, match=message):
        power_curve(PAPER_SIZED, pairs, truth, AnalysisPlan())

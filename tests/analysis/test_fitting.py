from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.special import expit

from refgame.errors import InputError
from refgame_analysis import (
    Estimate,
    Model,
    NotConvergedError,
    Priors,
    bayes_factor,
    fit,
    fitting,
    load_trials,
    time_analysis,
)
from refgame_analysis.bridge import BayesFactor, log_evidence
from refgame_analysis.comparison import compare_conditions
from refgame_analysis.predictive import posterior_predictive, prior_predictive


def coin(successes=(6, 15), trials=20):
    """Two conditions and no groups, so that the evidence is a two-dimensional integral."""
    observed = np.concatenate([np.arange(trials) < count for count in successes]) * 1.0
    condition = np.repeat([0, 1], trials)
    return Model("y", "bernoulli", observed, ["a", "b"], condition, [], Priors(0, 2.5, 2, 1), 0.18)


def test_a_planted_effect_is_found_for_directors_and_not_for_matchers(export, director_fit):
    director = director_fit.contrasts["basic_vs_rest"]
    matcher = fit(time_analysis(load_trials(export), "matcher").model).contrasts["basic_vs_rest"]
    assert director.lower < -0.22 < director.upper < 0
    assert matcher.lower < 0 < matcher.upper


def test_contrasts_are_the_papers(director_fit):
    draws = director_fit.draws
    basic, coarse = draws["condition[basic]"], draws["condition[coarse]"]
    np.testing.assert_allclose(draws["basic_vs_rest"], basic - coarse / 2)
    np.testing.assert_allclose(draws["coarse_vs_rest"], coarse - basic / 2)
    np.testing.assert_allclose(draws["coarse_minus_fine"], coarse)


def test_an_estimate_summarises_its_draws():
    draws = stats.norm(-1, 1).ppf((np.arange(20_000) + 0.5) / 20_000)
    expected = (-1, 1, -2.96, 0.96, stats.norm.cdf(1), stats.norm.cdf(1.5) - stats.norm.cdf(0.5))
    assert tuple(vars(Estimate.of(draws, 0.5)).values()) == pytest.approx(expected, abs=0.002)


def test_the_seed_fixes_the_draws():
    first, again, other = (fit(coin(), draws=250, seed=seed).points for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_fit_answers_divergences_with_smaller_steps_and_poor_mixing_with_longer_chains(
    monkeypatch,
):
    efforts = []

    def sample(density, draws, effort, seed):
        efforts.append(effort)
        points = np.random.default_rng(0).normal(size=(4, draws, density.size))
        points[0] += len(efforts) == 2
        return points, int(len(efforts) == 1), 0.0

    monkeypatch.setattr(fitting, "sample", sample)
    assert fit(coin()).diagnostics.converged
    assert [(e.target_accept, e.thin) for e in efforts] == [(0.9, 2), (0.97, 2), (0.97, 6)]


def test_a_fit_that_does_not_converge_has_no_result():
    fitted = fit(coin(), draws=10)
    for ask in (lambda: fitted.contrasts, fitted.table, lambda: bayes_factor(fitted)):
        with pytest.raises(NotConvergedError, match="did not converge"):
            ask()


def test_bridge_sampling_matches_numerical_integration():
    grid = np.linspace(-12, 12, 601)

    def likelihood(a, b):
        first, second = expit(a - b / 2), expit(a + b / 2)
        return first**6 * (1 - first) ** 14 * second**15 * (1 - second) ** 5

    by_slope = integrate.trapezoid(
        likelihood(grid, grid[:, None]) * stats.norm.pdf(grid, 0, 2.5), grid
    )
    full, null = integrate.trapezoid(by_slope * stats.norm.pdf(grid, 0, 2), grid), by_slope[300]
    fitted = fit(coin())
    evidence, error = log_evidence(fitted)
    assert 0 < error < 0.01
    assert evidence == pytest.approx(np.log(full), abs=4 * error)
    assert bayes_factor(fitted).log_value == pytest.approx(np.log(full / null), abs=0.02)


@pytest.mark.parametrize(
    ("log_value", "text"), [(2.6, "13"), (-3.61, "0.027"), (8, "3,000"), (2000, "3.9e+868")]
)
def test_any_bayes_factor_can_be_printed(log_value, text):
    assert BayesFactor(log_value, 0.1).ratio == text


def test_predictions_follow_the_priors_and_then_the_data(director_fit):
    rng, model = np.random.default_rng(1), director_fit.model
    before = np.log(prior_predictive(model, rng, 1000)).mean(axis=1)
    assert (before.mean(), before.std()) == pytest.approx((8.65, 0.5), abs=0.05)
    after = np.log(posterior_predictive(director_fit, rng))
    assert after.mean() == pytest.approx(model.response.mean(), abs=0.01)
    assert after.std() == pytest.approx(model.response.std(), abs=0.015)
    assert np.corrcoef(after.mean(axis=0), model.response)[0, 1] > 0.5


@pytest.mark.parametrize("family", ["bernoulli", "ordinal"])
def test_predicted_choices_have_each_conditions_share(family):
    model = replace(coin((60, 150), 200), family=family, categories=("no", "yes"))
    predicted = posterior_predictive(fit(model, draws=500), np.random.default_rng(1))
    assert predicted.reshape(-1, 2, 200).mean(axis=(0, 2)) == pytest.approx([0.3, 0.75], abs=0.02)


def scores(worlds, noise=0.01):
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "world": world,
            "condition": name,
            "score": 0.7 + 0.05 * world + gain + rng.normal(0, noise),
        }
        for world in range(worlds)
        for name, gain in [("unaware", 0), ("aware", 0.1)]
        for _ in range(5)
    )


@pytest.mark.parametrize("worlds", [1, 4])
def test_conditions_are_compared_within_worlds(worlds):
    frame = pd.concat([scores(worlds), scores(1).assign(score=np.nan)])
    difference = compare_conditions(frame, reference="unaware").contrasts["aware_minus_unaware"]
    assert 0.07 < difference.lower < 0.1 < difference.upper < 0.13


def test_scores_that_cannot_be_compared_are_refused():
    with pytest.raises(InputError, match="other seeds"):
        compare_conditions(scores(3, noise=0), reference="unaware")
    with pytest.raises(InputError, match="“rsa” and another"):
        compare_conditions(scores(3), reference="rsa")

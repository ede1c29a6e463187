"""The compiled densities, against PyMC's statement of the models and against each other."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit

from refgame_analysis import Model, Priors, kernels
from refgame_analysis.densities import Integrated, Noncentred, density_of
from refgame_analysis.model import make_groups
from refgame_analysis.pymc_model import to_pymc

PRIORS = Priors(0, 1.3, 0.7, 0.4, 0.6, 2.5)


def small_model(family, conditions=3, pairs=4, items=3, seed=0, nested=False, covariate=True):
    rng, n = np.random.default_rng(seed), 50
    condition = np.arange(n) % conditions
    item = condition if nested else rng.integers(items, size=n)
    frame = pd.DataFrame({"pair": rng.integers(pairs, size=n), "item": item}).astype(str)
    categories = tuple("abcd") if family == "ordinal" else ()
    observed = {
        "lognormal": rng.lognormal(8, 0.5, n),
        "bernoulli": rng.integers(2, size=n) * 1.0,
        "ordinal": rng.integers(4, size=n) * 1.0,
    }[family]
    return Model(
        "y",
        family,
        observed,
        list("pqrs"[:conditions]),
        condition,
        make_groups(frame, ["pair", "item"], condition),
        replace(PRIORS, intercept_mean=8.2 if family == "lognormal" else 0),
        0.1,
        {"length": rng.normal(3, 1, n)} if covariate else {},
        categories,
    )


def models(*families):
    shapes = st.builds(
        small_model,
        st.sampled_from(families),
        conditions=st.integers(2, 4),
        pairs=st.integers(1, 5),
        items=st.integers(1, 6),
        seed=st.integers(0, 99),
        nested=st.booleans(),
        covariate=st.booleans(),
    )
    return shapes | shapes.map(Model.without_condition)


def point(density, seed=0):
    return np.random.default_rng(seed).normal(0, 0.8, density.size)


def in_pymc_terms(density, x):
    """PyMC's unconstrained values for our `x`, and the log Jacobian of going from ours to those."""
    model, values, jacobian = density.model, {}, 0.0

    def log_sd(raw, scale):
        nonlocal jacobian
        softplus = np.logaddexp(0, raw)
        jacobian += np.log(expit(raw) / softplus).sum()
        return np.log(kernels.KNEE * scale * softplus)

    for group, at in zip(model.groups, density.effect_starts, strict=False):
        rows, columns = np.tril_indices(group.width)
        own = x[density.starts[group.name] :][: len(rows)]
        values[f"sd_{group.name}_log__"] = log_sd(own[rows == columns], model.priors.group_sd)
        if group.width > 1:
            values[f"partial_{group.name}_logodds__"] = logit(
                (np.tanh(own[rows > columns]) + 1) / 2
            )
            jacobian += (rows > columns).sum() * np.log(2)
        size = len(group.members) * group.width
        values[f"z_{group.name}"] = x[at : at + size].reshape(-1, group.width)
    head, values["slopes"] = x[density.head], x[density.slopes]
    if model.family == "ordinal":
        values["thresholds_ordered__"] = head
    elif model.family == "bernoulli":
        values["intercept"] = -head[0]
    else:
        values["sigma_log__"] = log_sd(head[0], model.priors.sigma_sd)
        values["intercept"] = head[1] + model.priors.intercept_mean
    return values, jacobian


@pytest.mark.parametrize(
    "model",
    [small_model("lognormal"), small_model("bernoulli", 2, nested=True), small_model("ordinal", 4)],
    ids=lambda model: model.family,
)
def test_the_density_is_the_one_that_pymc_states(model):
    density = Noncentred(model)
    stated = to_pymc(model).compile_logp(mode="FAST_COMPILE")
    for seed in range(3):
        x = point(density, seed)
        values, jacobian = in_pymc_terms(density, x)
        assert density(x)[0] == pytest.approx(stated(values) + jacobian, abs=1e-5)


def test_the_pymc_model_has_the_lkj_distribution_of_correlations():
    import pymc as pm

    model = small_model("bernoulli")
    partials = pm.draw(to_pymc(model)["partial_pair"], 4000, random_seed=1, mode="FAST_COMPILE")
    a, b, c = (2 * partials - 1).T
    last = a * b + c * np.sqrt((1 - a**2) * (1 - b**2))
    marginal = stats.beta(PRIORS.lkj + 0.5, PRIORS.lkj + 0.5, loc=-1, scale=2)
    assert min(stats.kstest(r, marginal.cdf).pvalue for r in (a, b, last)) > 0.01


@given(models("lognormal", "bernoulli", "ordinal"))
def test_gradients_match_finite_differences(model):
    for density in [Noncentred(model)] + [Integrated(model) for _ in range(model.is_gaussian)]:
        x, steps = point(density), 1e-5 * np.eye(density.size)
        numeric = [(density(x + step)[0] - density(x - step)[0]) / 2e-5 for step in steps]
        np.testing.assert_allclose(density(x)[1], numeric, rtol=1e-4, atol=1e-4)


def exact_conditional(model, x):
    """The full density is quadratic in the effects: their mode, precision and integral."""
    full, integrated = Noncentred(model), Integrated(model)
    start = np.zeros(full.size)
    for group in model.groups:
        size = group.width * (group.width + 1) // 2
        start[full.starts[group.name] :][:size] = x[integrated.starts[group.name] :][:size]
    start[full.head.start], free = x[-1], slice(full.head.start + 1, None)
    slope = full(start)[1][free]
    precision = np.array([slope - full(start + step)[1][free] for step in np.eye(full.size)[free]])
    start[free] = np.linalg.solve(precision, slope)
    integral = full(start)[0] - np.linalg.slogdet(precision / (2 * np.pi))[1] / 2
    return start, precision, integral


@given(models("lognormal"))
def test_integrating_the_effects_out_is_exact(model):
    density = Integrated(model)
    x = point(density)
    assert density(x)[0] == pytest.approx(exact_conditional(model, x)[2], abs=1e-6)


def test_effects_are_drawn_from_their_exact_conditional_posterior():
    model, rng = small_model("lognormal"), np.random.default_rng(1)
    density = Integrated(model)
    x = point(density)
    mode, precision, _ = exact_conditional(model, x)
    points = np.tile(mode, (3000, 1))
    points[:, -len(precision) :] += rng.multivariate_normal(
        np.zeros(len(precision)), np.linalg.inv(precision), 3000
    )

    def flat(draws):
        effects = [draws.effects[name].reshape(3000, -1) for name in ("pair", "item")]
        return np.hstack([draws.intercepts, draws.slopes, *effects])

    exact = flat(Noncentred(model).parameters(points, rng, effects=True))
    ours = flat(density.parameters(np.tile(x, (3000, 1)), rng, effects=True))
    assert np.abs((ours.mean(axis=0) - exact.mean(axis=0)) / exact.std(axis=0)).max() < 0.1
    np.testing.assert_allclose(ours.std(axis=0), exact.std(axis=0), rtol=0.08)
    np.testing.assert_allclose(np.corrcoef(ours.T), np.corrcoef(exact.T), atol=0.11)


def test_effects_are_sampled_when_both_groups_are_large():
    assert isinstance(density_of(small_model("lognormal", pairs=10**6)), Integrated)
    large = small_model("lognormal")
    groups = [replace(group, members=list(map(str, range(60)))) for group in large.groups]
    assert isinstance(density_of(replace(large, groups=groups)), Noncentred)

"""Data sets that a model expects, before and after it has seen the real one."""

import numpy as np
from scipy.special import expit

from refgame_analysis.densities import Parameters
from refgame_analysis.fitting import Fit
from refgame_analysis.model import Floats, Model

REPLICATES = 200


def prior_predictive(model: Model, rng: np.random.Generator, count: int = REPLICATES) -> Floats:
    """Outcomes as (replicate, trial), on the scale of `model.observed`."""
    priors = model.priors
    intercepts = rng.normal(priors.intercept_mean, priors.intercept_sd, (count, model.n_intercepts))
    factors = {group.name: _prior_factors(model, group.width, rng, count) for group in model.groups}
    effects = {
        group.name: rng.standard_normal((count, len(group.members), group.width))
        @ factors[group.name].mT
        for group in model.groups
    }
    slopes = rng.normal(0, priors.slope_sd, (count, len(model.predictors)))
    sigma = np.abs(rng.normal(0, priors.sigma_sd, count)) if model.is_gaussian else None
    return _outcomes(model, Parameters(np.sort(intercepts), slopes, sigma, factors, effects), rng)


def posterior_predictive(fitted: Fit, rng: np.random.Generator, count: int = REPLICATES) -> Floats:
    """New outcomes for the same pairs and items, as (replicate, trial)."""
    points = rng.choice(fitted.points.reshape(-1, fitted.density.size), count)
    return _outcomes(fitted.model, fitted.density.parameters(points, rng, effects=True), rng)


def typical_rates(fitted: Fit) -> dict[str, Floats]:
    """By condition, draws of a Bernoulli model's probability for a typical pair and item."""
    model, intercept = fitted.model, fitted.draws["intercept"]
    return {
        name: expit(intercept + fitted.draws.get(f"{model.predictor}[{name}]", 0))
        for name in model.conditions
    }


def _prior_factors(model: Model, width: int, rng: np.random.Generator, count: int) -> Floats:
    factors = np.zeros((count, width, width))
    for row in range(width):
        left = np.abs(rng.normal(0, model.priors.group_sd, count))
        for column in range(row):
            shape = model.priors.lkj + (width - 2 - column) / 2
            partial = 2 * rng.beta(shape, shape, count) - 1
            factors[:, row, column] = left * partial
            left = left * np.sqrt(1 - partial**2)
        factors[:, row, row] = left
    return factors


def _outcomes(model: Model, parameters: Parameters, rng: np.random.Generator) -> Floats:
    eta = parameters.slopes @ model.design.T
    for group in model.groups:
        for term in range(group.width):
            eta += (
                parameters.effects[group.name][:, group.index, term] * model.group_design[:, term]
            )
    if parameters.sigma is not None:
        values = rng.normal(eta + parameters.intercepts, parameters.sigma[:, None])
        return np.exp(values) if model.family == "lognormal" else values
    latent = eta + rng.logistic(size=eta.shape)
    thresholds = parameters.intercepts if model.family == "ordinal" else -parameters.intercepts
    return np.asarray((latent[..., None] > thresholds[:, None, :]).sum(axis=2), np.float64)

"""The models as PyMC states them: to read, to extend, and to hold the fast densities to."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from refgame_analysis.model import Group, Model


def to_pymc(model: Model) -> pm.Model:
    """The same posterior as `fit(model)` samples, for `pm.sample` and the rest of PyMC."""
    priors = model.priors
    with pm.Model(coords={"predictor": list(model.predictors)}) as statement:
        eta = pt.zeros(len(model.observed))
        if model.predictors:
            eta += model.design @ pm.Normal("slopes", 0, priors.slope_sd, dims="predictor")
        for group in model.groups:
            effects = _effects(model, group)[group.index]
            eta += (effects * model.group_design[:, : group.width]).sum(axis=1)

        if model.family == "ordinal":
            thresholds = pm.Normal(
                "thresholds",
                0,
                priors.intercept_sd,
                shape=model.n_intercepts,
                transform=pm.distributions.transforms.ordered,
                initval=np.arange(model.n_intercepts, dtype=float),
            )
            pm.OrderedLogistic(
                model.outcome, eta, thresholds, compute_p=False, observed=model.observed
            )
            return statement
        eta += pm.Normal("intercept", priors.intercept_mean, priors.intercept_sd)
        if model.family == "bernoulli":
            pm.Bernoulli(model.outcome, logit_p=eta, observed=model.observed)
        else:
            # A lognormal model of times is a normal model of their logarithms.
            sigma = pm.HalfNormal("sigma", priors.sigma_sd)
            pm.Normal(model.outcome, eta, sigma, observed=model.response)
    return statement


def _effects(model: Model, group: Group) -> pt.TensorVariable:
    """Non-centred, with the LKJ prior built from Beta-distributed partial correlations."""
    width = group.width
    sds = pm.HalfNormal(f"sd_{group.name}", model.priors.group_sd, shape=width)
    factor = pt.eye(width)
    if width > 1:
        rows, columns = np.tril_indices(width, -1)
        shape = model.priors.lkj + (width - 2 - columns) / 2
        partials = 2 * pm.Beta(f"partial_{group.name}", shape, shape) - 1
        left = [1.0] * width
        for at, (row, column) in enumerate(zip(rows, columns, strict=True)):
            factor = factor[row, column].set(left[row] * partials[at])
            left[row] *= pt.sqrt(1 - partials[at] ** 2)
            factor = factor[row, row].set(left[row])
    standard = pm.Normal(f"z_{group.name}", shape=(len(group.members), width))
    return pm.Deterministic(f"effects_{group.name}", standard @ (sds[:, None] * factor).T)

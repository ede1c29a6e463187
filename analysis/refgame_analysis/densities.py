"""A model as the sampler sees it: a log density on a flat vector, and the way back from there."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from refgame_analysis import kernels
from refgame_analysis.model import Floats, Group, Model

# Integrating out costs the cube of the smaller group's effects. Past this, sampling them wins.
MOST_INTEGRATED_EFFECTS = 150
LOG_ROOT_TAU = 0.5 * math.log(math.tau)


@dataclass(frozen=True)
class Parameters:
    """Draws along the first axis of every array."""

    intercepts: Floats
    """On the centred design. For an ordinal model these are the thresholds."""
    slopes: Floats
    sigma: Floats | None
    factors: dict[str, Floats]
    """By group, the Cholesky factor of its effects' covariance."""
    effects: dict[str, Floats]
    """By group, (draw, member, width). Empty unless asked for."""


class Density(Protocol):
    model: Model
    size: int

    def __call__(self, x: Floats) -> tuple[float, Floats]:
        """The normalised log of prior times likelihood, and its gradient."""

    def parameters(
        self, points: Floats, rng: np.random.Generator, *, effects: bool = False
    ) -> Parameters: ...


def density_of(model: Model) -> Density:
    if model.is_gaussian and _n_effects(_outer_and_inner(model)[1]) <= MOST_INTEGRATED_EFFECTS:
        return Integrated(model)
    return Noncentred(model)


class Integrated:
    """Only SDs and correlations are sampled. Given those, the effects are exactly normal."""

    def __init__(self, model: Model) -> None:
        self.model, priors, n = model, model.priors, len(model.observed)
        self.outer, self.inner = outer, inner = _outer_and_inner(model)
        self.starts = {outer.name: 0, inner.name: _n_parameters(outer)}
        self.size = _n_parameters(outer) + _n_parameters(inner) + 1
        self.fixed = slice(_n_effects(inner), -1)
        fixed_sd = np.array([priors.intercept_sd] + [priors.slope_sd] * len(model.predictors))
        rest = np.column_stack([np.ones(n), model.design, model.response - priors.intercept_mean])
        columns = sparse.hstack([_group_matrix(model, inner), sparse.csr_array(rest)])
        outer_rows = _group_matrix(model, outer).T
        self._data = (
            np.array(
                [
                    *(n, len(outer.members), outer.width, len(inner.members), inner.width),
                    *(*self.starts.values(), self.size - 1),
                ]
            ),
            _prior_vector(model),
            fixed_sd**-2.0,
            np.ascontiguousarray(outer_rows @ model.group_design[:, : outer.width]),
            (outer_rows @ columns).toarray(order="C"),
            (columns.T @ columns).toarray(order="C"),
        )
        self._constant = _shared_constant(model) - float(np.log(fixed_sd).sum())

    def __call__(self, x: Floats) -> tuple[float, Floats]:
        solved = kernels.integrated(x, *self._data)
        return solved[0] + self._constant, solved[1]

    def fixed_effects(self, points: Floats) -> tuple[Floats, Floats]:
        """At each point, the conditional mean and covariance of the intercept and slopes."""
        corner = slice(self.fixed.start, None)
        blocks = np.array(
            [kernels.integrated(x, *self._data)[2][corner, corner].copy() for x in points]
        )
        return -blocks[:, :-1, -1], blocks[:, :-1, :-1]

    def parameters(
        self, points: Floats, rng: np.random.Generator, *, effects: bool = False
    ) -> Parameters:
        priors = self.model.priors
        sigma = np.array([kernels.positive(x, priors.sigma_sd) for x in points[:, -1]])
        members = {}
        if effects:
            draws = [self._all_effects(x, sd, rng) for x, sd in zip(points, sigma, strict=True)]
            fixed, outer, inner = (np.array(part) for part in zip(*draws, strict=True))
            members = {self.outer.name: outer, self.inner.name: inner}
        else:
            fixed = _draw_normal(*self.fixed_effects(points), rng)
        return Parameters(
            fixed[:, :1] + priors.intercept_mean,
            fixed[:, 1:],
            sigma,
            _factors(self.model, points, self.starts),
            {group.name: members[group.name] for group in self.model.groups if effects},
        )

    def _all_effects(
        self, x: Floats, sigma: float, rng: np.random.Generator
    ) -> tuple[Floats, Floats, Floats]:
        _, _, system, gain, spread = kernels.integrated(x, *self._data)
        joint = _draw_normal(-system[:-1, -1], system[:-1, :-1], rng)
        width = self.outer.width
        means = (gain @ np.append(-joint, 1)).reshape(-1, width)
        outer = _draw_normal(means, sigma**2 * spread.reshape(-1, width, width), rng)
        inner = joint[: self.fixed.start].reshape(len(self.inner.members), self.inner.width)
        return joint[self.fixed.start :], outer, inner


class Noncentred:
    """Every effect is sampled. A Bernoulli model is an ordinal one with a single threshold."""

    def __init__(self, model: Model) -> None:
        self.model, priors, groups = model, model.priors, model.groups
        starts = np.cumsum([0, *map(_n_parameters, groups)])
        cell_starts = np.cumsum([0, *map(_n_effects, groups)])
        self.starts = {group.name: int(at) for group, at in zip(groups, starts, strict=False)}
        self.head = slice(starts[-1], starts[-1] + model.n_intercepts + model.is_gaussian)
        self.slopes = slice(self.head.stop, self.head.stop + len(model.predictors))
        self.size = int(self.slopes.stop + cell_starts[-1])
        self.effect_starts = self.slopes.stop + cell_starts
        shapes = [(len(group.members), group.width) for group in groups] + [(0, 0)]
        cells = np.zeros((len(model.observed), len(groups)), np.int64)
        for at, group in enumerate(groups):
            own = model.condition if group.width > 1 else 0
            cells[:, at] = cell_starts[at] + group.index * group.width + own
        self._data = (
            np.column_stack([shapes, starts, self.effect_starts, cell_starts]),
            _prior_vector(model),
            0 if model.is_gaussian else model.n_intercepts,
            model.response - priors.intercept_mean,
            model.design,
            cells,
        )
        self._constant = (
            _shared_constant(model)
            - (self.size - self.head.start - model.is_gaussian) * LOG_ROOT_TAU
            - model.n_intercepts * math.log(priors.intercept_sd)
            - len(model.predictors) * math.log(priors.slope_sd)
        )

    def __call__(self, x: Floats) -> tuple[float, Floats]:
        density, gradient = kernels.noncentred(x, *self._data)
        return density + self._constant, gradient

    def parameters(
        self, points: Floats, rng: np.random.Generator, *, effects: bool = False
    ) -> Parameters:
        model, head, sigma = self.model, points[:, self.head], None
        if model.is_gaussian:
            sigma = np.array([kernels.positive(x, model.priors.sigma_sd) for x in head[:, 0]])
            intercepts = head[:, 1:] + model.priors.intercept_mean
        elif model.family == "bernoulli":
            intercepts = -head
        else:
            intercepts = np.column_stack([head[:, 0], np.exp(head[:, 1:])]).cumsum(axis=1)
        factors = _factors(model, points, self.starts)
        members = {
            group.name: points[:, at : at + _n_effects(group)].reshape(len(points), -1, group.width)
            @ factors[group.name].mT
            for group, at in zip(model.groups, self.effect_starts, strict=False)
            if effects
        }
        return Parameters(intercepts, points[:, self.slopes].copy(), sigma, factors, members)


def _n_parameters(group: Group) -> int:
    return group.width * (group.width + 1) // 2


def _n_effects(group: Group) -> int:
    return group.width * len(group.members)


def _outer_and_inner(model: Model) -> tuple[Group, Group]:
    """The larger group is eliminated member by member. An empty group stands for a missing one."""
    nobody = np.zeros(len(model.observed), np.int64)
    absent = [Group(name, [], nobody, 0) for name in ("no outer", "no inner")]
    outer, inner = [*sorted(model.groups, key=_n_effects, reverse=True), *absent][:2]
    return outer, inner


def _group_matrix(model: Model, group: Group) -> sparse.csr_array:
    rows, terms = np.nonzero(model.group_design[:, : group.width])
    columns = group.index[rows] * group.width + terms
    shape = (len(model.observed), _n_effects(group))
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)


def _prior_vector(model: Model) -> Floats:
    p = model.priors
    return np.array([p.group_sd, p.lkj, p.sigma_sd, p.intercept_sd, p.slope_sd], np.float64)


def _shared_constant(model: Model) -> float:
    """What the kernels leave out of the SDs' and correlations' priors and a normal likelihood."""
    n_sds = sum(group.width for group in model.groups) + model.is_gaussian
    constant = n_sds * (math.log(2 * kernels.KNEE) - LOG_ROOT_TAU)
    for group in model.groups:
        for column in range(group.width - 1):
            shape = model.priors.lkj + (group.width - 2 - column) / 2
            log_norm = math.lgamma(shape + 0.5) - math.lgamma(shape) - math.lgamma(0.5)
            constant += (group.width - 1 - column) * log_norm
    return constant - model.is_gaussian * len(model.observed) * LOG_ROOT_TAU


def _factors(model: Model, points: Floats, starts: dict[str, int]) -> dict[str, Floats]:
    scale = float(model.priors.group_sd)
    return {
        group.name: np.array(
            [kernels.cholesky_factor(x, starts[group.name], group.width, scale) for x in points]
        )
        for group in model.groups
    }


def _draw_normal(mean: Floats, covariance: Floats, rng: np.random.Generator) -> Floats:
    noise = np.linalg.cholesky(covariance) @ rng.standard_normal((*mean.shape, 1))
    return np.asarray(mean + noise[..., 0])

"""Log densities and their gradients, compiled by Numba once and cached for any data.

`pymc_model.py` states the same models readably, and tests hold the two equal. Constants are
left to `densities.py`. Everything compiled stays in this file, because Numba's cache does not
notice a change to a function in another. Plain loops compile much faster than array syntax.

A group of width k has k(k+1)/2 parameters: per row of its Cholesky factor, the inverse tanh of
each partial correlation and then the SD before `positive`.
"""

import math
from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np

from refgame_analysis.model import Codes, Floats

Function = TypeVar("Function", bound=Callable[..., object])

# As a share of the prior's scale: where an SD's transform turns from logarithmic to linear.
KNEE = 0.25


def _compiled(function: Function) -> Function:
    # Not all of fastmath: the sampler must still see an overflow as infinity or NaN.
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc"}}
    return cast(Function, numba.njit(cache=True, no_cfunc_wrapper=True, **options)(function))


@_compiled
def positive(x: float, scale: float) -> float:
    """Softplus. A logarithm would make a wall of the half-normal's tail, and steps diverge."""
    return KNEE * scale * (x if x > 35 else math.log1p(math.exp(x)))


@_compiled
def _half_normal(x: Floats, at: int, scale: float, by_log_sd: float, gradient: Floats) -> float:
    """The prior of the SD at `at`, given the rest of the density's derivative by its log."""
    sd = positive(x[at], scale)
    slope = 1 / (1 + math.exp(-x[at]))
    gradient[at] = (by_log_sd - (sd / scale) ** 2) * KNEE * scale * slope / sd + 1 - slope
    return math.log(slope) - 0.5 * (sd / scale) ** 2


@_compiled
def cholesky_factor(x: Floats, at: int, width: int, scale: float) -> Floats:
    factor = np.zeros((width, width))
    for row in range(width):
        left = positive(x[at + row], scale)
        for column in range(row):
            factor[row, column] = left * math.tanh(x[at + column])
            left /= math.cosh(x[at + column])
        factor[row, row] = left
        at += row + 1
    return factor


@_compiled
def _factor_prior(
    x: Floats,
    at: int,
    factor: Floats,
    by_factor: Floats,
    scale: float,
    lkj: float,
    gradient: Floats,
) -> float:
    """A group's prior, carrying the derivatives `by_factor` back to its parameters."""
    width = factor.shape[0]
    density = 0.0
    for row in range(width):
        left = factor[row, row]
        later = by_factor[row, row] * left
        for column in range(row - 1, -1, -1):
            partial, cosh = math.tanh(x[at + column]), math.cosh(x[at + column])
            shape = lkj + (width - 2 - column) / 2
            density -= 2 * shape * math.log(cosh)
            gradient[at + column] = by_factor[row, column] * left / cosh
            gradient[at + column] -= partial * (later + 2 * shape)
            later += by_factor[row, column] * factor[row, column]
            left *= cosh
        density += _half_normal(x, at + row, scale, later, gradient)
        at += row + 1
    return density


@_compiled
def _sweep(matrix: Floats, count: int) -> float:
    """Sweep a symmetric matrix on its first `count` pivots; gives that block's log determinant.

    In place, [[H, t], [t', s]] becomes [[H⁻¹, −H⁻¹t], [−t'H⁻¹, t'H⁻¹t − s]].
    """
    size = matrix.shape[0]
    line = np.zeros(size)
    log_determinant = 0.0
    for pivot in range(count):
        log_determinant += math.log(matrix[pivot, pivot])
        inverse = 1 / matrix[pivot, pivot]
        for k in range(size):
            line[k] = matrix[max(k, pivot), min(k, pivot)]
        for row in range(size):
            weight = line[row] * inverse
            for column in range(row + 1):
                matrix[row, column] -= weight * line[column]
        for k in range(size):
            matrix[max(k, pivot), min(k, pivot)] = line[k] * inverse
        matrix[pivot, pivot] = -inverse
    for row in range(size):
        for column in range(row + 1):
            matrix[row, column] = matrix[column, row] = -matrix[row, column]
    return log_determinant


@_compiled
def _precision(factor: Floats) -> tuple[Floats, float]:
    precision = np.dot(factor, factor.T)
    return precision, _sweep(precision, factor.shape[0])


@_compiled
def _by_factor(
    factor: Floats, precision: Floats, moments: Floats, members: int
) -> tuple[Floats, float]:
    """Derivatives by a factor, and by the log of its scale, from its effects' second moments."""
    width = factor.shape[0]
    excess = np.dot(moments, precision)
    by_log_scale = 0.0
    for row in range(width):
        excess[row, row] -= members
        by_log_scale += excess[row, row]
    return np.dot(precision, np.dot(excess, factor)), by_log_scale


@_compiled
def integrated(
    x: Floats,
    sizes: Codes,
    priors: Floats,
    fixed_precision: Floats,
    outer_gram: Floats,
    cross: Floats,
    gram: Floats,
) -> tuple[float, Floats, Floats, Floats, Floats]:
    """A Gaussian model with every effect integrated out; `x` is the two groups and sigma.

    With Z an outer member's design and W = [inner group's design, fixed design, response],
    `outer_gram` stacks Z'Z, `cross` stacks Z'W, and `gram` is W'W, so the cost does not grow
    with the number of trials. The gradient is that of the effects' prior, averaged over their
    conditional posterior (Fisher's identity).

    Also returns that posterior: the swept system of inner and fixed effects, and per outer
    member the gain on W and the covariance over sigma².
    """
    n, n_outer, outer, n_inner, inner = sizes[0], sizes[1], sizes[2], sizes[3], sizes[4]
    group_scale, lkj, sigma_scale = priors[0], priors[1], priors[2]
    first, inner_at, sigma_at = sizes[5], sizes[6], sizes[7]
    size = gram.shape[0]
    last, fixed_at = size - 1, n_inner * inner
    variance = positive(x[sigma_at], sigma_scale) ** 2
    outer_factor = cholesky_factor(x, first, outer, group_scale)
    inner_factor = cholesky_factor(x, inner_at, inner, group_scale)
    outer_precision, outer_log_determinant = _precision(outer_factor)
    inner_precision, inner_log_determinant = _precision(inner_factor)
    log_determinant = (n - n_outer * outer) * math.log(variance)
    log_determinant += n_outer * outer_log_determinant + n_inner * inner_log_determinant

    block, outer_moments = np.zeros((outer, outer)), np.zeros((outer, outer))
    spread, gain = np.zeros((n_outer * outer, outer)), np.zeros((n_outer * outer, size))
    for member in range(n_outer):
        at = member * outer
        for a in range(outer):
            for b in range(outer):
                block[a, b] = outer_gram[at + a, b] + variance * outer_precision[a, b]
        log_determinant += _sweep(block, outer)
        for a in range(outer):
            for b in range(outer):
                weight = spread[at + a, b] = block[a, b]
                outer_moments[a, b] += variance * weight
                for column in range(size):
                    gain[at + a, column] += weight * cross[at + b, column]

    system = np.dot(gain.T, cross)
    for row in range(size):
        for column in range(size):
            system[row, column] = (gram[row, column] - system[row, column]) / variance
    for member in range(n_inner):
        for a in range(inner):
            for b in range(inner):
                system[member * inner + a, member * inner + b] += inner_precision[a, b]
    for row in range(fixed_at, last):
        system[row, row] += fixed_precision[row - fixed_at]
    log_determinant += _sweep(system, last)
    misfit = -system[last, last]

    # Second moments of (−effects, 1), whose product with a row of W is its residual.
    moments = np.zeros((size, size))
    for row in range(last):
        mean = system[last, row]
        for column in range(last):
            moments[row, column] = system[row, column] + mean * system[last, column]
        moments[row, last] = moments[last, row] = mean
    moments[last, last] = 1.0
    weighted = np.dot(gain, moments)
    for member in range(n_outer):
        for a in range(outer):
            for b in range(outer):
                total = 0.0
                for column in range(size):
                    total += weighted[member * outer + a, column] * gain[member * outer + b, column]
                outer_moments[a, b] += total
    inner_moments = np.zeros((inner, inner))
    for member in range(n_inner):
        for a in range(inner):
            for b in range(inner):
                inner_moments[a, b] += moments[member * inner + a, member * inner + b]

    by_outer, by_outer_scale = _by_factor(outer_factor, outer_precision, outer_moments, n_outer)
    by_inner, by_inner_scale = _by_factor(inner_factor, inner_precision, inner_moments, n_inner)
    # Scaling every SD at once has the derivative misfit − n; sigma's is what the others leave.
    by_log_sigma = misfit - n - by_outer_scale - by_inner_scale
    for row in range(fixed_at, last):
        by_log_sigma -= moments[row, row] * fixed_precision[row - fixed_at] - 1

    gradient = np.zeros(x.shape[0])
    density = -0.5 * (log_determinant + misfit)
    density += _factor_prior(x, first, outer_factor, by_outer, group_scale, lkj, gradient)
    density += _factor_prior(x, inner_at, inner_factor, by_inner, group_scale, lkj, gradient)
    density += _half_normal(x, sigma_at, sigma_scale, by_log_sigma, gradient)
    return density, gradient, system, gain, spread


@_compiled
def noncentred(
    x: Floats,
    layout: Codes,
    priors: Floats,
    n_thresholds: int,
    response: Floats,
    design: Floats,
    cells: Codes,
) -> tuple[float, Floats]:
    """A model with standardised group effects: cumulative logit, or Gaussian if no thresholds.

    `x` is the groups' parameters, the thresholds (the first, then log gaps) or sigma and the
    intercept, the slopes, and the effects. A `layout` row gives a group's members, width, and
    where its parameters, effects and cells start. A cell is one member in one condition.
    """
    group_scale, lkj, sigma_scale = priors[0], priors[1], priors[2]
    intercept_sd, slope_sd = priors[3], priors[4]
    n, n_slopes = design.shape
    end = layout.shape[0] - 1
    head_at, slopes_at, n_cells = layout[end, 2], layout[0, 3] - n_slopes, layout[end, 4]
    gradient, effect, by_effect = np.zeros(x.shape[0]), np.zeros(n_cells), np.zeros(n_cells)
    density = 0.0

    for group in range(end):
        width = layout[group, 1]
        factor = cholesky_factor(x, layout[group, 2], width, group_scale)
        for member in range(layout[group, 0]):
            at, cell = layout[group, 3] + member * width, layout[group, 4] + member * width
            for a in range(width):
                total = effect[cell]
                for b in range(a + 1):
                    total += factor[a, b] * x[at + b]
                effect[cell + a] = total

    # Padded with the odds of minus and plus infinity, so that end categories need no branch.
    odds, inverse_odds = np.zeros(n_thresholds + 2), np.zeros(n_thresholds + 2)
    by_threshold, counts = np.zeros(n_thresholds + 2), np.zeros(n_thresholds + 1)
    threshold = x[head_at]
    for k in range(n_thresholds):
        threshold += math.exp(x[head_at + k]) if k else 0.0
        odds[k + 1], inverse_odds[k + 1] = math.exp(threshold), math.exp(-threshold)
        density -= 0.5 * (threshold / intercept_sd) ** 2
        by_threshold[k + 1] = -threshold / intercept_sd**2

    sigma, squares, product = positive(x[head_at], sigma_scale), 0.0, 1.0
    for row in range(n):
        eta = 0.0
        for slope in range(n_slopes):
            eta += design[row, slope] * x[slopes_at + slope]
        for group in range(end):
            eta += effect[cells[row, group]]
        if n_thresholds:
            k, ratio = int(response[row]), math.exp(eta)
            not_above = 1 / (1 + ratio * inverse_odds[k + 1])
            not_below = ratio / (ratio + odds[k])
            by_eta = not_above - not_below
            by_threshold[k + 1] += 1 - not_above
            by_threshold[k] -= 1 - not_below
            counts[k] += 1
            product *= not_above * not_below
            if product < 1e-100:  # One logarithm serves many trials.
                density, product = density + math.log(product), 1.0
        else:
            residual = (response[row] - x[head_at + 1] - eta) / sigma
            squares += residual**2
            by_eta = residual / sigma
            gradient[head_at + 1] += by_eta
        for slope in range(n_slopes):
            gradient[slopes_at + slope] += by_eta * design[row, slope]
        for group in range(end):
            by_effect[cells[row, group]] += by_eta

    if n_thresholds:
        density += math.log(product)
        later = 0.0
        for k in range(n_thresholds - 1, 0, -1):
            gap = math.exp(x[head_at + k])
            later += by_threshold[k + 1]
            density += x[head_at + k] + counts[k] * math.log(-math.expm1(-gap))
            gradient[head_at + k] = 1 + gap * (later + counts[k] / math.expm1(gap))
        gradient[head_at] = later + by_threshold[1]
    else:
        density += _half_normal(x, head_at, sigma_scale, squares - n, gradient)
        density -= 0.5 * (squares + (x[head_at + 1] / intercept_sd) ** 2) + n * math.log(sigma)
        gradient[head_at + 1] -= x[head_at + 1] / intercept_sd**2
    for at in range(slopes_at, x.shape[0]):
        sd = slope_sd if at < slopes_at + n_slopes else 1.0
        density -= 0.5 * (x[at] / sd) ** 2
        gradient[at] -= x[at] / sd**2

    for group in range(end):
        width = layout[group, 1]
        factor = cholesky_factor(x, layout[group, 2], width, group_scale)
        by_factor = np.zeros((width, width))
        for member in range(layout[group, 0]):
            at, cell = layout[group, 3] + member * width, layout[group, 4] + member * width
            for a in range(1, width):
                by_effect[cell] += by_effect[cell + a]
            for a in range(width):
                for b in range(a + 1):
                    gradient[at + b] += by_effect[cell + a] * factor[a, b]
                    by_factor[a, b] += by_effect[cell + a] * x[at + b]
        density += _factor_prior(x, layout[group, 2], factor, by_factor, group_scale, lkj, gradient)
    return density, gradient

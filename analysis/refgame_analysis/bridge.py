"""Bayes factors by bridge sampling (Meng and Wong 1996), with the proposal of Warp-III."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from scipy.special import expit, logsumexp
from threadpoolctl import threadpool_limits

from refgame_analysis.fitting import DRAWS, Fit, NotConvergedError, fit
from refgame_analysis.model import Floats
from refgame_analysis.sampling import CHAINS, Progress, mixing, silent

WANTED_ERROR = 0.1
MOST_ERROR = 0.5
LONG_DRAWS = 5000


@dataclass(frozen=True)
class BayesFactor:
    log_value: float
    """Natural logarithm; above zero favours an effect of condition."""
    error: float
    """The Monte Carlo standard error of `log_value`."""

    @property
    def ratio(self) -> str:
        """The factor itself to two figures, as text, since it can be too large for a float."""
        value = Decimal(self.log_value).exp()
        return f"{float(f'{value:.2g}'):,g}" if abs(self.log_value) < 9 else f"{value:.1e}"

    def __str__(self) -> str:
        return f"ln BF = {self.log_value:.2f} ± {self.error:.2f}"


def bayes_factor(full: Fit, *, progress: Progress = silent) -> BayesFactor:
    """For the fitted model against the same one without a population-level condition effect."""
    full.require_convergence()
    draws = max(full.points.shape[1], DRAWS)
    null = fit(full.model.without_condition(), draws=draws, seed=full.seed, progress=progress)
    evidence, errors = zip(*(_precise_evidence(one, progress) for one in (full, null)), strict=True)
    result = BayesFactor(evidence[0] - evidence[1], math.hypot(*errors))
    if not result.error <= MOST_ERROR:
        raise NotConvergedError(
            f"The Bayes factor for {full.model.formula} is too uncertain to give (the error of "
            f"its logarithm is {result.error:.1f}). Try --draws {4 * max(draws, LONG_DRAWS)}."
        )
    return result


def log_evidence(fitted: Fit) -> tuple[float, float]:
    """The log marginal likelihood and its standard error (Frühwirth-Schnatter 2004)."""
    fitted.require_convergence()
    density, size = fitted.density, fitted.density.size
    # Fitting the proposal to the draws that it is then judged on would bias the estimate.
    first, second = (half.reshape(-1, size) for half in np.array_split(fitted.points, 2, axis=1))
    centre = first.mean(axis=0)
    root = np.linalg.cholesky(_shrunk_covariance(first))
    log_norm = np.log(np.diag(root)).sum() + size / 2 * math.log(math.tau)

    def log_ratios(standard: Floats) -> Floats:
        """Posterior over proposal, the former mirrored about its mean to remove its skew."""
        steps = standard @ root.T
        sides = np.array([[density(x)[0] for x in centre + sign * steps] for sign in (1, -1)])
        mirrored = np.logaddexp(*np.where(np.isnan(sides), -np.inf, sides)) - math.log(2)
        return np.asarray(mirrored + 0.5 * (standard**2).sum(axis=1) + log_norm)

    with threadpool_limits(1):
        posterior = log_ratios(np.linalg.solve(root, (second - centre).T).T.copy())
        proposed = log_ratios(np.random.default_rng(fitted.seed).standard_normal(second.shape))

    evidence = float(np.median(posterior))
    for _ in range(1000):
        step = logsumexp(-np.logaddexp(0, evidence - proposed))
        step -= logsumexp(-np.logaddexp(0, posterior - evidence))
        evidence += float(step)
        if abs(step) < 1e-8:
            break
    above, below = expit(proposed - evidence), expit(evidence - posterior)
    ess = mixing({"below": below.reshape(CHAINS, -1)})["below"][1]
    variance = above.var() / above.mean() ** 2 / len(above) + below.var() / below.mean() ** 2 / ess
    return evidence, math.sqrt(variance)


def _precise_evidence(fitted: Fit, progress: Progress) -> tuple[float, float]:
    evidence, error = log_evidence(fitted)
    if error <= WANTED_ERROR or fitted.points.shape[1] >= LONG_DRAWS:
        return evidence, error
    progress("The Bayes factor needs more draws; sampling longer.")
    return log_evidence(fit(fitted.model, draws=LONG_DRAWS, seed=fitted.seed, progress=progress))


def _shrunk_covariance(points: Floats) -> Floats:
    """With hundreds of effects, most sample correlations are noise that spoils the proposal."""
    count, size = points.shape
    covariance = np.atleast_2d(np.cov(points.T))
    weight = min(1.0, 4 * size / count)
    return np.asarray((1 - weight) * covariance + weight * np.diag(np.diag(covariance)))

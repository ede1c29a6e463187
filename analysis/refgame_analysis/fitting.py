"""Fitting a model until it converges, and summarising the posterior."""

import itertools
import math
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refgame.errors import InputError
from refgame_analysis.densities import Density, Integrated, Parameters, density_of
from refgame_analysis.model import Floats, Model
from refgame_analysis.sampling import (
    CHAINS,
    LEAST_ESS,
    MOST_RHAT,
    Diagnostics,
    Effort,
    Progress,
    mixing,
    sample,
    silent,
)

DRAWS = 1000
SEED = 1
ATTEMPTS = 4
MOST_THINNING = 9
TARGET_ACCEPTS = (0.9, 0.97, 0.99, 0.997)


class NotConvergedError(InputError):
    """The draws do not describe the posterior, so there is no result to give."""


@dataclass(frozen=True)
class Estimate:
    mean: float
    sd: float
    lower: float
    """With `upper`, the equal-tailed 95% credible interval."""
    upper: float
    pd: float
    """Probability of direction, from 0.5 to 1."""
    in_rope: float
    """The share of the whole posterior inside the region of practical equivalence."""

    @classmethod
    def of(cls, draws: Floats, rope: float) -> "Estimate":
        lower, upper = np.quantile(draws, [0.025, 0.975])
        direction = max((draws > 0).mean(), (draws < 0).mean())
        inside = (np.abs(draws) <= rope).mean()
        return cls(*map(float, (draws.mean(), draws.std(ddof=1), lower, upper, direction, inside)))


@dataclass(frozen=True, eq=False)
class Fit:
    density: Density
    points: Floats
    """The sampler's own coordinates, as (chain, draw, size)."""
    draws: dict[str, Floats]
    """Parameters and contrasts by name, as (chain, draw). Given even without convergence."""
    mixing: dict[str, tuple[float, float]]
    diagnostics: Diagnostics
    effort: Effort
    seed: int
    sampling_s: float
    """Wall-clock time of all attempts, warm-up included."""

    @property
    def model(self) -> Model:
        return self.density.model

    @property
    def contrasts(self) -> dict[str, Estimate]:
        self.require_convergence()
        rope = self.model.rope
        return {name: Estimate.of(self.draws[name], rope) for name in self.model.contrasts}

    def table(self) -> pd.DataFrame:
        """One row per parameter and contrast."""
        self.require_convergence()
        rows = [
            (name, estimate.mean, estimate.sd, estimate.lower, estimate.upper, *self.mixing[name])
            for name, values in self.draws.items()
            for estimate in [Estimate.of(values, self.model.rope)]
        ]
        columns = ["parameter", "mean", "sd", "lower", "upper", "rhat", "ess_bulk"]
        return pd.DataFrame(rows, columns=columns)

    def require_convergence(self) -> None:
        if not self.diagnostics.converged:
            raise NotConvergedError(
                f"The fit of {self.model.formula} did not converge ({self.diagnostics}), so it "
                f"has no result. It needs R-hat under {MOST_RHAT}, bulk ESS over {LEAST_ESS} and "
                f"no divergences. Ask for more than {self.points.shape[1]} draws with --draws, "
                "and check that the priors suit the data."
            )


def fit(model: Model, *, draws: int = DRAWS, seed: int = SEED, progress: Progress = silent) -> Fit:
    """Four chains of `draws`. Poor mixing is met with longer, thinned chains, and divergences
    with smaller steps."""
    density = density_of(model)
    # Chains shorter than this usually fail the checks, and starting over costs more than going on.
    steps = 1000 if isinstance(density, Integrated) else 2000
    thin = min(math.ceil(steps / draws), MOST_THINNING)
    effort, caution, sampling_s = Effort(400, thin, TARGET_ACCEPTS[0]), 0, 0.0
    for attempt in itertools.count(1):
        rng = np.random.default_rng([seed, attempt])
        points, divergences, seconds = sample(density, draws, effort, int(rng.integers(2**32)))
        started = time.perf_counter()
        parameters = density.parameters(points.reshape(-1, density.size), rng)
        sampling_s += seconds + time.perf_counter() - started
        named = {name: x.reshape(CHAINS, -1) for name, x in _named(model, parameters).items()}
        checks = mixing(named)
        rhat, ess = np.array(list(checks.values())).T
        diagnostics = Diagnostics(divergences, float(rhat.max()), float(ess.min()))
        if diagnostics.converged or attempt == ATTEMPTS:
            break
        if not divergences and effort.thin == MOST_THINNING and attempt > 1:
            break
        progress(f"Not converged yet ({diagnostics}); sampling longer.")
        caution += divergences > 0
        thin = effort.thin if divergences else min(3 * effort.thin, MOST_THINNING)
        effort = Effort(1000, thin, TARGET_ACCEPTS[caution])
    return Fit(density, points, named, checks, diagnostics, effort, seed, sampling_s)


def _named(model: Model, parameters: Parameters) -> dict[str, Floats]:
    """As brms reports them: the intercept is that of the reference, with covariates at zero."""
    shift = parameters.slopes @ model.predictor_means
    if model.family == "ordinal":
        named = {
            f"threshold[{below}|{above}]": parameters.intercepts[:, at] + shift
            for at, (below, above) in enumerate(itertools.pairwise(model.categories))
        }
    else:
        named = {"intercept": parameters.intercepts[:, 0] - shift}
    named |= zip(model.predictors, parameters.slopes.T, strict=True)
    terms = ["intercept", *model.conditions[1:]]
    for group, factor in parameters.factors.items():
        sds = np.linalg.norm(factor, axis=2)
        unit = factor / sds[..., None]
        named |= {f"sd_{group}[{term}]": sd for term, sd in zip(terms, sds.T, strict=False)}
        for a, b in itertools.combinations(range(factor.shape[1]), 2):
            named[f"cor_{group}[{terms[a]},{terms[b]}]"] = (unit[:, a] * unit[:, b]).sum(axis=1)
    if parameters.sigma is not None:
        named["sigma"] = parameters.sigma
    for name, weights in model.contrasts.items():
        named[name] = parameters.slopes[:, : len(weights)] @ weights
    return named

"""Running nutpie on a density, and judging what comes back."""

import os
import time
import timeit
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from threadpoolctl import threadpool_limits

from refgame_analysis.densities import Density
from refgame_analysis.model import Floats

Progress: TypeAlias = Callable[[str], object]

CHAINS = 4
MOST_RHAT = 1.01
LEAST_ESS = 400
# Each gradient holds the GIL briefly. With less work than this per thread, they only queue for it.
GRADIENT_S_PER_THREAD = 20e-6


@dataclass(frozen=True)
class Effort:
    warmup: int
    thin: int
    target_accept: float


@dataclass(frozen=True)
class Diagnostics:
    divergences: int
    max_rhat: float
    min_ess_bulk: float

    @property
    def converged(self) -> bool:
        return not self.divergences and self.max_rhat < MOST_RHAT and self.min_ess_bulk > LEAST_ESS

    def __str__(self) -> str:
        return (
            f"R-hat {self.max_rhat:.3f}, bulk ESS {self.min_ess_bulk:,.0f}, "
            f"{self.divergences} divergences"
        )


def silent(message: str) -> None:
    """The `Progress` that says nothing."""


def sample(density: Density, draws: int, effort: Effort, seed: int) -> tuple[Floats, int, float]:
    """Points as (chain, draw, size), divergences (also in thinned-out steps), and seconds."""
    model, size = density.model, density.size
    threads = _useful_threads(density)
    with _without_notices():
        import nutpie
        from nutpie.compiled_pyfunc import from_pyfunc

        started = time.perf_counter()
        compiled = from_pyfunc(
            size,
            lambda: density,
            lambda *seeds: lambda x: {"x": x},
            [np.dtype(np.float64)],
            [(size,)],
            ["x"],
            make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-1, 1, size),
        )
        # The chains already fill the cores, and the matrices are too small to share out.
        with threadpool_limits(1):
            sampler = nutpie.sample(
                compiled,
                draws=draws * effort.thin,
                tune=effort.warmup,
                chains=CHAINS,
                cores=threads,
                seed=seed,
                target_accept=effort.target_accept,
                # Thresholds and slopes move together when conditions separate the levels well.
                low_rank_modified_mass_matrix=model.family == "ordinal",
                save_warmup=False,
                progress_bar=False,
                blocking=False,
            )
            # nutpie's own wait turns Ctrl-C into a shorter trace, which would pass for a result.
            try:
                trace = sampler.wait()
            except KeyboardInterrupt:
                sampler.cancel()
                raise
    points = np.ascontiguousarray(trace.posterior["x"].values[:, :: effort.thin])
    return points, int(trace.sample_stats["diverging"].sum()), time.perf_counter() - started


def mixing(draws: Mapping[str, Floats]) -> dict[str, tuple[float, float]]:
    """The rank-normalised R-hat and bulk ESS of each (chain, draw) array."""
    with _without_notices():
        import arviz

        return {
            name: (float(arviz.rhat(values)), float(arviz.ess(values, method="bulk")))
            for name, values in draws.items()
        }


def _useful_threads(density: Density) -> int:
    """Also compiles the density. Each chain has its own seed, so threads never change a result."""
    start = np.zeros(density.size)
    seconds = min(timeit.repeat(lambda: density(start), number=1, repeat=20))
    return max(1, min(int(seconds / GRADIENT_S_PER_THREAD), CHAINS, os.cpu_count() or 1))


@contextmanager
def _without_notices() -> Iterator[None]:
    """ArviZ and nutpie announce changes of their interfaces, which users cannot act on."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        yield

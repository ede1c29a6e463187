"""The chance that a study of a given size detects an effect on response time."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, stats
from threadpoolctl import threadpool_limits

from refgame.errors import InputError
from refgame.study.analysis_plan import AnalysisPlan
from refgame_analysis import plotting
from refgame_analysis.analyses import LEAST_PAIRS, Role, time_analysis
from refgame_analysis.densities import Integrated
from refgame_analysis.model import Model
from refgame_analysis.results import save_frame
from refgame_analysis.sampling import Progress, silent
from refgame_analysis.simulation import Lists, Truth, simulate_times
from refgame_analysis.trials import Trials, UnavailableError, order_conditions

MOST_PAIRS = 1000
WANTED_POWER = 0.8
LAPLACE_DRAWS = 16


def power_curve(
    lists: Lists,
    pairs: list[int],
    truth: Truth,
    plan: AnalysisPlan,
    *,
    role: Role = "director",
    simulations: int = 200,
    seed: int = 1,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Per number of pairs, how often the 95% interval excludes zero on the effect's side.

    Each simulated study goes through the plan's exclusions and priors. One that leaves too few
    trials to fit counts as a miss.
    """
    conditions = order_conditions({condition for one in lists for _, condition in one})
    _check(pairs, truth, conditions)
    mean = plan.director_intercept_mean if role == "director" else plan.matcher_intercept_mean
    rows = []
    for count in pairs:
        progress(f"Simulating {simulations} studies of {count} pairs")
        rng, detected = np.random.default_rng([seed, count]), 0
        with threadpool_limits(1):
            for _ in range(simulations):
                frame = simulate_times(
                    lists,
                    count,
                    truth,
                    rng,
                    column=f"{role}_rt_ms",
                    log_mean=mean,
                    reference=conditions[0],
                )
                detected += _detects(Trials("simulation", frame, plan), role, truth, rng)
        interval = stats.binomtest(detected, simulations).proportion_ci(method="wilson")
        rows.append((count, simulations, detected / simulations, interval.low, interval.high))
    return pd.DataFrame(rows, columns=["pairs", "simulations", "power", "lower", "upper"])


def chance_positive(model: Model, condition: str, rng: np.random.Generator) -> float:
    """The posterior probability that `condition` is slower than the others, without sampling.

    Given the SDs and correlations the contrast is exactly normal. Those few are averaged over a
    normal approximation at their mode, which takes a hundredth of a full fit's work.
    """
    density = Integrated(model)

    def downhill(x: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = density(x)
        return -value, -gradient

    mode = optimize.minimize(downhill, np.zeros(density.size), jac=True, method="L-BFGS-B").x
    steps = 1e-4 * np.eye(density.size)
    curvature = np.array([density(mode)[1] - density(mode + step)[1] for step in steps]) / 1e-4
    strengths, directions = np.linalg.eigh((curvature + curvature.T) / 2)
    noise = rng.standard_normal((LAPLACE_DRAWS, density.size))
    offsets = noise / np.sqrt(np.maximum(strengths, 0.25)) @ directions.T
    means, covariances = density.fixed_effects(np.vstack([mode + offsets, mode - offsets]))
    others = len(model.conditions) - 1
    weights = np.array([1 if name == condition else -1 / others for name in model.conditions])
    weights[0] = 0  # In place of the reference's slope, which is zero, stands the intercept.
    return float(stats.norm.cdf(means @ weights / np.sqrt(covariances @ weights @ weights)).mean())


def describe(curve: pd.DataFrame, truth: Truth) -> str:
    lines = [f"Chance of detecting {_effect(truth)}", _assumptions(truth), ""]
    lines.append("pairs  chance  (95% interval of the simulation)")
    lines += [
        f"{row.pairs:>5}{row.power:>8.0%}  ({row.lower:.0%} to {row.upper:.0%})"
        for row in curve.itertuples()
    ]
    enough = curve["pairs"][curve["power"] >= WANTED_POWER]
    if not truth.effect:
        verdict = "With no effect, these are the chances of a false alarm."
    elif len(enough):
        verdict = f"Of these sizes, {enough.iloc[0]} pairs is the least with {WANTED_POWER:.0%}."
    else:
        verdict = (
            f"None of these sizes reaches {WANTED_POWER:.0%}. "
            "If the curve is levelling off, more items will help more than more pairs."
        )
    return "\n".join([*lines, "", verdict])


def save_power(curve: pd.DataFrame, truth: Truth, folder: Path) -> Path:
    save_frame(folder / "power.csv", curve.round(4))
    with plotting.style():
        figure, (axes,) = plotting.panels(1, height=3.8, width=6.4)
        axes.fill_between(curve["pairs"], curve["lower"], curve["upper"], alpha=0.18, linewidth=0)
        axes.plot(curve["pairs"], curve["power"], marker="o", clip_on=False)
        axes.axhline(WANTED_POWER, **plotting.GUIDE)
        axes.set(xlabel="Pairs", ylabel="Chance of detection", xticks=curve["pairs"])
        plotting.as_shares(axes.yaxis)
        axes.set_ylim(0, 1)
        figure.suptitle(f"Detecting {_effect(truth)}")
        axes.set_title(_assumptions(truth), fontsize=8, fontweight="normal", loc="center", pad=12)
        for suffix, content in plotting.render(figure).items():
            (folder / f"power.{suffix}").write_bytes(content)
    return folder / "power.png"


def _detects(trials: Trials, role: Role, truth: Truth, rng: np.random.Generator) -> bool:
    try:
        model = time_analysis(trials, role).model
    except UnavailableError:
        return False
    if truth.condition not in model.conditions:
        return False
    chance = chance_positive(model, truth.condition, rng)
    return (chance > 0.975 and truth.effect >= 0) or (chance < 0.025 and truth.effect <= 0)


def _check(pairs: list[int], truth: Truth, conditions: list[str]) -> None:
    if not all(LEAST_PAIRS <= count <= MOST_PAIRS for count in pairs):
        raise InputError(f"--pairs: each number must be from {LEAST_PAIRS} to {MOST_PAIRS}.")
    if len(conditions) < 2:
        raise InputError("The study has one condition, so no effect to detect. Add another.")
    if truth.condition not in conditions:
        raise InputError(
            f"The study has no condition “{truth.condition}”. Say which has the effect: "
            f"--condition with one of {', '.join(conditions)}."
        )
    if not np.isfinite([value for value in vars(truth).values() if isinstance(value, float)]).all():
        raise InputError("The effect and the SDs must be numbers, such as -0.22 or 0.1.")


def _effect(truth: Truth) -> str:
    return f"{truth.condition} − rest = {truth.effect:g} log units".replace("-", "−")


def _assumptions(truth: Truth) -> str:
    return (
        f"Simulated SDs: trials {truth.sigma:g}, pairs {truth.pair_sd:g}, items {truth.item_sd:g}, "
        f"slopes {truth.slope_sd:g}; {truth.lost:.0%} of trials lost"
    )

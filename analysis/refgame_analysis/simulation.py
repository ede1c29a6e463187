"""Response times drawn from stated parameters, for planning and for checking the fits."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

Lists: TypeAlias = Sequence[Sequence[tuple[str, str]]]
"""Per list, each main trial's item and condition. Pairs take the lists in rotation."""

PAPER_SIZED: Lists = [
    list(itertools.product([f"item {n}" for n in range(1, 13)], ["fine", "basic", "coarse"]))
]


@dataclass(frozen=True)
class Truth:
    """In log units. The effect is the paper's; the spreads are assumptions of ours."""

    effect: float = -0.22
    """What `condition` adds to the time, against every other condition."""
    sigma: float = 0.45
    pair_sd: float = 0.2
    item_sd: float = 0.1
    slope_sd: float = 0.1
    lost: float = 0.15
    """The share of trials excluded at random, as wrong or unexpected ones would be."""
    condition: str = "basic"


def simulate_times(
    lists: Lists,
    n_pairs: int,
    truth: Truth,
    rng: np.random.Generator,
    *,
    column: str = "director_rt_ms",
    log_mean: float = 8.65,
    reference: str = "fine",
) -> pd.DataFrame:
    """One study, with new pairs and new item effects."""
    rows = [(f"pair {n + 1}", *trial) for n in range(n_pairs) for trial in lists[n % len(lists)]]
    frame = pd.DataFrame(rows, columns=["pair", "item", "condition"])
    condition, names = pd.factorize(frame["condition"])
    log_time = rng.normal(log_mean, truth.sigma, len(frame))
    log_time += truth.effect * (names == truth.condition)[condition]
    for group, sd in (("pair", truth.pair_sd), ("item", truth.item_sd)):
        member, members = pd.factorize(frame[group])
        slopes = rng.normal(0, truth.slope_sd, (len(members), len(names))) * (names != reference)
        log_time += rng.normal(0, sd, len(members))[member] + slopes[member, condition]
    return frame.assign(**{column: np.exp(log_time)})[rng.random(len(frame)) >= truth.lost]

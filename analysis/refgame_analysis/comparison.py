"""Comparing conditions on any score, such as the accuracy of trained agents."""

import numpy as np
import pandas as pd

from refgame.errors import InputError
from refgame_analysis.fitting import DRAWS, SEED, Fit, fit
from refgame_analysis.model import Model, Priors, encode, make_groups


def compare_conditions(
    frame: pd.DataFrame,
    *,
    reference: str,
    seed: int = SEED,
    draws: int = DRAWS,
    rope: float | None = None,
) -> Fit:
    """Fit `score ~ condition + (1 | world)` to one row per run, leaving out missing scores.

    The differences are in `.contrasts`, as `{condition}_minus_{reference}`. With one world the
    group term is left out. Priors follow the scores' SD s: Normal(mean, 2.5 s) for the intercept,
    Normal(0, 2.5 s) for differences and HalfNormal(s) for both SDs. The ROPE defaults to ±0.1 s.
    """
    frame = frame[np.isfinite(frame["score"].astype(float))]
    frame = frame.assign(condition=frame["condition"].map(str), world=frame["world"].map(str))
    others = sorted(set(frame["condition"]) - {reference})
    if not others or reference not in set(frame["condition"]):
        raise InputError(f"A comparison needs scores for “{reference}” and another condition.")
    scores = frame["score"].to_numpy(np.float64, copy=True)
    cells = pd.get_dummies(frame[["condition", "world"]]).to_numpy(np.float64)
    if np.allclose(cells @ np.linalg.lstsq(cells, scores)[0], scores, rtol=1e-9, atol=1e-12):
        raise InputError(
            "Condition and world explain these scores exactly, which leaves no variation between "
            "runs to compare them with. Add runs with other seeds."
        )
    conditions, spread = [reference, *others], float(scores.std(ddof=1))
    condition = encode(frame["condition"], conditions)
    model = Model(
        outcome="score",
        family="normal",
        observed=scores,
        conditions=conditions,
        condition=condition,
        groups=make_groups(frame, ["world"], condition, slopes=False),
        priors=Priors(float(scores.mean()), 2.5 * spread, 2.5 * spread, spread, spread),
        rope=0.1 * spread if rope is None else rope,
    )
    return fit(model, draws=draws, seed=seed)

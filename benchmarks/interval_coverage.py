"""How often the 95% interval covers a planted contrast, over 100 paper-sized simulated studies.

Each is fitted in full, untrimmed. The shortcut that `refgame power` takes is checked on the
same data: `shortcut_tail` is what it gives for a tail that the full fit puts at 0.025.
"""

import json
from dataclasses import replace

import numpy as np

from refgame_analysis import Trials, fit, time_analysis
from refgame_analysis.power import chance_positive
from refgame_analysis.simulation import PAPER_SIZED, Truth, simulate_times

STUDIES = 100
PAIRS = 30


def main() -> None:
    truth, covered, unconverged, means, tails = Truth(), 0, 0, [], []
    for seed in range(STUDIES):
        rng = np.random.default_rng(seed)
        trials = Trials("simulation", simulate_times(PAPER_SIZED, PAIRS, truth, rng))
        model = time_analysis(trials, trim=False).model
        fitted = fit(model, seed=seed)
        if not fitted.diagnostics.converged:
            unconverged += 1
            continue
        contrast = fitted.contrasts["basic_vs_rest"]
        covered += contrast.lower <= truth.effect <= contrast.upper
        means.append(contrast.mean)
        # Moving the data so that the interval ends at zero puts 2.5% of the posterior above it.
        basic = model.condition == model.conditions.index("basic")
        moved = replace(model, observed=model.observed * np.exp(-contrast.upper * basic))
        tails.append(chance_positive(moved, "basic", rng))
        print(f"{seed + 1} studies, {covered} covered", flush=True)
    figures = {
        "studies": STUDIES,
        "covered": covered,
        "not_converged": unconverged,
        "planted": truth.effect,
        "mean_estimate": round(float(np.mean(means)), 4),
        "shortcut_tail": round(float(np.mean(tails)), 4),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()

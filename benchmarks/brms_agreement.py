"""Every fit in a set of brms reference posteriors, refitted here with a bulk ESS of 4,000.

The reference data may not be redistributed; REFGAME_REFERENCE_DATA names its folder.
"""

import json
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from refgame_analysis import bayes_factor, fit
from tests.support.brms import gaps, reference_model

LEAST_ESS = 4000


def main() -> None:
    if not (folder := os.environ.get("REFGAME_REFERENCE_DATA")):
        print(json.dumps({"skipped": "REFGAME_REFERENCE_DATA is unset"}))
        return
    reference = json.loads(Path(folder, "brms", "reference.json").read_text())
    weighed, rows, factor = reference["log_bayes_factor"], [], {}
    for theirs in reference["fits"]:
        model = reference_model(Path(folder), theirs)
        ours = fit(model, draws=2000 if model.is_gaussian else 8000)
        while ours.diagnostics.min_ess_bulk < LEAST_ESS:
            ours = fit(model, draws=2 * ours.points.shape[1])
        found = gaps(ours, theirs)
        worst = max(found, key=lambda name: found[name][0])
        rows.append(
            {
                "fit": f"{theirs['data']} {theirs['outcome']}",
                "parameters": len(found),
                "worst": worst,
                "mean_gap_sd": round(found[worst][0], 3),
                "sd_gap_sd": round(max(gap for _, gap in found.values()), 3),
                "min_ess_bulk": round(ours.diagnostics.min_ess_bulk),
            }
        )
        print(rows[-1], flush=True)
        if all(theirs[key] == weighed[key] for key in ("data", "outcome")):
            result = bayes_factor(ours)
            factor = {"ln_bf": round(result.log_value, 3), "ln_bf_error": round(result.error, 3)}
    largest = max(row["mean_gap_sd"] for row in rows)
    figures = {"largest_gap_sd": largest, **factor, "brms_ln_bf": weighed["value"], "fits": rows}
    print(json.dumps(figures))
    sys.exit(largest > 0.15 or abs(factor["ln_bf"] - weighed["value"]) > 0.5)


if __name__ == "__main__":
    main()

"""A finished analysis, as `summary.json` and its tables, and as text for the terminal."""

import json
import math
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from refgame.concepts.tables import format_table
from refgame_analysis.analyses import Analysis
from refgame_analysis.bridge import BayesFactor, bayes_factor
from refgame_analysis.fitting import DRAWS, SEED, Estimate, Fit, NotConvergedError, fit
from refgame_analysis.predictive import typical_rates
from refgame_analysis.sampling import CHAINS, Progress, silent

SUMMARY_FORMAT = 1
SIMULATED = "Simulated data: bots played these games, and no time here is a person's."


@dataclass(frozen=True, eq=False)
class Result:
    analysis: Analysis
    fit: Fit
    bayes_factor: BayesFactor | None = None
    bayes_factor_problem: str | None = None

    @property
    def rates(self) -> dict[str, Estimate]:
        """For a yes-or-no outcome, a typical pair's probabilities and their differences."""
        if self.fit.model.family != "bernoulli":
            return {}
        self.fit.require_convergence()
        rates = typical_rates(self.fit)
        reference, *others = rates
        rates |= {f"{name}_minus_{reference}": rates[name] - rates[reference] for name in others}
        return {name: Estimate.of(draws, 0) for name, draws in rates.items()}

    def summary(self) -> dict[str, Any]:
        """Estimates are left out unless the fit converged."""
        fitted, model, selection = self.fit, self.fit.model, self.analysis.selection
        summary: dict[str, Any] = {
            "format": SUMMARY_FORMAT,
            "analysis": self.analysis.title,
            "players": selection.players,
            "simulated": selection.simulated,
            "formula": model.formula,
            "family": model.family,
            "reference": model.conditions[0],
            "priors": asdict(model.priors),
            "rope": [-model.rope, model.rope],
            "exclusions": [asdict(step) for step in selection.steps],
            "cutoff_ms": selection.cutoff_ms,
            "n_trials": len(model.observed),
            "n_pairs": selection.frame["pair"].nunique(),
            "n_items": selection.frame["item"].nunique(),
            "converged": fitted.diagnostics.converged,
            **{k: v if math.isfinite(v) else None for k, v in asdict(fitted.diagnostics).items()},
            "chains": CHAINS,
            "draws": fitted.points.shape[1],
            **asdict(fitted.effort),
            "seed": fitted.seed,
            "sampling_s": fitted.sampling_s,
            "versions": versions(),
        }
        if fitted.diagnostics.converged:
            summary["contrasts"] = {name: asdict(one) for name, one in fitted.contrasts.items()}
            summary["parameters"] = fitted.table().set_index("parameter").to_dict("index")
            for name, rate in self.rates.items():
                interval = {"mean": rate.mean, "lower": rate.lower, "upper": rate.upper}
                summary.setdefault("probabilities", {})[name] = interval
        if self.bayes_factor:
            summary["log_bayes_factor"] = self.bayes_factor.log_value
            summary["log_bayes_factor_error"] = self.bayes_factor.error
        return summary

    def summary_json(self) -> str:
        return json.dumps(self.summary(), indent=2, ensure_ascii=False) + "\n"

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "summary.json").write_text(self.summary_json(), encoding="utf-8")
        # An earlier fit's draws must not be taken for this one's.
        (folder / "draws.csv").unlink(missing_ok=True)
        if self.fit.diagnostics.converged:
            draws = pd.DataFrame({name: x.ravel() for name, x in self.fit.draws.items()})
            draws.insert(0, "chain", draws.index // self.fit.points.shape[1] + 1)
            save_frame(folder / "draws.csv", draws.round(6))

    def __str__(self) -> str:
        model, selection = self.fit.model, self.analysis.selection
        lines = [f"{self.analysis.title}, {selection.players}"]
        lines += [SIMULATED] * selection.simulated
        lines += [f"{model.formula}; {model.family}; reference {model.conditions[0]}", ""]
        lines.append(f"{'dropped':>8}{'left':>8}{'pairs':>7}")
        for step in selection.steps:
            dropped = "" if step.dropped is None or step is selection.steps[0] else step.dropped
            lines.append(f"{dropped:>8}{step.left:>8}{step.pairs_left:>7}  {step.name}")
        if not self.fit.diagnostics.converged:
            return "\n".join(lines)
        width = max(map(len, self.fit.contrasts), default=0) + 2
        unit = "log units" if model.family == "lognormal" else "log odds"
        lines += ["", f"{unit:<{width}}{'mean':>7}{'95% CrI':>19}{'pd':>9}  in ±{model.rope:g}"]
        for name, one in self.fit.contrasts.items():
            interval = f"[{one.lower:.3f}, {one.upper:.3f}]"
            lines.append(
                f"{name:<{width}}{one.mean:>7.3f}{interval:>19}{one.pd:>9.2%}{one.in_rope:>10.1%}"
            )
        if self.rates:
            lines += ["", "Probability for a typical pair and item"]
        for name, one in self.rates.items():
            lines.append(f"{name:<{width}}{one.mean:>7.1%}   [{one.lower:.1%}, {one.upper:.1%}]")
        if self.bayes_factor:
            lines += ["", f"{self.bayes_factor}, against the model without {model.predictor}"]
        return "\n".join([*lines, "", f"Converged: {self.fit.diagnostics}."])


def run(
    analysis: Analysis,
    *,
    draws: int = DRAWS,
    seed: int = SEED,
    with_bayes_factor: bool = False,
    progress: Progress = silent,
) -> Result:
    progress(f"Fitting: {analysis.title} ({len(analysis.model.observed):,} trials)")
    fitted = fit(analysis.model, draws=draws, seed=seed, progress=progress)
    if not (with_bayes_factor and fitted.diagnostics.converged):
        return Result(analysis, fitted)
    progress(f"Bayes factor: {analysis.title}")
    try:
        return Result(analysis, fitted, bayes_factor(fitted, progress=progress))
    except NotConvergedError as error:
        return Result(analysis, fitted, bayes_factor_problem=str(error))


def versions() -> dict[str, str]:
    return {name: version(name) for name in ("refgame", "nutpie", "arviz", "numba", "numpy")}


def format_frame(frame: pd.DataFrame) -> str:
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    columns = list(map(str, frame.columns))
    return format_table(columns, (dict(zip(columns, row, strict=True)) for row in rows))


def save_frame(path: Path, frame: pd.DataFrame) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(format_frame(frame).encode())

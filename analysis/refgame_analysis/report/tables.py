"""The report's tables, as data frames that are also saved as CSV."""

from collections.abc import Iterable
from dataclasses import asdict

import numpy as np
import pandas as pd

from refgame_analysis import cells
from refgame_analysis.model import Floats
from refgame_analysis.report.findings import Findings
from refgame_analysis.results import Result
from refgame_analysis.selection import Selection, partners, select_times
from refgame_analysis.trials import TIMES, Trials

ALL_LEVELS = [*cells.LEVELS, "other"]
RESAMPLES = 2000
MEASURES = dict(
    zip(
        TIMES,
        ["Director time", "Director typing onset", "Matcher time", "Matcher first click"],
        strict=True,
    )
)
# Kobrock, Uhlemann and Gotzner (2024). They give no intervals for the level-choice effects.
PUBLISHED = [
    ("director", "basic_vs_rest", -0.22, -0.36, -0.10, 0.9986),
    ("director-length", "basic_vs_rest", -0.10, -0.19, 0.00, 0.9807),
    ("matcher", "basic_vs_rest", -0.04, -0.12, 0.04, 0.8496),
    ("matcher", "coarse_vs_rest", 0.04, -0.07, 0.14, 0.7907),
    ("expected", "basic_minus_fine", 1.39, np.nan, np.nan, np.nan),
    ("expected", "coarse_minus_fine", 2.3, np.nan, np.nan, np.nan),
]


def contrast_label(name: str) -> str:
    return name.replace("_vs_rest", " − rest").replace("_minus_", " − ")


def resampled_means(
    values: "pd.Series[float]", pairs: "pd.Series[str]", rng: np.random.Generator
) -> Floats:
    """Whole pairs are resampled, as their trials go together. One pair alone gives NaN."""
    sums, counts = values.astype(float).groupby(pairs).agg(["sum", "count"]).to_numpy().T
    if len(sums) < 2:
        return np.full(RESAMPLES, np.nan)
    picks = rng.integers(len(sums), size=(RESAMPLES, len(sums)))
    return np.asarray(sums[picks].sum(axis=1) / counts[picks].sum(axis=1))


def bootstrap_mean(
    values: "pd.Series[float]", pairs: "pd.Series[str]", seed: int
) -> dict[str, float]:
    means = resampled_means(values, pairs, np.random.default_rng(seed))
    lower, upper = np.quantile(means, [0.025, 0.975])
    return {"mean": values.astype(float).mean(), "lower": lower, "upper": upper}


def participants(trials: Trials) -> pd.DataFrame:
    if trials.participants is None:
        return pd.DataFrame()
    outcomes = trials.participants["exit_reason"].replace("", "still taking part")
    table = trials.participants.assign(outcome=outcomes.str.replace("_", " "))
    return table.value_counts(["kind", "outcome"]).rename("participants").reset_index()


def games(trials: Trials) -> pd.DataFrame:
    director, matcher = trials.kinds
    seats = [" + ".join(sorted(two, reverse=True)) for two in zip(director, matcher, strict=True)]
    frame = trials.frame.assign(
        players=seats,
        partner=partners(trials),
        finished=trials.flag("pair_completed", default=True),
        excluded=trials.flag("pair_excluded", default=False),
    )
    per_game = frame.drop_duplicates(["players", "partner", "pair"])
    totals = {"games": ("pair", "size"), "finished": ("finished", "sum")}
    table = per_game.groupby(["players", "partner"]).agg(**totals, excluded=("excluded", "sum"))
    return table.reset_index()


def exclusions(results: Iterable[Result]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "analysis": result.analysis.title,
            "step": step.name,
            "dropped": step.dropped if at else None,
            "trials_left": step.left,
            "pairs_left": step.pairs_left,
        }
        for result in results
        for at, step in enumerate(result.analysis.selection.steps)
    ).convert_dtypes()


def level_shares(selection: Selection) -> pd.DataFrame:
    frame = selection.frame
    if "level" not in frame or frame["level"].isna().all():
        return pd.DataFrame()
    counts = pd.crosstab(frame["condition"], frame["level"])
    rows = [name for name in selection.conditions if name in counts.index]
    counts = counts.reindex(index=rows, columns=ALL_LEVELS, fill_value=0)
    totals = counts.sum(axis=1)
    return counts.div(totals, axis=0).assign(trials=totals).rename_axis(columns=None).reset_index()


def commonest_words(selection: Selection) -> pd.DataFrame:
    if "utterance" not in selection.frame or selection.frame["utterance"].isna().all():
        return pd.DataFrame()

    def commonest(words: "pd.Series[str]") -> str:
        counts = words.map(cells.label).value_counts().sort_index()
        top = counts.sort_values(ascending=False, kind="stable").head(3)
        return ", ".join(f"{word} ({count})" for word, count in top.items())

    spoken = selection.frame.dropna(subset="utterance")
    table = spoken.groupby(["item", "condition"])["utterance"].agg(commonest).unstack()
    table = table.reindex(columns=list(selection.conditions))
    return table.rename(columns="in {} displays".format).rename_axis(columns=None).reset_index()


def times(selection: Selection, seed: int) -> pd.DataFrame:
    rows = []
    for column, measure in MEASURES.items():
        if not selection.trials.has(column):
            continue
        frame = select_times(selection, column).frame
        for condition in selection.conditions:
            if len(part := frame[frame["condition"] == condition]):
                mean = bootstrap_mean(part[column], part["pair"], seed)
                row = {"measure": measure, "condition": condition, "trials": len(part)}
                row["median_ms"] = part[column].median()
                rows.append(row | {f"{name}_ms": value for name, value in mean.items()})
    return pd.DataFrame(rows)


def contrasts(results: Iterable[Result]) -> pd.DataFrame:
    return pd.DataFrame(
        {"analysis": result.analysis.title, "contrast": contrast_label(name), **asdict(estimate)}
        for result in results
        for name, estimate in result.fit.contrasts.items()
    )


def probabilities(results: Iterable[Result]) -> pd.DataFrame:
    rows = [
        (result.analysis.title, contrast_label(name), rate.mean, rate.lower, rate.upper)
        for result in results
        for name, rate in result.rates.items()
    ]
    return pd.DataFrame(rows, columns=["analysis", "case", "share", "share_lower", "share_upper"])


def bayes_factors(results: Iterable[Result]) -> pd.DataFrame:
    rows = [
        (result.analysis.title, factor.log_value, factor.error, factor.ratio)
        for result in results
        if (factor := result.bayes_factor)
    ]
    return pd.DataFrame(rows, columns=["analysis", "ln_bf", "error", "bayes_factor"])


def published(findings: Findings) -> pd.DataFrame:
    rows: list[tuple[object, ...]] = []
    for key, name, *theirs in PUBLISHED:
        result = findings.results.get(key)
        if not result or result.fit.model.conditions != ["fine", "basic", "coarse"]:
            continue
        ours = result.fit.contrasts[name]
        effect = result.analysis.title, contrast_label(name)
        source = "this simulation" if findings.simulated else "this study"
        rows.append((*effect, source, ours.mean, ours.lower, ours.upper, ours.pd))
        rows.append((*effect, "published", *theirs))
    columns = ["analysis", "contrast", "source", "mean", "lower", "upper", "pd"]
    return pd.DataFrame(rows, columns=columns)


def diagnostics(results: Iterable[Result]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "analysis": result.analysis.title,
            "trials": len(result.fit.model.observed),
            **asdict(result.fit.diagnostics),
            "thin": result.fit.effort.thin,
            "converged": "yes" if result.fit.diagnostics.converged else "no",
        }
        for result in results
    )


def parameters(results: Iterable[Result]) -> pd.DataFrame:
    return pd.DataFrame(
        {"analysis": result.analysis.title, **row}
        for result in results
        for row in result.fit.table().to_dict("records")
    )

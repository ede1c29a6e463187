"""The report's figures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.stats import gaussian_kde

from refgame_analysis.model import Floats, Model
from refgame_analysis.plotting import COLOURS, GUIDE, MARKERS, as_shares, legend_below, panels
from refgame_analysis.predictive import posterior_predictive, prior_predictive
from refgame_analysis.report.tables import ALL_LEVELS, contrast_label
from refgame_analysis.results import Result

# From dark to light with generality, so that the order survives printing in grey.
LEVEL_COLOURS = dict(zip(ALL_LEVELS, ["#08457E", "#4E9BD1", "#C3DEF1", "#E6B877"], strict=True))
SEATS = {"director": "Playing as director", "matcher": "Playing as matcher", "both": "Both seats"}


def level_shares(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, height=1.1 + 0.4 * len(table))
    _stacked(axes, table, list(table["condition"]), np.arange(len(table), dtype=float))
    axes.set_ylabel("Condition")
    legend_below(figure)
    return figure


def levels_side_by_side(table: pd.DataFrame) -> Figure:
    partners = table.groupby("partner", sort=False)
    figure, grid = panels(len(partners), height=1.2 + 0.27 * partners.size().max(), across=1)
    for axes, (partner, part) in zip(grid, partners, strict=True):
        places = np.arange(len(part)) + 0.5 * pd.factorize(part["condition"])[0]
        _stacked(axes, part, list(part["condition"] + ": " + part["director"]), places)
        axes.set_title(partner)
    legend_below(figure)
    return figure


def times(table: pd.DataFrame) -> Figure:
    measures = table.groupby("measure", sort=False)
    figure, grid = panels(len(measures), height=2.7)
    for axes, (measure, part) in zip(grid, measures, strict=True):
        places = np.arange(len(part))
        axes.vlines(places, part["lower_ms"] / 1000, part["upper_ms"] / 1000, linewidth=1.6)
        axes.plot(places, part["mean_ms"] / 1000, "o")
        axes.set(title=measure, xlim=(-0.5, len(part) - 0.5))
        axes.set_xticks(places, part["condition"], rotation=45 if len(part) > 3 else 0)
    grid[0].set_ylabel("Mean time (s)")
    return figure


def variants(table: pd.DataFrame, rope: float) -> Figure:
    """One panel per contrast, with a row for each fit."""
    fits = list(table["analysis"].unique())
    contrasts = table.groupby("contrast", sort=False)
    figure, grid = panels(len(contrasts), height=0.9 + 0.28 * len(fits), sharex=True, sharey=True)
    for axes, (contrast, part) in zip(grid, contrasts, strict=True):
        for row in part.itertuples():
            main = row.analysis.endswith(" time")
            colour = COLOURS[row.analysis.startswith("Matcher")]
            place = fits.index(row.analysis)
            axes.hlines(place, row.lower, row.upper, color=colour, linewidth=2 if main else 1)
            axes.plot(row.mean, place, "o", color=colour, mfc=colour if main else "white")
        _mark_rope(axes, rope)
        axes.set(title=contrast, xlabel="Log units", ylim=(len(fits) - 0.5, -0.5))
        axes.set_yticks(range(len(fits)), fits)
        axes.xaxis.set_major_locator(MaxNLocator(3))
    return figure


def posteriors(results: Sequence[Result]) -> Figure:
    figure, grid = panels(len(results), height=2.9, across=3)
    for axes, result in zip(grid, results, strict=True):
        model, contrasts = result.fit.model, result.fit.contrasts
        for place, (name, estimate) in enumerate(contrasts.items()):
            draws = result.fit.draws[name].ravel()
            along = np.linspace(np.quantile(draws, 0.0005), np.quantile(draws, 0.9995), 120)
            height = gaussian_kde(draws[:: max(1, len(draws) // 4000)])(along)
            top = place - 0.62 * height / height.max()
            axes.fill_between(along, place, top, color=COLOURS[0], alpha=0.35, linewidth=0)
            axes.hlines(place, estimate.lower, estimate.upper, color=COLOURS[0], linewidth=2)
            axes.plot(estimate.mean, place, "o", color=COLOURS[0], markersize=4)
        _mark_rope(axes, model.rope)
        axes.set_yticks(range(len(contrasts)), [_two_lines(name) for name in contrasts])
        axes.set(title=result.analysis.title, ylim=(len(contrasts) - 0.7, -0.8))
        axes.set_xlabel("Log units" if model.is_gaussian else "Log odds")
    return figure


def beside_published(table: pd.DataFrame) -> Figure:
    effects = list(dict.fromkeys(table["analysis"] + ": " + table["contrast"]))
    figure, (axes,) = panels(1, height=1.1 + 0.42 * len(effects))
    for at, (source, part) in enumerate(table.groupby("source", sort=False)):
        places = np.arange(len(part)) + 0.28 * at - 0.14
        axes.hlines(places, part["lower"], part["upper"], color=COLOURS[at])
        axes.plot(part["mean"], places, MARKERS[at], color=COLOURS[at], label=source)
    axes.axvline(0, **GUIDE)
    axes.set_yticks(range(len(effects)), effects)
    axes.set(xlabel="Log units", ylim=(len(effects) - 0.5, -0.5))
    legend_below(figure)
    return figure


def time_checks(results: Sequence[Result], seed: int) -> Figure:
    figure, grid = panels(2 * len(results), height=2.3, across=2)
    for axes, (result, stage, replicates) in zip(grid, _replicates(results, seed), strict=True):
        observed, logs = np.log10(result.fit.model.observed), np.log10(replicates[:40])
        limits = np.quantile(np.append(logs, observed), [0.001, 0.999])
        along = np.linspace(limits[0] - 0.1, limits[1] + 0.1, 150)
        real = gaussian_kde(observed)(along)
        for one in logs:
            faint = gaussian_kde(one[:: max(1, len(one) // 1000)])(along)
            axes.plot(along, faint, color=COLOURS[5], alpha=0.4, linewidth=0.7, label="predicted")
        axes.plot(along, real, color="black", linewidth=1.6, label="observed")
        ticks = [
            t for t in (0.1, 0.3, 1, 3, 10, 30, 100) if along[0] <= np.log10(t) + 3 <= along[-1]
        ]
        axes.set_xticks(np.log10(ticks) + 3, [f"{tick:g}" for tick in ticks])
        axes.set(title=f"{result.analysis.title}: {stage}", xlabel="Seconds", ylabel="Density")
        axes.set(yticks=[], ylim=(0, real.max() * (2.5 if stage == "prior" else 1.3)))
    legend_below(figure)
    return figure


def choice_checks(results: Sequence[Result], seed: int) -> Figure:
    figure, grid = panels(2 * len(results), height=2.2, across=2, sharex=True)
    for axes, (result, stage, replicates) in zip(grid, _replicates(results, seed), strict=True):
        model = result.fit.model
        predicted, observed = _shares(model, replicates), _shares(model, model.observed[None])
        places = np.arange(len(observed))
        lower, upper = np.quantile(list(predicted.values()), [0.025, 0.975], axis=1)
        axes.hlines(places, lower, upper, color=COLOURS[5], linewidth=6, label="predicted (95%)")
        real = np.ravel(list(observed.values()))
        axes.plot(real, places, "o", color="black", markersize=3.5, label="observed")
        axes.set_yticks(places, list(observed) if stage == "prior" else [""] * len(places))
        axes.set(title=f"{result.analysis.title}: {stage}", ylim=(len(places) - 0.5, -0.5))
        axes.set_xlim(-0.03, 1.03)
        as_shares(axes.xaxis)
    legend_below(figure)
    return figure


def traces(results: Sequence[Result]) -> Figure:
    figure, grid = panels(len(results), height=1.8, across=2)
    for axes, result in zip(grid, results, strict=True):
        slowest = min(result.fit.mixing, key=lambda name: result.fit.mixing[name][1])
        axes.plot(result.fit.draws[slowest].T, linewidth=0.4, alpha=0.7, rasterized=True)
        axes.set(title=f"{result.analysis.title}\n{slowest}", xlabel="Draw")
    return figure


def learning_curves(table: pd.DataFrame) -> Figure:
    """Pairs with no machine have no one seat, so their curve stands in every panel."""
    names = list(table["partner"].unique())
    seats = [seat for seat in ("matcher", "director") if seat in set(table["seat"])] or ["both"]
    figure, grid = panels(len(seats), height=3.4, sharey=True)
    for axes, seat in zip(grid, seats, strict=True):
        shown = table[table["seat"].isin([seat, "both"])]
        for (partner, _), part in shown.groupby(["partner", "seat"]):
            at = names.index(partner) % len(COLOURS)
            middle, colour = (part["first_trial"] + part["last_trial"]) / 2, COLOURS[at]
            band = part["share_lower"], part["share_upper"]
            axes.fill_between(middle, *band, color=colour, alpha=0.15, linewidth=0)
            line, label = f"-{MARKERS[at]}", f"with {partner}"
            axes.plot(middle, part["accuracy"], line, color=colour, markersize=4, label=label)
        axes.set(title=SEATS[seat], xlabel="Trial", ylim=(-0.03, 1.03))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        as_shares(axes.yaxis)
    grid[0].set_ylabel("Correct")
    legend_below(figure)
    return figure


def _stacked(axes: Axes, table: pd.DataFrame, labels: list[str], places: Floats) -> None:
    left = np.zeros(len(table))
    for level, colour in LEVEL_COLOURS.items():
        shares = table[level].to_numpy()
        bars = axes.barh(places, shares, left=left, color=colour, label=level)
        texts = [f"{share:.0%}" if share >= 0.055 else "" for share in shares]
        ink = "white" if level == "subordinate" else "black"
        axes.bar_label(bars, texts, label_type="center", color=ink, fontsize=8)
        left = left + shares
    axes.set_yticks(places, labels)
    axes.set(xlim=(0, 1), xlabel="Share of utterances")
    axes.invert_yaxis()
    as_shares(axes.xaxis)


def _mark_rope(axes: Axes, rope: float) -> None:
    axes.axvspan(-rope, rope, color="#C8C8C8", linewidth=0, zorder=0)
    axes.axvline(0, **GUIDE)


def _two_lines(contrast: str) -> str:
    return contrast_label(contrast).replace(" − ", "\n− ")


def _replicates(results: Sequence[Result], seed: int) -> list[tuple[Result, str, Floats]]:
    rng = np.random.default_rng(seed)
    return [
        (result, stage, replicates)
        for result in results
        for stage, replicates in (
            ("prior", prior_predictive(result.fit.model, rng)),
            ("posterior", posterior_predictive(result.fit, rng)),
        )
    ]


def _shares(model: Model, outcomes: Floats) -> dict[str, Floats]:
    """Per condition, each replicate's share of every category, or of yes."""
    categories = {f": {name}": code for code, name in enumerate(model.categories)} or {"": 1}
    return {
        condition + suffix: (outcomes[:, model.condition == at] == code).mean(axis=1)
        for at, condition in enumerate(model.conditions)
        for suffix, code in categories.items()
    }

"""`refgame fit-rt`, `fit-levels`, `report` and `power`."""

import errno
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from refgame.cli.options import StudyArgument
from refgame.errors import InputError

if TYPE_CHECKING:
    from refgame_analysis import Analysis, Trials

Data = Annotated[Path, typer.Argument(help="An export folder, or a CSV or xlsx table of trials.")]
Exclusions = Annotated[
    Literal["paper", "none"] | None,
    typer.Option(help="The paper's exclusions, or none. Default: the study's plan, else paper."),
]
FitFolder = Annotated[Path | None, typer.Option(help="A folder for summary.json and draws.csv.")]
Draws = Annotated[int, typer.Option(min=10, max=50_000, help="Draws kept from each of 4 chains.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
BayesFactor = Annotated[
    bool, typer.Option("--bayes-factor", help="Also weigh the model against one with no effect.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option(metavar="OURS=THEIRS", help="The table's name for a column, as in pair=dyad."),
]
Reference = Annotated[
    str | None,
    typer.Option(help="The condition to compare with. Default: fine, or the first from A to Z."),
]
Expect = Annotated[
    list[str] | None,
    typer.Option(metavar="CONDITION=LEVEL", help="The level that a condition of yours calls for."),
]
Partner = Annotated[
    str | None, typer.Option(help="Fit the games with this bot or agent instead of human pairs.")
]
Plan = Annotated[
    Path | None,
    typer.Option(help="A study.toml whose [analysis] table replaces the export's plan."),
]


def fit_rt(
    data: Data,
    role: Annotated[Literal["director", "matcher"], typer.Option(help="Whose time.")] = "director",
    exclusions: Exclusions = None,
    out: FitFolder = None,
    onset: Annotated[
        bool, typer.Option("--onset", help="Fit the time to the first key or click.")
    ] = False,
    length: Annotated[
        bool, typer.Option("--length", help="Add the utterance's length as a predictor.")
    ] = False,
    untrimmed: Annotated[
        bool,
        typer.Option("--untrimmed", help="Keep the slow trials, and exclude the rest as usual."),
    ] = False,
    bayes_factor: BayesFactor = False,
    draws: Draws = 1000,
    seed: Seed = 1,
    column: Columns = None,
    reference: Reference = None,
    expect: Expect = None,
    partner: Partner = None,
    plan: Plan = None,
) -> None:
    """Fit the response-time model and print its contrasts.

    Example: refgame fit-rt export --role director --out fits/director
    """
    from refgame_analysis import time_analysis

    trials = _load(data, exclusions, column, reference, expect, plan)
    analysis = time_analysis(
        trials, role, onset=onset, length=length, trim=not untrimmed, partner=partner
    )
    _fit(analysis, out, draws, seed, bayes_factor)


def fit_levels(
    data: Data,
    model: Annotated[
        Literal["expected", "ordinal", "success"],
        typer.Option(help="Whether the level was expected, which it was, or success given that."),
    ] = "expected",
    exclusions: Exclusions = None,
    out: FitFolder = None,
    bayes_factor: BayesFactor = False,
    draws: Draws = 1000,
    seed: Seed = 1,
    column: Columns = None,
    reference: Reference = None,
    expect: Expect = None,
    partner: Partner = None,
    plan: Plan = None,
) -> None:
    """Fit a model of the directors' level choices and print its contrasts.

    Example: refgame fit-levels export --model ordinal --out fits/levels
    """
    from refgame_analysis import level_analysis

    trials = _load(data, exclusions, column, reference, expect, plan)
    _fit(level_analysis(trials, model, partner=partner), out, draws, seed, bayes_factor)


def report(
    data: Data,
    out: Annotated[Path, typer.Option(help="A folder for report.html, figures and tables.")] = Path(
        "report"
    ),
    exclusions: Exclusions = None,
    bayes_factors: Annotated[
        bool, typer.Option(help="Bayes factors for the main models; they take the longest.")
    ] = True,
    draws: Draws = 1000,
    seed: Seed = 1,
    column: Columns = None,
    reference: Reference = None,
    expect: Expect = None,
    partner: Partner = None,
    plan: Plan = None,
) -> None:
    """Run the whole analysis and write it up as one page, with its figures and tables.

    Example: refgame report export --out report
    """
    from refgame_analysis.report import write_report

    trials = _load(data, exclusions, column, reference, expect, plan)
    _check_folder(out)
    page = write_report(
        trials,
        out,
        draws=draws,
        seed=seed,
        bayes_factors=bayes_factors,
        partner=partner,
        progress=_progress,
    )
    typer.echo(f"Open {page}")


def power(
    study: StudyArgument = None,
    condition: Annotated[str, typer.Option(help="The condition with the effect.")] = "basic",
    effect: Annotated[
        float,
        typer.Option(min=-3, max=3, help="That condition minus the others, in log units."),
    ] = -0.22,
    pairs: Annotated[str, typer.Option(help="Numbers of pairs to try.")] = "5,10,20,30,45,60",
    role: Annotated[Literal["director", "matcher"], typer.Option(help="Whose time.")] = "director",
    simulations: Annotated[
        int, typer.Option(min=10, max=10_000, help="Simulated studies per number of pairs.")
    ] = 200,
    sigma: Annotated[float, typer.Option(min=0.01, max=3, help="SD between trials.")] = 0.45,
    pair_sd: Annotated[float, typer.Option(min=0, max=3, help="SD between pairs.")] = 0.2,
    item_sd: Annotated[float, typer.Option(min=0, max=3, help="SD between items.")] = 0.1,
    slope_sd: Annotated[
        float, typer.Option(min=0, max=3, help="SD of an effect between pairs and between items.")
    ] = 0.1,
    lost: Annotated[
        float, typer.Option(min=0, max=0.9, help="Share of wrong or unexpected trials.")
    ] = 0.15,
    seed: Seed = 1,
    out: Annotated[Path, typer.Option(help="A folder for the plot and its table.")] = Path("power"),
) -> None:
    """Simulate the study's design, and plot the chance of detecting an effect on time.

    Example: refgame power study.toml --effect -0.1 --pairs 20,40,60
    """
    from refgame.study.source import load_study
    from refgame_analysis.power import describe, power_curve, save_power
    from refgame_analysis.simulation import Truth

    counts = pairs.replace(",", " ").split()
    if not counts or not all(count.isdecimal() for count in counts):
        raise InputError(f"--pairs {pairs}: write whole numbers with commas, as in 10,20,30.")
    loaded = load_study(study)
    _check_folder(out)
    lists = [[(d.item, d.condition) for d in one if not d.practice] for one in loaded.lists]
    truth = Truth(effect, sigma, pair_sd, item_sd, slope_sd, lost, condition)
    curve = power_curve(
        lists,
        sorted(set(map(int, counts))),
        truth,
        loaded.settings.analysis,
        role=role,
        simulations=simulations,
        seed=seed,
        progress=_progress,
    )
    typer.echo(describe(curve, truth))
    typer.echo(f"Open {save_power(curve, truth, out)}")


def _load(
    data: Path,
    exclusions: str | None,
    columns: list[str] | None,
    reference: str | None,
    expect: list[str] | None,
    plan: Path | None,
) -> "Trials":
    from refgame_analysis.trials import load_trials, read_plan

    trials = load_trials(
        data,
        columns=_assignments("--column", columns, "pair=dyad"),
        reference=reference,
        expect=_assignments("--expect", expect, "narrow=subordinate"),
        plan=read_plan(plan) if plan else None,
    )
    return trials.with_plan(exclusions=exclusions) if exclusions else trials


def _assignments(option: str, texts: list[str] | None, example: str) -> dict[str, str]:
    parts = [text.partition("=") for text in texts or []]
    for name, sign, value in parts:
        if not (name and value):
            raise InputError(f"{option} {name}{sign}{value}: write it like {option} {example}.")
    return {name: value for name, _, value in parts}


def _fit(analysis: "Analysis", out: Path | None, draws: int, seed: int, weigh: bool) -> None:
    from refgame_analysis import run

    if out:
        _check_folder(out)
    result = run(analysis, draws=draws, seed=seed, with_bayes_factor=weigh, progress=_progress)
    typer.echo(result)
    if out:
        result.save(out)
    result.fit.require_convergence()
    if result.bayes_factor_problem:
        raise InputError(result.bayes_factor_problem)


def _check_folder(out: Path) -> None:
    """Refuse a bad path before the long work, not after it."""
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(nearest))


def _progress(message: str) -> None:
    typer.echo(message, err=True)

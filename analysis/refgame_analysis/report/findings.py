"""Running every analysis that the data support."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from refgame_analysis.analyses import (
    CHOICE_TITLES,
    Analysis,
    Role,
    level_analysis,
    time_analysis,
    time_title,
)
from refgame_analysis.results import Result, run
from refgame_analysis.sampling import Progress
from refgame_analysis.selection import Selection, is_simulated, partners, select_games
from refgame_analysis.trials import Trials, UnavailableError

ROLES: tuple[Role, ...] = ("director", "matcher")
VARIANTS: dict[str, dict[str, bool]] = {
    "": {},
    "-onset": {"onset": True},
    "-length": {"length": True},
    "-untrimmed": {"trim": False},
}
MAIN = ("director", "matcher", "expected", "ordinal", "success")
WEIGHED = ("director", "matcher", "expected")


@dataclass
class Findings:
    trials: Trials
    seed: int
    games: Selection | None = None
    """The trials of the players whom the models describe, if there are any."""
    attempts: dict[str, Result] = field(default_factory=dict)
    """Every fit by its folder's name, converged or not."""
    gaps: dict[str, str] = field(default_factory=dict)
    """By title, why there is no result."""

    @property
    def simulated(self) -> bool:
        return is_simulated(self.trials)

    @property
    def results(self) -> dict[str, Result]:
        return {key: one for key, one in self.attempts.items() if one.fit.diagnostics.converged}

    def among(self, *keys: str) -> dict[str, Result]:
        return {key: self.results[key] for key in keys if key in self.results}

    def times(self, role: str) -> dict[str, Result]:
        return self.among(*(role + suffix for suffix in VARIANTS))


def gather(
    trials: Trials, partner: str | None, draws: int, seed: int, weigh: bool, progress: Progress
) -> Findings:
    findings, refusals = Findings(trials, seed), []

    def note(title: str, error: UnavailableError) -> None:
        refusals.append(error)
        # The page may be published, so it does not give the file's path.
        reason = " ".join(error.problems).replace(f"{trials.source}: has", "The table has")
        reason = reason.replace(f"{trials.source}: ", "")
        findings.gaps[title] = reason[0].upper() + reason[1:]

    # All are prepared before any is fitted, so that bad input is refused at once.
    analyses = {}
    try:
        findings.games = select_games(trials, partner)
    except UnavailableError as error:
        if partner:
            raise
        note("Models of time and level choice", error)
    for key, (title, prepare) in _planned(trials, partner).items() if findings.games else ():
        try:
            analyses[key] = prepare()
        except UnavailableError as error:
            note(title, error)
    # A running study's export is worth describing before it can be fitted; a lone table is not.
    if not analyses and trials.participants is None and (partners(trials) == "").all():
        raise refusals[0]

    for done, (key, analysis) in enumerate(analyses.items()):
        result = findings.attempts[key] = run(
            analysis,
            draws=draws,
            seed=seed,
            with_bayes_factor=weigh and key in WEIGHED,
            progress=partial(_numbered, progress, f"{done + 1}/{len(analyses)}"),
        )
        if not result.fit.diagnostics.converged:
            findings.gaps[analysis.title] = f"Did not converge ({result.fit.diagnostics})."
        if result.bayes_factor_problem:
            findings.gaps[f"{analysis.title}: Bayes factor"] = result.bayes_factor_problem
    for title, reason in findings.gaps.items():
        progress(f"No result for “{title}”. {reason}")
    return findings


def _planned(trials: Trials, partner: str | None) -> dict[str, tuple[str, Callable[[], Analysis]]]:
    planned: dict[str, tuple[str, Callable[[], Analysis]]] = {}
    for role in ROLES:
        for suffix, options in VARIANTS.items():
            if "trim" not in options or trials.plan.exclusions == "paper":
                prepare = partial(time_analysis, trials, role, partner=partner, **options)
                planned[role + suffix] = time_title(role, **options), prepare
    for model, title in CHOICE_TITLES.items():
        planned[model] = title, partial(level_analysis, trials, model, partner=partner)
    return planned


def _numbered(progress: Progress, number: str, message: str) -> None:
    progress(f"[{number}] {message}")

"""The whole analysis as one self-contained page, with its figures and tables as files."""

from pathlib import Path

from refgame_analysis import plotting
from refgame_analysis.fitting import DRAWS, SEED
from refgame_analysis.report.findings import gather
from refgame_analysis.report.page import save_page
from refgame_analysis.report.sections import sections
from refgame_analysis.sampling import Progress, silent
from refgame_analysis.trials import Trials

__all__ = ["write_report"]


def write_report(
    trials: Trials,
    folder: Path | str,
    *,
    draws: int = DRAWS,
    seed: int = SEED,
    bayes_factors: bool = True,
    partner: str | None = None,
    progress: Progress = silent,
) -> Path:
    """Write `report.html`, `figures/`, `tables/` and `fits/`, and return the page's path.

    An analysis that the data cannot support, or that does not converge, is named with the reason.
    """
    findings = gather(trials, partner, draws, seed, bayes_factors, progress)
    progress("Drawing the figures")
    with plotting.style():
        return save_page(findings, sections(findings), Path(folder))

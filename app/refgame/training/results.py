"""A sweep's finished runs by cell, and how each cell stands against the published figures."""

import functools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from refgame.concepts.tables import read_table
from refgame.training.folders import finished_metrics
from refgame.training.settings import CONDITIONS, Settings, make_settings

PUBLISHED_FILE = Path(__file__).with_name("published.csv")
"""Means and SDs of five runs, from the tables and stored results of Kobrock (2026)."""
LEAST_TOLERANCE = 0.02


class Spread(NamedTuple):
    mean: float
    sd: float | None


@dataclass(frozen=True)
class Cell:
    """One preset, world and condition."""

    settings: Settings
    """Those of its first seed."""
    planned: int
    runs: list[dict[str, Any]]
    """The measures of its finished runs."""

    def scores(self, measure: str) -> list[float]:
        return [run[measure] for run in self.runs if run.get(measure) is not None]

    def ours(self, measure: str) -> Spread | None:
        """With the population SD, as most published tables have it."""
        if not (scores := self.scores(measure)):
            return None
        return Spread(statistics.fmean(scores), statistics.pstdev(scores) if scores[1:] else None)

    def printed(self, measure: str) -> tuple[str, str]:
        """The published mean and SD with their own decimals; empty where there is none."""
        settings = self.settings
        key = settings.preset, settings.world, settings.condition, measure
        return _published().get(key, ("", ""))

    def published(self, measure: str) -> Spread | None:
        mean, sd = self.printed(measure)
        return Spread(float(mean), float(sd) if sd else None) if mean else None

    @functools.cached_property
    def changes(self) -> dict[str, Any]:
        """The settings that differ from the preset's."""
        ours = self.settings
        world = ours.attributes, ours.values
        preset = make_settings(ours.preset, world, ours.condition, ours.seed, check=False)
        return {name: value for name, value in ours if value != getattr(preset, name)}

    def agrees(self, measure: str) -> bool | None:
        """Within two published SDs, or 0.02 if that is wider. None without a fair comparison."""
        ours, theirs = self.ours(measure), self.published(measure)
        if not ours or not theirs or self.changes or len(self.runs) < self.planned:
            return None
        # Without an SD, only scores from 0 to 1 have a tolerance.
        if theirs.sd is None and theirs.mean > 1:
            return None
        return abs(ours.mean - theirs.mean) <= max(2 * (theirs.sd or 0), LEAST_TOLERANCE)


def collect_cells(runs: Sequence[Settings], out: Path) -> list[Cell]:
    grid: dict[tuple[int, ...], list[Settings]] = {}
    for run in runs:
        study, condition = (
            list(CONDITIONS).index(run.preset),
            CONDITIONS[run.preset].index(run.condition),
        )
        grid.setdefault((study, run.attributes, run.values, condition), []).append(run)
    cells = []
    for _, seeds in sorted(grid.items()):
        found = [finished_metrics(run, out / run.name) for run in seeds]
        cells.append(Cell(seeds[0], len(seeds), [run for run in found if run]))
    return cells


@functools.cache
def _published() -> dict[tuple[str, ...], tuple[str, str]]:
    keys = ["preset", "world", "condition", "measure"]
    rows = [row.cells for row in read_table(PUBLISHED_FILE, keys).rows]
    return {tuple(row[key] for key in keys): (row["mean"], row["sd"]) for row in rows}

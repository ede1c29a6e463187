"""The sweep page's figures: a row per measure, a column per world, a line per condition."""

import base64
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from refgame.training.results import Cell

# Okabe and Ito's colours, with markers that differ too.
STYLES = [("#D55E00", "s"), ("#0072B2", "o")]
PANEL_INCHES = 3.3, 2.2
DPI = 130
PAGE_PX_PER_INCH = 80
BREAKDOWNS = [
    (
        "NMI by concept level and context, on the training games.",
        "train",
        ["level", "context"],
        {"NMI": "nmi"},
    ),
    (
        "NMI and message length from generic to specific concepts, on the training games.",
        "train",
        ["level"],
        {"NMI": "nmi", "Message length": "message_length"},
    ),
    (
        "Effectiveness and consistency from generic to specific concepts, on the training games.",
        "train",
        ["level"],
        {"Effectiveness": "effectiveness", "Consistency": "consistency"},
    ),
    (
        "NMI and message length from coarse to fine contexts, on the training games.",
        "train",
        ["context"],
        {"NMI": "nmi", "Message length": "message_length"},
    ),
    (
        "The listener's errors by level and context, on the test concepts.",
        "test",
        ["level", "context"],
        {"Targets missed": "missed_targets", "Distractors accepted": "accepted_distractors"},
    ),
]

Points = Iterable[tuple[Any, float | None]]
Curve = Callable[[Mapping[str, Any]], Points]
"""One run's points, from its measures."""


class Picture(NamedTuple):
    caption: str
    source: str
    width_px: int


def draw_figures(cells: Sequence[Cell]) -> Iterator[Picture]:
    """For the cells of one preset."""
    yield _draw(cells, "Learning curves.", "Epoch", {"Validation accuracy": _learning})
    for caption, split, by, measures in BREAKDOWNS:
        across = " (above) and ".join(by).capitalize()
        yield _draw(cells, caption, across, _broken_down(split, by, measures))
    for name, speaker in [("zipf", "literal"), ("rsa_zipf", "RSA")]:
        if any(cell.scores(name) for cell in cells):
            yield _draw(
                cells,
                f"Zipf curves of the {speaker} speaker's test messages.",
                "Rank",
                {"Frequency": _ranked(name, "frequency"), "Length": _ranked(name, "length")},
            )


def _learning(run: Mapping[str, Any]) -> Points:
    return zip(run["learning_curve"]["epoch"], run["learning_curve"]["accuracy"], strict=True)


def _broken_down(split: str, by: list[str], measures: Mapping[str, str]) -> dict[str, Curve]:
    def curve(measure: str) -> Curve:
        return lambda run: [
            (row[by[0]] if len(by) == 1 else f"{row['level']}\n{row['context']}", row[measure])
            for row in run["breakdown"]
            if row["split"] == split
            and by == [k for k in ("level", "context") if row[k] is not None]
        ]

    return {label: curve(measure) for label, measure in measures.items()}


def _ranked(name: str, measure: str) -> Curve:
    return lambda run: enumerate(run[name][measure], 1)


def _draw(cells: Sequence[Cell], caption: str, across: str, curves: Mapping[str, Curve]) -> Picture:
    worlds = list(dict.fromkeys(cell.settings.world for cell in cells))
    width, height = PANEL_INCHES[0] * len(worlds) + 0.6, PANEL_INCHES[1] * len(curves) + 0.7
    figure = Figure((width, height), layout="constrained")
    panels = figure.subplots(len(curves), len(worlds), sharey="row", squeeze=False)
    for row, (label, curve) in zip(panels, curves.items(), strict=True):
        row[0].set_ylabel(label)
        for panel, world in zip(row, worlds, strict=True):
            _draw_panel(panel, [cell for cell in cells if cell.settings.world == world], curve)
    for top, bottom, world in zip(panels[0], panels[-1], worlds, strict=True):
        top.set_title(world, fontsize=11)
        bottom.set_xlabel(across)
    lines = {line.get_label(): line for panel in panels.flat for line in panel.lines}
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=2, frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=DPI)
    source = "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
    return Picture(caption, source, round(width * PAGE_PX_PER_INCH))


def _draw_panel(panel: Axes, cells: Sequence[Cell], curve: Curve) -> None:
    lines: list[dict[Any, list[float]]] = [defaultdict(list) for _ in cells]
    for cell, line in zip(cells, lines, strict=True):
        for run in cell.runs:
            for x, y in curve(run):
                line[x] += [] if y is None else [y]
    steps = sorted({x for line in lines for x in line})
    named = bool(steps) and isinstance(steps[0], str)
    for cell, line, (colour, marker) in zip(cells, lines, STYLES, strict=False):
        if not cell.runs:
            continue
        xs = np.arange(len(steps)) if named else steps
        means, sds = (
            np.array([summary(line[x]) if line[x] else np.nan for x in steps])
            for summary in (np.mean, np.std)
        )
        size = 4 if len(steps) < 20 else 2
        label = cell.settings.condition
        panel.plot(xs, means, label=label, color=colour, marker=marker, markersize=size, lw=1.3)
        panel.fill_between(xs, means - sds, means + sds, color=colour, alpha=0.15, linewidth=0)
    if named:
        panel.set_xticks(range(len(steps)), steps)
    else:
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    panel.spines[["top", "right"]].set_visible(False)

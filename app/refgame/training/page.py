"""A sweep as one self-contained page, with its numbers in two tables beside it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from refgame import resources
from refgame.agents.checkpoints import write_whole
from refgame.concepts.tables import write_table
from refgame.errors import InputError
from refgame.training.figures import draw_figures
from refgame.training.results import Cell, collect_cells
from refgame.training.settings import Settings
from refgame_analysis.comparison import compare_conditions
from refgame_analysis.fitting import Estimate, NotConvergedError

PAGE_NAME = "index.html"
IDENTITY = ["preset", "world", "condition"]
ENTROPIES = ["nmi", "effectiveness", "consistency"]
ACCURACIES = ["train_accuracy", "validation_accuracy", "test_accuracy"]
LEXICONS = ["lexicon_size", "rsa_lexicon_size", "informativeness", "rsa_informativeness"]


class Study(NamedTuple):
    title: str
    published: dict[str, list[str]]
    """Each table's measures, without their `published_`."""
    plain: dict[str, list[str]]
    compared: list[str]


STUDIES = {
    "context": Study(
        "Context (case study 2)",
        {"Accuracy (Table 6.4)": ACCURACIES, "Entropy scores and topsim": [*ENTROPIES, "topsim"]},
        {"Accuracy": ACCURACIES, "Language": [*ENTROPIES, "topsim", "message_length"]},
        ["test_accuracy", *ENTROPIES],
    ),
    "pragmatics": Study(
        "Pragmatics (case study 3)",
        {
            "Training": [*ACCURACIES[:2], "epochs", "train_length"],
            "Entropy scores (Table 7.3)": ENTROPIES,
            "Test accuracy (Table 7.4)": ["test_accuracy", "rsa_test_accuracy"],
            "Lexicon size (Table 7.5) and informativeness": LEXICONS,
        },
        {
            "Accuracy and entropy scores": [*ACCURACIES[1:], "rsa_test_accuracy", *ENTROPIES],
            "Test messages": ["message_length", "rsa_message_length", *LEXICONS],
        },
        ["test_accuracy", "message_length", "lexicon_size", "informativeness", "nmi"],
    ),
    "zero-shot": Study(
        "Zero-shot generalisation (case study 4)",
        {
            "Test accuracy (Table 8.1) and NMI (Table 8.2)": ["test_accuracy", "nmi"],
            "Validation and topsim": ["validation_accuracy", "topsim", "test_topsim"],
            "Test messages": ["lexicon_size", "message_reuse"],
        },
        {
            "Accuracy and language": [*ACCURACIES[1:], "nmi", "topsim", "test_topsim"],
            "Test messages": ["lexicon_size", "message_concept_ratio", "message_reuse"],
        },
        ["test_accuracy", "nmi", "message_reuse"],
    ),
}


class Comparison(NamedTuple):
    measure: str
    contrast: str
    estimate: Estimate | None
    problem: str = ""


def write_page(runs: Sequence[Settings], out: Path, compare: bool = True) -> Path:
    """Report the finished ones among `runs`; the page says how many are missing."""
    cells = collect_cells(runs, out)
    if not any(cell.runs for cell in cells):
        raise InputError(f"{out}: holds none of these runs yet. Run the sweep without --no-train.")
    sections = []
    for preset, study in STUDIES.items():
        own = [cell for cell in cells if cell.settings.preset == preset]
        if started := [cell for cell in own if cell.runs]:
            worlds = {cell.settings.world for cell in started}
            figures = list(draw_figures([cell for cell in own if cell.settings.world in worlds]))
            comparisons = [c for m in study.compared if compare for c in compare_cells(started, m)]
            section = {"study": study, "cells": own, "figures": figures, "worlds": len(worlds)}
            sections.append(section | {"comparisons": comparisons, "examples": _examples(started)})
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources.TEMPLATES / "sweep"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page = environment.get_template("page.html").render(sections=sections, cells=cells)
    _write_tables(cells, out)
    write_whole(out / PAGE_NAME, page.encode())
    return out / PAGE_NAME


def compare_cells(cells: Sequence[Cell], measure: str) -> Iterator[Comparison]:
    rows = [
        (score, cell.settings.condition + suffix, cell.settings.world)
        for cell in cells
        for prefix, suffix in [("", ""), ("rsa_", " + RSA")]
        for score in cell.scores(prefix + measure)
    ]
    if len({condition for _, condition, _ in rows}) < 2:
        return
    try:
        frame = pd.DataFrame(rows, columns=["score", "condition", "world"])
        for name, estimate in compare_conditions(frame, reference=rows[0][1]).contrasts.items():
            if "_minus_" in name:
                yield Comparison(measure, name.replace("_minus_", " − "), estimate)
    except NotConvergedError:
        yield Comparison(measure, "", None, "The fit did not converge. Add seeds or worlds.")
    except InputError as error:
        yield Comparison(measure, "", None, str(error))


def _examples(cells: Sequence[Cell]) -> dict[str, list[dict[str, Any]]]:
    """From the first world's first run in each condition."""
    runs = [cell.runs[0] for cell in cells if cell.settings.world == cells[0].settings.world]
    return {Settings(**run["settings"]).name: run["examples"] for run in runs}


def _write_tables(cells: Sequence[Cell], out: Path) -> None:
    runs: list[dict[str, Any]] = []
    summaries: list[dict[str, Any]] = []
    for cell in cells:
        identity = {name: getattr(cell.settings, name) for name in IDENTITY}
        measures: dict[str, None] = {}
        for run in cell.runs:
            numbers = {k: v for k, v in run.items() if isinstance(v, int | float | None)}
            del numbers["format_version"]
            runs.append(identity | {"seed": run["settings"]["seed"]} | numbers)
            measures |= dict.fromkeys(numbers)
        for measure in measures:
            row = identity | {"measure": measure, "runs": len(cell.scores(measure))}
            row["mean"], row["sd"] = cell.ours(measure) or (None, None)
            row["published_mean"], row["published_sd"] = cell.published(measure) or (None, None)
            summaries.append(row | {"agrees": cell.agrees(measure)})
    for name, rows in [("runs.csv", runs), ("cells.csv", summaries)]:
        write_table(out / name, list({column: None for row in rows for column in row}), rows)

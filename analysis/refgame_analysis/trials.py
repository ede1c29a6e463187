"""Reading the trials of an export folder, or of any table with the columns that a model needs."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from refgame.concepts.tables import Row, Table, column_name, decode_text, read_file, read_table
from refgame.errors import InputError, raise_problems
from refgame.study.analysis_plan import AnalysisPlan
from refgame_analysis import cells

EXPORT_FORMAT = 1
KEYS = ("pair", "item", "condition")
TIMES = ("director_rt_ms", "director_onset_ms", "matcher_rt_ms", "matcher_first_click_ms")
KINDS = ("director_kind", "matcher_kind")
LABELS = (*KEYS, *KINDS, "partner", "partner_checkpoint", "display", "study_version")
FLAGS = (
    *("correct", "practice", "finished", "conjunction", "needs_review", "pair_completed"),
    *("pair_excluded", "director_interrupted", "matcher_interrupted"),
)
COLUMNS = (*LABELS, *TIMES, *FLAGS, "level", "utterance", "trial")
EXPECTED_LEVELS = dict(zip(("fine", "basic", "coarse"), cells.LEVELS, strict=True))


class UnavailableError(InputError):
    """The table is sound, but lacks what one analysis needs. A report goes on without that one."""


@dataclass(frozen=True, eq=False)
class Trials:
    source: str
    frame: pd.DataFrame
    """Every row, indexed by its row number in the file, with those of `COLUMNS` that it has."""
    plan: AnalysisPlan = field(default_factory=AnalysisPlan)
    title: str = ""
    participants: pd.DataFrame | None = None
    expected_levels: Mapping[str, str] = field(default_factory=lambda: EXPECTED_LEVELS)
    reference: str | None = None

    def has(self, column: str) -> bool:
        return column in self.frame and bool(self.frame[column].notna().any())

    def require(self, column: str) -> None:
        if not self.has(column):
            raise UnavailableError(
                f"{self.source}: no values in a column named {column}. "
                f"Add it, or say which column holds them: --column {column}=NAME."
            )

    def flag(self, column: str, *, default: bool) -> "pd.Series[bool]":
        if column not in self.frame:
            return pd.Series(default, index=self.frame.index)
        return self.frame[column].fillna(default).astype(bool)

    @cached_property
    def kinds(self) -> tuple["pd.Series[str]", "pd.Series[str]"]:
        """Who directed and who matched. A table that does not say is taken to be of people."""
        people = pd.Series("human", index=self.frame.index)
        director, matcher = (
            self.frame[name].replace("", "human") if name in self.frame else people
            for name in KINDS
        )
        raise_problems(
            f"{self.source}, row {row}: {name} is “{kind[:40]}”. Write human, bot or agent."
            for name, kinds in zip(KINDS, (director, matcher), strict=True)
            for row, kind in kinds[~kinds.isin(["human", "bot", "agent"])].items()
        )
        return director, matcher

    def with_plan(self, **changes: object) -> "Trials":
        return replace(self, plan=AnalysisPlan.model_validate(self.plan.model_dump() | changes))

    @property
    def conditions(self) -> list[str]:
        main = self.frame["condition"][~self.flag("practice", default=False)]
        return order_conditions(set(main.unique()) - {""}, self.reference)


def order_conditions(names: set[str], reference: str | None = None) -> list[str]:
    """The reference first: by default from fine to coarse, and other names alphabetically."""
    order = [reference or "", *EXPECTED_LEVELS, *sorted(names)]
    return [name for name in dict.fromkeys(order) if name in names]


class _Settings(BaseModel):
    analysis: AnalysisPlan = AnalysisPlan()


class _Study(BaseModel):
    title: str = ""
    settings: _Settings = _Settings()


def load_trials(
    path: Path | str,
    *,
    columns: Mapping[str, str] | None = None,
    reference: str | None = None,
    expect: Mapping[str, str] | None = None,
    plan: AnalysisPlan | None = None,
) -> Trials:
    """Read an export folder, or a CSV or xlsx file.

    `columns` maps our column names to the file's, `reference` is the condition that others are
    compared with, and `expect` maps other condition names to the level that they call for.
    `plan` replaces the export's own exclusions and priors.
    """
    path, study, participants = Path(path), _Study(), None
    if path.is_dir():
        folder, path = path, _export_table(path, "trials")
        study, participants = (
            _read_study(folder / "materials" / "study.json"),
            _participants(folder),
        )
    table = _read_renamed(path, columns or {})
    if not table.rows:
        raise InputError(f"{path}: has no trials yet. Analyse it once some games have been played.")
    trials = Trials(
        str(path),
        _frame(table),
        plan or study.settings.analysis,
        study.title or path.stem,
        participants,
        EXPECTED_LEVELS | {level: level for level in cells.LEVELS} | _expectations(expect or {}),
        reference and cells.label(reference),
    )
    for name in [*([reference] if reference else []), *(expect or {})]:
        if cells.label(name) not in trials.conditions:
            raise InputError(
                f"{path}: has no condition “{name}”. Choose from {', '.join(trials.conditions)}."
            )
    return trials


def read_plan(path: Path) -> AnalysisPlan:
    """The `[analysis]` table of a TOML file, which need hold nothing else."""
    from refgame.study.source import read_study_file  # Too slow to import for every fit.

    content = read_study_file(path)
    if "analysis" not in content:
        raise InputError(f"{path}: has no [analysis] table. Put that line above the settings.")
    try:
        return _Settings.model_validate(content).analysis
    except ValidationError as error:
        raise _invalid(path, error) from None


def _export_table(folder: Path, task: str) -> Path:
    found = sorted(folder.glob(f"data/*task-{task}_data.csv"))
    if len(found) != 1:
        raise InputError(
            f"{folder}: holds {len(found)} files named data/*task-{task}_data.csv, and an export "
            "has one. Give the folder that `refgame export` wrote, or a table of trials."
        )
    return found[0]


def _participants(folder: Path) -> pd.DataFrame | None:
    if not any(folder.glob("data/*task-participants_data.csv")):
        return None
    needed = ["kind", "exit_reason"]
    table = read_table(_export_table(folder, "participants"), needed)
    return pd.DataFrame({name: cells.read_labels(table, name) for name in needed}, dtype=str)


def _read_study(path: Path) -> _Study:
    if not path.exists():
        return _Study()
    try:
        content = json.loads(decode_text(read_file(path)))
        if isinstance(content, dict) and content.get("format") != EXPORT_FORMAT:
            raise InputError(
                f"{path}: has format {content.get('format')}, and this refgame reads format "
                f"{EXPORT_FORMAT}. Update refgame, or export again."
            )
        return _Study.model_validate(content)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}. Export again.") from None
    except ValidationError as error:
        raise _invalid(path, error) from None


def _invalid(path: Path, error: ValidationError) -> InputError:
    return InputError(
        *(
            f"{path}, {'.'.join(map(str, problem['loc']))}: {problem['msg']}. Correct it."
            for problem in error.errors()
        )
    )


def _read_renamed(path: Path, columns: Mapping[str, str]) -> Table:
    theirs = {column_name(ours): column_name(name) for ours, name in columns.items()}
    raise_problems(
        f"--column {ours}=…: the analysis has no such column. It reads {', '.join(COLUMNS)}."
        for ours in theirs
        if ours not in COLUMNS
    )
    try:
        table = read_table(path, list((dict(zip(KEYS, KEYS, strict=True)) | theirs).values()))
    except InputError as error:
        if "no column named" not in str(error):
            raise
        raise InputError(f"{error} To use another name, add --column pair=NAME, say.") from None
    # R writes director.rt.ms and others directorRtMs; neither can mean anything else.
    spelled = {name.replace("_", "").replace(".", ""): name for name in table.columns}
    sources = {
        ours: ours if ours in table.columns else spelled[ours.replace("_", "")]
        for ours in COLUMNS
        if ours.replace("_", "") in spelled
    } | theirs
    if "trial" in sources:
        _refuse_repeats(table, [sources[name] for name in ("pair", "trial")])
    rows = [
        Row(row.number, {ours: row.cells[name] for ours, name in sources.items()})
        for row in table.rows
    ]
    return Table(table.name, list(sources), list(sources), rows)


def _refuse_repeats(table: Table, keys: Sequence[str]) -> None:
    """Trial numbers may start again in each block, so only a row that is all the same counts."""
    seen: dict[tuple[str, ...], int] = {}
    raise_problems(
        f"{table.place(row)}: repeats row {first}, with the same {' and '.join(keys)}. Remove one."
        for row in table.rows
        if (first := seen.setdefault(tuple(row.cells.values()), row.number)) != row.number
    )


def _frame(table: Table) -> pd.DataFrame:
    frame = pd.DataFrame(index=[row.number for row in table.rows])
    for name in table.columns:
        if name in TIMES:
            frame[name] = np.array(cells.read_numbers(table, name))
        elif name in FLAGS:
            frame[name] = pd.array(cells.read_flags(table, name), dtype="boolean")
        elif name == "level":
            frame[name] = cells.read_levels(table, name)
        elif name == "utterance":
            # Composed, so that an accent does not add to an utterance's length.
            texts = (unicodedata.normalize("NFC", row.cells[name]) for row in table.rows)
            frame[name] = [text.strip() or None for text in texts]
        else:
            frame[name] = cells.read_labels(table, name)
    if (practice := frame["condition"] == "practice").any():
        frame["practice"] = practice | frame.get("practice", False)
    return frame


def _expectations(expect: Mapping[str, str]) -> dict[str, str]:
    raise_problems(
        f"--expect {condition}={level}: the level must be one of {', '.join(cells.LEVELS)}."
        for condition, level in expect.items()
        if cells.label(level) not in cells.LEVELS
    )
    return {cells.label(condition): cells.label(level) for condition, level in expect.items()}

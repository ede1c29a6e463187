"""Recorded trials, read against a manifest: for coding, teaching and replaying."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from refgame.concepts.manifest import Manifest, Stimulus
from refgame.concepts.tables import Row, Table, read_table, write_table
from refgame.errors import InputError, raise_problems

_TRUTH = dict.fromkeys(["true", "t", "yes", "1", "1.0", "wahr", "ja"], True) | dict.fromkeys(
    ["false", "f", "no", "0", "0.0", "falsch", "nein"], False
)
_MISSING = {"", "na", "n/a", "nan", "null", "none"}


@dataclass(frozen=True, slots=True)
class Trial:
    row: Row
    utterance: str
    targets: tuple[Stimulus, ...]
    """Empty in a trial of the emergent language, which has no words and no pictures."""
    distractors: tuple[Stimulus, ...]

    @property
    def played(self) -> bool:
        """False in the emergent language, and where an export's trial ended before a message."""
        unsent = not self.utterance.strip() and self.row.cells.get("level") == ""
        return bool(self.targets) and not unsent


def read_trials(
    path: Path, manifest: Manifest, with_distractors: bool = False
) -> tuple[Table, list[Trial]]:
    """One trial for each row of a table, or of the trial table in an export folder."""
    lists = ["targets", "distractors"] if with_distractors else ["targets"]
    table = read_table(_trial_table(path), [*lists, "utterance"])
    if not table.rows:
        raise InputError(f"{table.name}: has no trials. Give one row for each trial.")
    problems: dict[str, str] = {}

    def pictures(row: Row, column: str) -> tuple[Stimulus, ...]:
        if column not in lists or row.cells.get("form", "").strip().lower() == "emergent":
            return ()
        images = [*filter(None, map(str.strip, row.cells[column].replace("\\", "/").split(";")))]
        if not images:
            problems[f"{column};"] = problems.get(f"{column};") or (
                f"{table.place(row)}: {column} is empty. List its pictures, separated by “;”."
            )
        for image in images:
            if image not in manifest.by_image and image not in problems:
                problems[image] = (
                    f"{table.place(row)}: {column} has “{image[:100]}”, which the manifest does "
                    "not list. Use the manifest that these trials were played with."
                )
        return tuple(filter(None, map(manifest.by_image.get, images)))

    trials = [
        Trial(row, row.cells["utterance"], pictures(row, "targets"), pictures(row, "distractors"))
        for row in table.rows
    ]
    raise_problems(problems.values())
    return table, trials


def truth(table: Table, row: Row, column: str) -> bool | None:
    """A true-or-false cell; None where it, or its column, is missing."""
    text = row.cells.get(column, "").strip().lower()
    if text not in _TRUTH and text not in _MISSING:
        raise InputError(f"{table.place(row)}: {column} is “{text[:40]}”. Write true or false.")
    return _TRUTH.get(text)


def write_trials(
    path: Path, table: Table, columns: Sequence[str], changes: Sequence[Mapping[str, object]]
) -> None:
    """The table's own rows and columns with the changes to each row; new `columns` come last."""
    if path.suffix.lower() in (".xlsx", ".xls"):
        raise InputError(f"{path}: the result is a CSV file. Give a name that ends in .csv.")
    headers = dict(zip(table.columns, table.headers, strict=True))
    headers |= {column: column for column in columns if column not in headers}
    rows = (
        {headers[column]: cell for column, cell in {**row.cells, **change}.items()}
        for row, change in zip(table.rows, changes, strict=True)
    )
    write_table(path, list(headers.values()), rows)


def _trial_table(path: Path) -> Path:
    if not path.is_dir():
        return path
    found = sorted(path.glob("data/*task-trials_data.csv"))
    if len(found) != 1:
        raise InputError(
            f"{path}: has {len(found)} files named data/*task-trials_data.csv. "
            "Give an export folder, or the trial table itself."
        )
    return found[0]

"""The stimulus manifest: which picture shows what, at each of the three levels."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from refgame.concepts.tables import Row, Table, parse_table, read_file
from refgame.errors import InputError, raise_problems

Level = Literal["subordinate", "basic", "superordinate"]
LEVELS: tuple[Level, ...] = ("subordinate", "basic", "superordinate")
EXPECTED_LEVEL: dict[str, Level] = {
    "fine": "subordinate",
    "basic": "basic",
    "coarse": "superordinate",
}
MOST_PICTURES = 10_000
_NO_TERM = {"na", "n/a", "#n/a", "nan", "–", "—", "null", "none"}


@dataclass(frozen=True)
class Stimulus:
    image: str
    subordinate: str
    """Empty where the picture has no name below its basic category."""
    basic: str
    superordinate: str
    extra: dict[str, str] = field(default_factory=dict, compare=False)
    """The manifest's other columns, such as `style`, `licence` and `credit`."""

    def term(self, level: Level) -> str:
        term: str = getattr(self, level)
        return term


@dataclass(frozen=True)
class Manifest:
    stimuli: tuple[Stimulus, ...]

    @cached_property
    def by_image(self) -> dict[str, Stimulus]:
        return {stimulus.image: stimulus for stimulus in self.stimuli}

    def terms(self, level: Level) -> list[str]:
        return sorted({stimulus.term(level) for stimulus in self.stimuli} - {""})

    @cached_property
    def synonyms(self) -> dict[str, list[str]]:
        """Other names per term, from the `<level>_synonyms` columns."""
        found: dict[str, dict[str, None]] = {}
        for stimulus in self.stimuli:
            for level in LEVELS:
                for name in re.split(r"[;,|\n]", stimulus.extra.get(f"{level}_synonyms", "")):
                    if name.strip() and stimulus.term(level):
                        found.setdefault(stimulus.term(level), {})[name.strip()] = None
        return {term: list(names) for term, names in found.items()}

    def rows(self) -> list[dict[str, str]]:
        return [
            {"image": stimulus.image}
            | {level: stimulus.term(level) for level in LEVELS}
            | stimulus.extra
            for stimulus in self.stimuli
        ]


def read_manifest(path: Path) -> Manifest:
    return parse_manifest(read_file(path), str(path))


def parse_manifest(data: bytes, name: str) -> Manifest:
    rows, problems = inspect_manifest(data, name)
    raise_problems(problems)
    return Manifest(tuple(rows.values()))


def inspect_manifest(data: bytes, name: str) -> tuple[dict[int, Stimulus], list[str]]:
    """The sound rows by row number, and what is wrong with the others."""
    table = parse_table(data, name, ["image", *LEVELS])
    if not 0 < len(table.rows) <= MOST_PICTURES:
        raise InputError(
            f"{name}: lists {len(table.rows):,} pictures. "
            f"Give one row for each picture, up to {MOST_PICTURES:,}."
        )
    spellings: dict[str, str] = {}
    claims: dict[tuple[str, str], tuple[str, int]] = {}
    sound, problems = {}, []
    for row in table.rows:
        stimulus = _stimulus(table, row, spellings)
        if found := [*_gaps(stimulus)] or [*_conflicts(stimulus, row.number, claims)]:
            problems += [f"{table.place(row)}: {problem}" for problem in found]
        else:
            sound[row.number] = stimulus
    return sound, problems


def _stimulus(table: Table, row: Row, spellings: dict[str, str]) -> Stimulus:
    def term(level: Level) -> str:
        visible = re.sub("[\u200b\ufeff\u00ad]", "", row.cells[level])
        text = " ".join(unicodedata.normalize("NFC", visible).split())
        # "T-shirt" and "t shirt" are one term, spelled as it first appears.
        key = re.sub(r"[ \-_]", "", unicodedata.normalize("NFKC", text).casefold())
        return spellings.setdefault(key, text) if key and key not in _NO_TERM else ""

    extra = {key: row.cells[key].strip() for key in table.columns if key not in ("image", *LEVELS)}
    image = row.cells["image"].strip().replace("\\", "/")
    return Stimulus(image, term("subordinate"), term("basic"), term("superordinate"), extra)


def _gaps(stimulus: Stimulus) -> Iterator[str]:
    for column in ("image", "basic", "superordinate"):
        if not getattr(stimulus, column):
            yield f"{column} is empty. Fill it in; only subordinate may be left empty."
    if ";" in stimulus.image:
        yield f"“{stimulus.image}” contains “;”, which separates pictures in exports. Rename it."
    if "\0" in "".join([stimulus.image, *map(stimulus.term, LEVELS), *stimulus.extra.values()]):
        yield "contains a NUL character. Save the table again as CSV or xlsx."


def _conflicts(
    stimulus: Stimulus, number: int, claims: dict[tuple[str, str], tuple[str, int]]
) -> Iterator[str]:
    first = claims.setdefault(("image", stimulus.image), ("", number))[1]
    if first != number:
        yield f"“{stimulus.image}” is already listed in row {first}. Remove one of the rows."
    parents = (stimulus.basic, stimulus.superordinate, "")
    for level, parent in zip(LEVELS, parents, strict=True):
        if not (term := stimulus.term(level)):
            continue
        first_level, first = claims.setdefault(("level", term), (level, number))
        if first_level != level:
            yield (
                f"“{term}” is {level} here but {first_level} in row {first}. "
                "Give each level its own term; a picture with no more specific name can leave "
                "subordinate empty."
            )
            continue
        first_parent, first = claims.setdefault(("parent", term), (parent, number))
        if first_parent != parent:
            yield (
                f"“{term}” is under “{parent}” here but under “{first_parent}” in row {first}. "
                "Give each term one parent."
            )

"""Turning a column's text into values, however another platform or a spreadsheet spelled them."""

import math
import re
import statistics
import unicodedata
from collections.abc import Callable, Mapping
from typing import TypeVar

from refgame.concepts.tables import Table
from refgame.errors import raise_problems

Value = TypeVar("Value")

LEVELS = ("subordinate", "basic", "superordinate")
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "."}
FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "1,0", "correct", "wahr"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "0,0", "incorrect", "falsch"], False),
}
LEVEL_NAMES = {name: name for name in (*LEVELS, "other")} | {
    "sub": "subordinate",
    "super": "superordinate",
}
# No person reads a display and answers this fast, so such a column is not in milliseconds.
LEAST_TYPICAL_MS = 100
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,]\d{3})+")


def label(text: str) -> str:
    """Case, spacing and invisible characters never make two names of one."""
    visible = unicodedata.normalize("NFKC", text).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(visible.lower().split())


def read_labels(table: Table, column: str) -> list[str]:
    return _read(table, column, label, "")


def read_flags(table: Table, column: str) -> list[bool | None]:
    return _read(table, column, _lookup(FLAGS), "Write true or false.")


def read_levels(table: Table, column: str) -> list[str | None]:
    advice = "Write subordinate, basic, superordinate or other; `refgame code` can fill it in."
    return _read(table, column, _lookup(LEVEL_NAMES), advice)


def read_numbers(table: Table, column: str) -> list[float]:
    """The whole column settles which of comma and point is the decimal mark. Missing is NaN."""
    texts = {_bare(row.cells[column]) for row in table.rows} - MISSING
    mark = _decimal_mark(texts)
    other = "," if mark == "." else "."

    def number(text: str) -> float:
        if (text := _bare(text)) in MISSING:
            return math.nan
        whole, _, fraction = text.partition(mark)
        if other in whole and _GROUPED.fullmatch(whole.lstrip("+-")):
            whole = whole.replace(other, "")
        value = float(f"{whole}.{fraction}" if fraction else whole)
        if not math.isfinite(value):
            raise ValueError(text)
        return value

    advice = f"Write a number such as 1234{mark}5, with one decimal mark throughout the column."
    return _read(table, column, number, advice)


def _bare(text: str) -> str:
    return re.sub(r"[ '’]|ms$", "", label(text)).replace("−", "-")


def _decimal_mark(texts: set[str]) -> str:
    marked = [text for text in texts if "." in text or "," in text]
    last_marks = {text: text[max(text.rfind("."), text.rfind(","))] for text in marked}
    plain = [
        mark
        for text, mark in last_marks.items()
        if not _GROUPED.fullmatch(text) or ("." in text and "," in text)
    ]
    if plain or not marked:
        return statistics.mode(sorted(plain) or ["."])
    # Only cells like 5,222 are left. That is 5222 ms, be it grouped thousands or seconds, unless
    # a bare 5 shows that it is seconds, which the caller then refuses.
    mark = statistics.mode(sorted(last_marks.values()))
    decimal = any(text.isdecimal() and 0 < int(text) < LEAST_TYPICAL_MS for text in texts)
    typical = statistics.median(int(re.split("[.,]", text)[0]) for text in marked)
    return mark if decimal or typical >= LEAST_TYPICAL_MS else {".": ",", ",": "."}[mark]


def _lookup(meanings: Mapping[str, Value]) -> Callable[[str], Value | None]:
    return lambda text: None if label(text) in MISSING else meanings[label(text)]


def _read(table: Table, column: str, parse: Callable[[str], Value], advice: str) -> list[Value]:
    values: dict[str, Value] = {}
    problems = []
    for row in table.rows:
        if (text := row.cells[column]) not in values:
            try:
                values[text] = parse(text)
            except (KeyError, ValueError):
                problems.append(f"{table.place(row)}: {column} is “{text[:40]}”. {advice}")
    raise_problems(problems)
    return [values[row.cells[column]] for row in table.rows]

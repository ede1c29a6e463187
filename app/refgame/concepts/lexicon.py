"""Lexicon files: what else people call the things in a manifest."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from refgame.concepts.grammar import WORD_CLASSES, language_code
from refgame.concepts.tables import parse_table, read_file
from refgame.errors import InputError, raise_problems
from refgame.resources import LEXICONS

SAME_THING = ("translation", "synonyms")
RELATIONS = (*SAME_THING, "short_forms", "near_names", "kinds", "clues")
MOST_ENTRIES = 50_000
LONGEST_WORD = 80


@dataclass(frozen=True)
class Entry:
    term: str
    relation: str
    """The column that the word stood in: one of `RELATIONS`."""
    word: str


def read_lexicon(path: Path) -> tuple[Entry, ...]:
    return parse_lexicon(read_file(path), str(path))


def parse_lexicon(data: bytes, name: str) -> tuple[Entry, ...]:
    table = parse_table(data, name, ["term"])
    problems = [
        f"{name}: the column “{column}” would be ignored. Rename it to {meant[0]}."
        for column in table.columns
        if column not in RELATIONS and (meant := get_close_matches(column, RELATIONS, cutoff=0.75))
    ]
    if not problems and not set(RELATIONS).intersection(table.columns):
        problems.append(f"{name}: has no words. Add any of the columns {', '.join(RELATIONS)}.")
    entries: dict[Entry, None] = {}
    for row in table.rows:
        term = " ".join(row.cells["term"].split())
        found = [
            Entry(term, relation, " ".join(word.split()))
            for relation in RELATIONS
            for word in re.split(r"[;,|\n]", row.cells.get(relation, ""))
            if word.strip()
        ]
        if problem := next(filter(None, map(_problem, found)), None):
            problems.append(f"{table.place(row)}: {problem}")
        entries |= dict.fromkeys(found)
        if len(entries) > MOST_ENTRIES:
            raise InputError(f"{name}: has over {MOST_ENTRIES:,} words. Keep those that you need.")
    raise_problems(problems)
    return tuple(entries)


@cache
def bundled_lexicon(language: str) -> tuple[Entry, ...]:
    """The lexicon that ships for a language such as `en` or `de-AT`; empty if there is none."""
    code = language_code(language)
    return read_lexicon(LEXICONS / f"{code}.csv") if code in bundled_languages() else ()


def bundled_languages() -> list[str]:
    return sorted(path.stem for path in LEXICONS.glob("*.csv"))


def _problem(entry: Entry) -> str | None:
    if not entry.term:
        return f"“{entry.word[:LONGEST_WORD]}” has no term. Fill in the term that it belongs to."
    if entry.term.startswith("(") and entry.term.lower() not in WORD_CLASSES:
        return f"“{entry.term}” is no word class. Use one of {', '.join(WORD_CLASSES)}."
    for text in (entry.term, entry.word):
        if len(text) > LONGEST_WORD:
            return f"“{text[:30]}…” is over {LONGEST_WORD} characters. Separate names with commas."
        if "\0" in text:
            return "contains a NUL character. Save the table again as CSV or xlsx."
    return None

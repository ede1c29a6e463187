"""Coding a whole table of trials."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import cast

from refgame.concepts.coding import CodedLevel, Coder, Coding, Decision
from refgame.concepts.lexicon import (
    SAME_THING,
    Entry,
    bundled_languages,
    bundled_lexicon,
    read_lexicon,
)
from refgame.concepts.manifest import LEVELS, Manifest
from refgame.concepts.tables import Row, Table
from refgame.concepts.trials import Trial, truth
from refgame.errors import InputError

CODE_COLUMNS = tuple(field.name for field in fields(Coding))
TRIALS_TO_TELL_THE_LANGUAGE = 500


def combined_lexicon(language: str, files: Sequence[Path], bundled: bool) -> tuple[Entry, ...]:
    own = tuple(entry for path in files for entry in read_lexicon(path))
    return own + (bundled_lexicon(language) if bundled else ())


def likeliest_language(manifest: Manifest, trials: Sequence[Trial] = ()) -> str:
    """The bundled language that explains most utterances or, without any, most terms."""
    spoken = [trial for trial in trials if trial.targets and trial.utterance.strip()]
    sample = spoken[:: len(spoken) // TRIALS_TO_TELL_THE_LANGUAGE + 1]
    terms = {term.casefold() for level in LEVELS for term in manifest.terms(level)}

    def misfit(language: str) -> tuple[int, int, bool]:
        entries = bundled_lexicon(language)
        coder = Coder(manifest, entries, language)
        doubts = sum(coder.code(trial.utterance, trial.targets).needs_review for trial in sample)
        # Every bundled lexicon has English terms, so only its other words speak for it.
        known = {entry.word.casefold() for entry in entries if entry.relation in SAME_THING}
        known |= {entry.term.casefold() for entry in entries if language == "en"}
        return doubts, len(terms - known), language != "en"

    return min(bundled_languages(), key=misfit)


def code_trials(
    table: Table, trials: Sequence[Trial], coder: Coder, keep_reviews: bool = True
) -> list[dict[str, object]]:
    """The cells to change in each row."""
    changes: list[dict[str, object]] = []
    for trial in trials:
        if not trial.played:
            changes.append({})
            continue
        coding = coder.code(trial.utterance, trial.targets)
        if keep_reviews and truth(table, trial.row, "reviewed"):
            coding = coding.overridden(_decision(table, trial.row))
        changes.append(vars(coding).copy())
        if not keep_reviews and "reviewed" in table.columns:
            changes[-1]["reviewed"] = False
    return changes


def _decision(table: Table, row: Row) -> Decision:
    level = row.cells.get("level", "").strip().lower()
    if level not in (*LEVELS, "other"):
        raise InputError(
            f"{table.place(row)}: is marked as reviewed, but its level is “{level[:40]}”. "
            f"Write {', '.join(LEVELS)} or other, or set reviewed to false."
        )
    marks = (bool(truth(table, row, column)) for column in ("modified", "conjunction"))
    return Decision(cast(CodedLevel, level), *marks)

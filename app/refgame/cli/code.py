"""`refgame code`, and the options that it shares with `refgame teach`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from refgame.resources import DEMO_MANIFEST

StimuliOption = Annotated[
    Path,
    typer.Option(
        metavar="MANIFEST", help="The stimulus manifest. [default: the demo's]", show_default=False
    ),
]
LanguageOption = Annotated[
    str | None,
    typer.Option(help="The players' language, such as en or de. [default: whichever fits better]"),
]
LexiconOption = Annotated[
    list[Path] | None, typer.Option(metavar="CSV", help="A lexicon of your own. Can be repeated.")
]
BundledOption = Annotated[bool, typer.Option(help="Use the bundled lexicon beside your own.")]


def code(
    trials: Annotated[
        Path,
        typer.Argument(help="An export folder, or a table with targets and utterance columns."),
    ],
    out: Annotated[Path, typer.Option(metavar="CSV", help="Where to write the coded table.")],
    stimuli: StimuliOption = DEMO_MANIFEST,
    language: LanguageOption = None,
    lexicon: LexiconOption = None,
    bundled_lexicon: BundledOption = True,
    keep_reviews: Annotated[
        bool, typer.Option(help="Keep the codes of rows whose reviewed column is true.")
    ] = True,
) -> None:
    """Code each utterance's level, and mark the doubtful ones.

    Example: refgame code trials.csv --stimuli stimuli.csv --out coded.csv
    """
    from refgame.concepts import recoding
    from refgame.concepts.coding import Coder
    from refgame.concepts.manifest import read_manifest
    from refgame.concepts.trials import read_trials, truth, write_trials

    manifest = read_manifest(stimuli)
    table, recorded = read_trials(trials, manifest)
    language = language or recoding.likeliest_language(manifest, recorded)
    entries = recoding.combined_lexicon(language, lexicon or [], bundled_lexicon)
    coder = Coder(manifest, entries, language)
    changes = recoding.code_trials(table, recorded, coder, keep_reviews)
    write_trials(out, table, recoding.CODE_COLUMNS, changes)

    coded = [(row, change) for row, change in zip(table.rows, changes, strict=True) if change]
    levels = Counter(change["level"] for _, change in coded)
    print(f"Coded {len(coded):,} of {len(changes):,} trials (language: {language}) into {out}")
    for level, count in levels.most_common():
        print(f"  {level}: {count:,}")
    print(f"Need review: {sum(bool(change['needs_review']) for _, change in coded):,}")
    if keep_reviews and "reviewed" in table.columns:
        kept = sum(bool(truth(table, row, "reviewed")) for row, _ in coded)
        print(f"Kept as reviewed: {kept:,}")
    if "level" in table.columns:
        moved = sum(row.cells["level"].strip().lower() != new["level"] for row, new in coded)
        print(f"Levels that differ from the table's own: {moved:,}")

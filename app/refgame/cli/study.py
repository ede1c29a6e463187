"""`refgame init` and `refgame check`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from refgame.cli.options import StudyArgument


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")],
    language: Annotated[Literal["en", "de"], typer.Option(help="Of the texts.")] = "en",
    boss: Annotated[
        Path | None, typer.Option(help="Your folder of BOSS photos, instead of the demo pictures.")
    ] = None,
) -> None:
    """Write a commented study file, with its texts and pictures.

    Example: refgame init my-study
    """
    import secrets

    from refgame.study.scaffold import create_folder

    file = create_folder(folder, language, boss, seed=secrets.randbelow(10**6))
    print(f"Wrote {file}. Edit it, then run:\n\n  refgame check {file}\n  refgame serve {file}")


def check(study: StudyArgument = None) -> None:
    """Check a study and its stimuli, and describe its design.

    Example: refgame check my-study/study.toml
    """
    from rich.console import Console
    from rich.table import Table

    from refgame.agents.partners import vet
    from refgame.study.source import load_study
    from refgame.study.summary import summarise

    console = Console(markup=False, highlight=False, emoji=False)
    with Console(stderr=True).status("Reading the pictures"):
        frozen = load_study(study, vet)
    summary = summarise(frozen)
    print(f"“{frozen.settings.title}” is ready to run.\n")
    for label, fact in summary.design.items():
        print(f"{label + ':':19}{fact}")
    for level, (terms, letters) in summary.terms.items():
        console.print(
            f"\n{len(terms)} {level} terms, {letters:.1f} letters on average", style="bold"
        )
        console.print(", ".join(terms))
    if summary.items:
        table = Table("Item", *frozen.settings.design.conditions, box=None, pad_edge=False)
        for item, obstacles in summary.items.items():
            table.add_row(item, *(f"no: {why}" if why else "yes" for why in obstacles.values()))
        console.print("\nWhich items can fill which conditions", style="bold")
        console.print(table)
    for note in summary.notes:
        console.print(f"\nNote: {note}")

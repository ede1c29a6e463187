"""`refgame export`, `backup`, `restore` and `erase`."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from refgame.cli.options import (
    DatabaseOption,
    NameOption,
    StudyArgument,
    database_url,
    stored_name,
)

if TYPE_CHECKING:
    from refgame.store.database import Database

T = TypeVar("T")


def _on_database(url: str, doing: str, work: "Callable[[Database], Awaitable[T]]") -> T:
    import asyncio

    from rich.console import Console

    from refgame.store.database import open_database

    async def run() -> T:
        async with open_database(url, create=False) as database:
            return await work(database)

    with Console(stderr=True).status(doing):
        return asyncio.run(run())


def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The dataset's folder.")],
    study: StudyArgument = None,
    database: DatabaseOption = "",
    name: NameOption = "",
) -> None:
    """Write a study's dataset. It is safe to do so while people play.

    Example: refgame export my-study/study.toml --out dataset
    """
    from refgame.store.dataset.export import export_study

    name = stored_name(study, name)
    snapshot = _on_database(
        database_url(study, database), "Exporting", lambda store: export_study(store, name, out)
    )
    print(f"Wrote {snapshot.describe()} to {out}")


def backup(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new file.")],
    study: StudyArgument = None,
    database: DatabaseOption = "",
) -> None:
    """Copy the whole database, recruitment ids included, into one file.

    Example: refgame backup my-study/study.toml --out monday.db
    """
    from refgame.store.backup import write_backup

    _on_database(database_url(study, database), "Copying", lambda store: write_backup(store, out))
    print(f"Wrote {out}")


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A backup.")],
    study: StudyArgument = None,
    database: DatabaseOption = "",
) -> None:
    """Load a backup into an empty database.

    Example: refgame restore monday.db --database restored.db
    """
    import asyncio

    from refgame.store.backup import restore_backup

    names = asyncio.run(restore_backup(file, database_url(study, database)))
    print(f"Restored {', '.join(names)}")


def erase(
    who: Annotated[str, typer.Option("--id", help="A participant number or recruitment id.")],
    study: StudyArgument = None,
    database: DatabaseOption = "",
    name: NameOption = "",
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Withdraw a participant and erase their data for good.

    Example: refgame erase my-study/study.toml --id p3f9a1c07b2d4
    """
    from refgame.store.interventions import erase as erase_for_good

    name = stored_name(study, name)
    if not yes:
        typer.confirm(f"Erase {who}, what they are owed, and their pair's trials?", abort=True)
    erased = _on_database(
        database_url(study, database), "Erasing", lambda store: erase_for_good(store, name, who)
    )
    print(f"Erased {erased}. Earlier exports and backups still hold their data.")

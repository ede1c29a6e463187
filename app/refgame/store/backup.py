"""A backup is a SQLite database, whatever the server runs on, and restores into either."""

import shutil
import tempfile
from pathlib import Path

from sqlalchemy import Connection, create_engine, delete, insert, select

from refgame.errors import InputError
from refgame.store import tables
from refgame.store.database import Database, open_database
from refgame.store.studies import list_studies

_ROWS_AT_ONCE = 1000


async def write_backup(database: Database, out: Path) -> None:
    if out.exists():
        raise InputError(f"{out}: already exists. Choose another name with --out.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as aside:
        file = Path(aside) / "backup.db"
        async with open_database(str(file)):
            pass
        engine = create_engine(f"sqlite:///{file}")
        with engine.begin() as target:
            await database.read(_copy, target)
        with engine.connect() as target:
            target.exec_driver_sql("PRAGMA journal_mode=DELETE")  # One file, with no log beside it.
        engine.dispose()
        file.replace(out)


async def restore_backup(backup: Path, url: str) -> list[str]:
    """The names of the studies restored."""
    with tempfile.TemporaryDirectory() as aside:
        # An older backup is migrated, but only as a copy.
        file = Path(aside) / "backup.db"
        try:
            shutil.copyfile(backup, file)
            async with open_database(str(file)) as copy:
                names = [study.name for study in await copy.read(list_studies)]
        except (OSError, InputError) as error:
            reason = getattr(error, "strerror", None) or str(error).removeprefix(f"{file}: ")
            raise InputError(f"{backup}: is not a usable backup: {reason}") from None
        if not names:
            raise InputError(f"{backup}: holds no study. Name a file from `refgame backup`.")
        engine = create_engine(f"sqlite:///{file}")
        try:
            async with open_database(url) as database:
                with engine.connect() as source:
                    await database.write(_fill, source, database.label)
        finally:
            engine.dispose()
    return names


def _fill(target: Connection, source: Connection, label: str) -> None:
    if list_studies(target):
        raise InputError(f"{label}: already holds studies. Restore into an empty database.")
    _copy(source, target)


def _copy(source: Connection, target: Connection) -> None:
    for table in tables.METADATA.sorted_tables:
        if table is tables.sign_ins:
            continue
        target.execute(delete(table))
        rows = source.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
        for part in rows.mappings().partitions():
            target.execute(insert(table), [dict(row) for row in part])

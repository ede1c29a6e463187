import sqlite3

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select
from sqlalchemy.util import await_

from refgame.agents.partners import vet
from refgame.game import commands as c
from refgame.store import tables
from refgame.store.database import open_database
from refgame.store.entry import Arrival
from refgame.store.importing import import_study
from refgame.store.lobby import VisitStep
from refgame.store.writer import Writer
from refgame.study.source import read_study_file
from tests.support.studies import NO_STEPS, study_file


async def test_the_migrations_build_the_declared_schema(database_url):
    async with open_database(database_url) as database:
        differences = await database.read(
            lambda connection: compare_metadata(
                MigrationContext.configure(connection), tables.METADATA
            )
        )
    assert differences == []


async def test_one_bad_command_does_not_fail_its_batch(database_url, tmp_path):
    path, answers = study_file(tmp_path, steps=NO_STEPS), []
    async with open_database(database_url) as database:
        await import_study(database, read_study_file(path), path, vet)
        writer = Writer(database, lambda _: None)
        for token in ("a", "b", "\ud800", "c"):  # No database can store the third.
            writer.lobby("test", Arrival(token, "bot"), answers.append)
        writer.lobby("test", VisitStep("nobody", c.Proceed("x")), answers.append)
        writer.stop()
        await writer.run()
        stored = await database.read(
            lambda one: one.scalar(select(func.count()).select_from(tables.visits))
        )
    assert [one if isinstance(one, str) else "in" for one in answers] == [
        "in",
        "in",
        "failed",
        "in",
        "stale",
    ]
    assert stored == 3


async def test_opening_a_current_database_waits_for_no_writer(tmp_path):
    async with open_database(str(tmp_path / "busy.db")):
        writing = sqlite3.connect(tmp_path / "busy.db", isolation_level=None)
        writing.execute("BEGIN IMMEDIATE")
        async with open_database(str(tmp_path / "busy.db")) as second:
            assert await second.read(lambda one: one.scalar(select(tables.pulse.c.at))) == 0
        writing.close()


async def test_a_read_is_one_snapshot(database_url):
    async with open_database(database_url) as database, open_database(database_url) as other:

        def twice(connection):
            first = connection.scalar(select(tables.pulse.c.at))
            await_(other.write(lambda one: one.execute(tables.pulse.update().values(at=5))))
            return first, connection.scalar(select(tables.pulse.c.at))

        assert await database.read(twice) == (0, 0)
        assert await database.read(twice) == (5, 5)

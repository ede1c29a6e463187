"""Connections and transactions, alike on SQLite and PostgreSQL."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, event, exc, make_url
from sqlalchemy.ext.asyncio import create_async_engine

from refgame import resources
from refgame.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")

# Longer than any of our transactions; a frozen server must not hold its locks for ever.
STALLED_SECONDS = 30
_MIGRATION_LOCK = 0x72656667


class Database:
    """Store functions are plain and take a connection; this runs them without blocking."""

    def __init__(self, url: str) -> None:
        self.url = _with_driver(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        arguments: dict[str, Any] = {"timeout": STALLED_SECONDS}
        if not self.is_sqlite:
            arguments = {"timeout": 5, "command_timeout": 2 * STALLED_SECONDS}
        # Parameters hold tokens and recruitment ids, which must stay out of logged errors.
        self.engine = create_async_engine(self.url, connect_args=arguments, hide_parameters=True)
        self._one_writer: AbstractAsyncContextManager[Any] = nullcontext()
        if self.is_sqlite:
            self._one_writer = asyncio.Lock()
            self._reading = self.engine.execution_options(begin="BEGIN")
            event.listen(self.engine.sync_engine, "connect", _prepare_sqlite)
            event.listen(self.engine.sync_engine, "begin", _begin_sqlite)
        else:
            self._reading = self.engine.execution_options(isolation_level="REPEATABLE READ")
            event.listen(self.engine.sync_engine, "connect", _prepare_postgresql)

    @property
    def file(self) -> Path | None:
        return Path(self.url.database or "") if self.is_sqlite else None

    @property
    def label(self) -> str:
        return str(self.file or self.url.set(drivername="postgresql", query={}))

    async def read(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work` on one consistent snapshot."""
        async with self._reading.begin() as connection:
            return await connection.run_sync(work, *args, **kwargs)

    async def write(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work` in one transaction, which is on disk when this returns."""
        async with self._one_writer, self.engine.begin() as connection:
            return await connection.run_sync(work, *args, **kwargs)

    async def clear_log(self) -> None:
        """SQLite's write-ahead log keeps old copies of rows, which an erasure must not leave."""
        if self.is_sqlite:
            async with self._one_writer, self.engine.connect() as connection:
                driver: Any = (await connection.get_raw_connection()).driver_connection
                # Games wait meanwhile, so a long export is not waited for; the log is reused soon.
                await driver.executescript(
                    "PRAGMA busy_timeout = 1000; PRAGMA wal_checkpoint(TRUNCATE);"
                    f"PRAGMA busy_timeout = {STALLED_SECONDS * 1000}"
                )


@asynccontextmanager
async def open_database(url: str, *, create: bool = True) -> AsyncIterator[Database]:
    """A database at the current schema."""
    database = Database(url)
    if database.file and not database.file.exists():
        if not create:
            raise InputError(
                f"{database.file}: there is no database here. Run this in the folder, and with "
                "the study, that `refgame serve` used; or name the file with --database."
            )
        database.file.parent.mkdir(parents=True, exist_ok=True)
        database.file.touch(0o600)
    try:
        try:
            # Looking first takes no lock, so an export does not hold up a running server.
            if not await database.read(_is_current):
                await database.write(_migrate, database.label)
        except Exception as error:
            if not is_outage(error):
                raise
            raise InputError(
                f"{database.label}: cannot open this database ({getattr(error, 'orig', error)}). "
                "Check its address, and that it is running."
            ) from None
        yield database
    finally:
        await database.engine.dispose()


def is_outage(error: BaseException) -> bool:
    """Whether the database is at fault, so that the same work may succeed later."""
    if isinstance(error, exc.DBAPIError):
        # Classes 22 and 23 are bad data and broken constraints.
        state = str(getattr(error.orig, "sqlstate", ""))
        return not isinstance(error, exc.DataError | exc.IntegrityError) and state[:2] not in (
            "22",
            "23",
        )
    driver = type(error).__module__.split(".")[0] in ("asyncpg", "sqlite3")
    return driver or isinstance(error, OSError | exc.TimeoutError)


def _with_driver(address: str) -> URL:
    if "://" not in address:
        return URL.create("sqlite+aiosqlite", database=address)
    try:
        url = make_url(address)
    except (exc.ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite+aiosqlite")
    if url.get_backend_name() in ("postgres", "postgresql"):
        query = {"ssl" if key == "sslmode" else key: value for key, value in url.query.items()}
        return url.set(drivername="postgresql+asyncpg", query=query)
    raise InputError(
        "The database address is not understood. "
        "Give a file name or postgresql://user:password@host/name."
    )


def _prepare_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None
    cursor = connection.cursor()
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        cursor.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # SQLite ignores FOR UPDATE, so a writer takes its lock at once.
    connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN IMMEDIATE"))


def _prepare_postgresql(connection: Any, _: object) -> None:
    setting = f"SET idle_in_transaction_session_timeout = '{STALLED_SECONDS}s'"
    connection.run_async(lambda driver: driver.execute(setting))


def _is_current(connection: Connection) -> bool:
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory

    head = ScriptDirectory(resources.MIGRATIONS).get_current_head()
    return MigrationContext.configure(connection).get_current_revision() == head


def _migrate(connection: Connection, label: str) -> None:
    from alembic import command, config, util

    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(resources.MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(settings, "head")
    except util.CommandError:
        raise InputError(f"{label}: was made by a newer refgame. Upgrade refgame.") from None

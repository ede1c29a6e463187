"""Telling other servers what changed. Lost news is made up for by a slow poll."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Collection, Mapping
from typing import Any

from sqlalchemy import Connection, select, text

from refgame.store import tables
from refgame.store.database import Database
from refgame.store.moves import load_games
from refgame.store.records import Catalogue, Changes
from refgame.store.roster import load_visits
from refgame.store.statements import among

CHANNEL = "refgame"
_IDS_PER_NOTE = 120  # PostgreSQL allows 8,000 bytes in one.
_NOTIFY = text(f"SELECT pg_notify('{CHANNEL}', :note)")
_log = logging.getLogger(__name__)


class News:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._sender = secrets.token_hex(4)

    def announce(self, connection: Connection, ids: list[str]) -> None:
        """Delivered when the transaction commits."""
        if ids and not self._database.is_sqlite:
            starts = range(0, len(ids), _IDS_PER_NOTE)
            notes = [" ".join([self._sender, *ids[at : at + _IDS_PER_NOTE]]) for at in starts]
            connection.execute(_NOTIFY, [{"note": note} for note in notes])

    async def listen(self, heard: Callable[[list[str]], None]) -> None:
        def receive(_connection: object, _pid: int, _channel: str, note: str) -> None:
            if not note.startswith(self._sender):
                heard(note.split()[1:])

        while not self._database.is_sqlite:
            try:
                async with self._database.engine.connect() as connection:
                    driver: Any = (await connection.get_raw_connection()).driver_connection
                    try:
                        await driver.add_listener(CHANNEL, receive)
                        while True:
                            await asyncio.sleep(1)
                            await driver.execute("SELECT 1", timeout=10)
                    finally:
                        await connection.invalidate()
            except Exception as error:
                _log.warning("lost the database's notifications: %s", type(error).__name__)
                await asyncio.sleep(1)


def fetch(
    connection: Connection, catalogue: Catalogue, games: Collection[str], visits: Collection[str]
) -> Changes:
    changes = Changes()
    if visits:
        wanted = among(connection.dialect.name, tables.visits.c.id, visits)
        changes.visits = load_visits(connection, catalogue, wanted)
    if games:
        changes.games = load_games(connection, catalogue, games)
    return changes


def find_newer(
    connection: Connection, games: Mapping[str, int], visits: Mapping[str, int]
) -> list[str]:
    """The ids whose stored sequence is past the one given."""
    newer = []
    for key, known in ((tables.game_states.c.game, games), (tables.visits.c.id, visits)):
        query = select(key, key.table.c.sequence).where(among(connection.dialect.name, key, known))
        newer += [one for one, sequence in connection.execute(query) if sequence > known[one]]
    return newer

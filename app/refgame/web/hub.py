"""Showing committed changes to the sockets that this process holds."""

import asyncio
import logging
import time
from contextlib import suppress

from refgame.game.commands import Join, Leave
from refgame.game.state import State
from refgame.store import news
from refgame.store.database import Database
from refgame.store.lobby import VisitStep
from refgame.store.moves import Move
from refgame.store.records import Changes, Setup, VisitRecord
from refgame.store.statements import to_json
from refgame.store.writer import Writer
from refgame.web.client import Client
from refgame.web.machines import Machines
from refgame.web.protocol import study_message, visit_view

POLL_SECONDS = 2
_log = logging.getLogger(__name__)


class Hub:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.writer = Writer(database, self.publish)
        self._machines = Machines(self.writer)
        self._by_visit: dict[str, Client] = {}
        self._by_game: dict[str, list[Client]] = {}
        self._heard: set[str] = set()
        self._has_news = asyncio.Event()

    async def run(self) -> None:
        """Until the writer stops. Reads are left to end, as cancelling one can hang its driver."""
        listening = asyncio.create_task(self.writer.news.listen(self.hear))
        following = asyncio.create_task(self._follow_news())
        await self.writer.run()
        listening.cancel()
        self._has_news.set()
        await asyncio.wait([listening, following])
        await self.database.engine.dispose()

    def attach(self, client: Client, record: VisitRecord) -> None:
        if earlier := self._by_visit.get(record.id):
            earlier.give_way(record.visit.tab)
        client.visit, client.connection = record.id, record.visit.connection
        client.tab = record.visit.tab
        self._by_visit[record.id] = client
        self._show_visit(client, record)

    def detach(self, client: Client) -> None:
        if self._by_visit.get(client.visit) is client:
            del self._by_visit[client.visit]
        if client.game:
            self._by_game[client.game].remove(client)
            if not self._by_game[client.game]:
                del self._by_game[client.game]
        if client.version and client.stage != "done":
            self.writer.lobby(
                client.version.name, VisitStep(client.visit, Leave(client.connection))
            )

    def publish(self, changes: Changes) -> None:
        now = time.time()
        for setup, state in changes.games:
            for client in self._by_game.get(setup.id, ()):
                self._show_game(client, setup, state, now)
        for record in changes.visits:
            if watcher := self._by_visit.get(record.id):
                self._show_visit(watcher, record)

    def hear(self, ids: list[str]) -> None:
        """Games and visits that were changed elsewhere."""
        self._heard.update(one for one in ids if one in self._by_game or one in self._by_visit)
        if self._heard:
            self._has_news.set()

    def _show_game(self, client: Client, setup: Setup, state: State, now: float) -> None:
        # Nothing is shown before the game knows of this socket, or a reload could go unflagged.
        if state.connections[client.seat] != client.connection and not state.exits:
            return
        if state.sequence + client.awaits_answer > client.game_sequence:
            client.game_sequence, client.awaits_answer = state.sequence, False
            client.post("game", to_json(setup.view(state, client.seat, now)))
            if setup.partner:
                self._machines.consider(setup, state)

    def _show_visit(self, client: Client, record: VisitRecord) -> None:
        visit = record.visit
        if visit.connection > client.connection:
            client.give_way(visit.tab)
            return
        if visit.sequence < client.visit_sequence:
            return
        if client.version is not record.version:
            client.version = record.version
            client.post("study", study_message(record.version))
        client.visit_sequence, client.stage = visit.sequence, visit.stage
        client.post("visit", to_json(visit_view(record, time.time())))
        if visit.stage == "game" and not client.game:
            client.game, client.seat = visit.game, visit.seat
            self._by_game.setdefault(visit.game, []).append(client)
            self.writer.move(Move(visit.game, visit.seat, Join(client.connection)))

    async def _follow_news(self) -> None:
        poll_at = 0.0
        while not self.writer.stopping:
            with suppress(TimeoutError):
                async with asyncio.timeout(max(0, poll_at - time.monotonic())):
                    await self._has_news.wait()
            self._has_news.clear()
            try:
                if time.monotonic() >= poll_at:
                    poll_at = time.monotonic() + POLL_SECONDS
                    await self._poll()
                heard, self._heard = self._heard, set()
                games = [one for one in heard if one in self._by_game]
                visits = [one for one in heard if one in self._by_visit]
                if games or visits:
                    catalogue = self.writer.catalogue
                    self.publish(await self.database.read(news.fetch, catalogue, games, visits))
            except Exception as error:
                _log.warning("could not read other servers' changes: %s", type(error).__name__)

    async def _poll(self) -> None:
        games = {
            game: min(client.game_sequence for client in clients)
            for game, clients in self._by_game.items()
        }
        visits = {visit: client.visit_sequence for visit, client in self._by_visit.items()}
        if visits:
            self.hear(await self.database.read(news.find_newer, games, visits))

"""A process's one writer. It commits all waiting commands together, and only then shows them."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection

from refgame.game.commands import Deadline, Leave
from refgame.store.database import Database, is_outage
from refgame.store.deadlines import find_due
from refgame.store.entry import Arrival
from refgame.store.lobby import VisitStep, run_lobby
from refgame.store.moves import Move, apply_moves
from refgame.store.news import News
from refgame.store.records import Catalogue, Changes, VisitRecord

J = TypeVar("J")
T = TypeVar("T")
Reply = Callable[[str | VisitRecord | None], None]
LobbyJob = Arrival | VisitStep | None

TICK_SECONDS = 0.5
MOST_MOVES = 500
MOST_LOBBY_JOBS = 100
_log = logging.getLogger(__name__)


class Writer:
    def __init__(self, database: Database, publish: Callable[[Changes], None]) -> None:
        self.database = database
        self.catalogue = Catalogue()
        self.news = News(database)
        self.last_tick = 0.0
        self.stopping = False
        self._publish = publish
        self._moves: deque[tuple[Move, Reply | None]] = deque()
        self._lobbies: dict[str, deque[tuple[LobbyJob, Reply | None]]] = {}
        self._wake = asyncio.Event()

    def move(self, move: Move, reply: Reply | None = None) -> None:
        self._moves.append((move, reply))
        self._wake.set()

    def lobby(self, study: str, job: LobbyJob = None, reply: Reply | None = None) -> None:
        queue = self._lobbies.setdefault(study, deque())
        if job or not queue:
            queue.append((job, reply))
        self._wake.set()

    def stop(self) -> None:
        """`run` returns once all that is waiting has been stored."""
        self.stopping = True
        self._wake.set()

    async def run(self) -> None:
        while self._moves or self._lobbies or not self.stopping:
            self._wake.clear()
            if time.monotonic() - self.last_tick >= TICK_SECONDS:
                await self._tick()
            if self._moves:
                await self._commit(self._play, _take(self._moves, MOST_MOVES))
            if self._lobbies:
                study = next(iter(self._lobbies))
                queue = self._lobbies.pop(study)
                batch = _take(queue, MOST_LOBBY_JOBS)
                if queue:
                    self._lobbies[study] = queue
                await self._commit(partial(self._receive, study), batch)
            if not (self._moves or self._lobbies or self.stopping):
                with suppress(TimeoutError):
                    async with asyncio.timeout(self.last_tick + TICK_SECONDS - time.monotonic()):
                        await self._wake.wait()

    def _play(self, connection: Connection, moves: Sequence[Move]) -> Changes:
        changes = apply_moves(connection, self.catalogue, moves, time.time())
        self.news.announce(connection, [setup.id for setup, _ in changes.games])
        return changes

    def _receive(self, study: str, connection: Connection, jobs: Sequence[LobbyJob]) -> Changes:
        changes = run_lobby(connection, self.catalogue, study, jobs, time.time())
        self.news.announce(connection, [record.id for record in changes.visits])
        return changes

    async def _commit(
        self,
        work: Callable[[Connection, Sequence[J]], Changes],
        batch: list[tuple[J, Reply | None]],
    ) -> None:
        try:
            changes = await self._persist(work, [job for job, _ in batch])
        except Exception:
            if len(batch) > 1:
                # Halving finds the bad command and lets the others through.
                await self._commit(work, batch[: len(batch) // 2])
                await self._commit(work, batch[len(batch) // 2 :])
                return
            _log.exception("a command could not be stored")
            changes = Changes(answers=["failed"])
        try:
            for (_, reply), answer in zip(batch, changes.answers, strict=True):
                if reply:
                    reply(answer)
            self._follow_up([job for job, _ in batch], changes)
            self._publish(changes)
        except Exception:
            _log.exception("a stored change could not be shown")

    def _follow_up(self, jobs: Sequence[object], changes: Changes) -> None:
        for setup, state in changes.games:
            if state.exits:
                self.catalogue.forget(setup.id)
                self.lobby(setup.version.name)
        playing = {one.id: one.visit for one in changes.visits if one.visit.stage == "game"}
        for job in jobs if playing else ():
            if (
                isinstance(job, VisitStep)
                and isinstance(job.command, Leave)
                and job.visit in playing
            ):
                self.move(Move(playing[job.visit].game, playing[job.visit].seat, job.command))

    async def _persist(self, work: Callable[..., T], *arguments: Any) -> T:
        """Keep trying through an outage. Commands are idempotent, so a repeat does no harm."""
        pause = 0.02
        while True:
            try:
                return await self.database.write(work, *arguments)
            except Exception as error:
                if not is_outage(error):
                    raise
                _log.warning("the database is unavailable: %s", getattr(error, "orig", error))
                await asyncio.sleep(pause)
                pause = min(pause * 2, 1)

    async def _tick(self) -> None:
        def look(connection: Connection) -> tuple[Deadline, Any]:
            now = time.time()
            return Deadline(now), find_due(connection, self.catalogue, now)

        try:
            deadline, due = await self._persist(look)
        except Exception:
            _log.exception("deadlines could not be checked")
        else:
            for game in due.games:
                self.move(Move(game, None, deadline))
            for study, visit in due.visits:
                self.lobby(study, VisitStep(visit, deadline))
            for study in due.lobbies:
                self.lobby(study)
        self.last_tick = time.monotonic()


def _take(queue: deque[T], most: int) -> list[T]:
    return [queue.popleft() for _ in range(min(most, len(queue)))]

"""The lobby transaction: arrivals, their steps, ended games and new pairs, for one study."""

import random
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, bindparam, func, insert, select, update
from sqlalchemy.exc import NoResultFound

from refgame.game.commands import Refused, Stop, VisitCommand
from refgame.game.places import PEOPLE, Places, partner_named
from refgame.game.plan import Kind, make_plan
from refgame.game.state import opening_state
from refgame.game.visit import (
    BEFORE_GAME,
    QUEUED,
    after_game,
    ask_if_ready,
    step_visit,
)
from refgame.store import tables
from refgame.store.entry import Arrival, Door
from refgame.store.moves import state_row
from refgame.store.records import Catalogue, Changes, VisitRecord, decode_state
from refgame.store.roster import Roster
from refgame.store.statements import to_json

_visits, _games, _states = tables.visits.c, tables.games.c, tables.game_states.c

# A rush is seated over several transactions, with running games served in between.
MOST_GAMES_AT_ONCE = 50


class VisitStep(NamedTuple):
    visit: str
    command: VisitCommand


def run_lobby(
    connection: Connection,
    catalogue: Catalogue,
    name: str,
    jobs: Sequence[Arrival | VisitStep | None],
    now: float,
) -> Changes:
    """A job of None only asks for another look at the lobby."""
    try:
        roster = Roster(connection, catalogue, name, now)
    except NoResultFound:
        return Changes(answers=["not_open"] * len(jobs))
    _settle_games(roster)
    door = Door(roster, [job for job in jobs if isinstance(job, Arrival)])
    asked = {job.visit for job in jobs if isinstance(job, VisitStep)}
    roster.load(_visits.id, asked)
    changes = Changes()
    for job in jobs:
        try:
            if isinstance(job, VisitStep):
                _step(roster, job)
            changes.answers.append(_copy(door.admit(job)) if isinstance(job, Arrival) else None)
        except Refused as refusal:
            changes.answers.append(str(refusal))
    _send_home(roster)
    _Seating(roster).run()
    roster.save()
    door.save()
    shown = roster.changed | asked
    changes.visits = [record for record in roster.records.values() if record.id in shown]
    return changes


def _copy(record: VisitRecord) -> VisitRecord:
    """Two sockets of one visit may arrive in one batch; each keeps its own connection number."""
    return VisitRecord(record.id, record.version, record.visit)


def _step(roster: Roster, job: VisitStep) -> None:
    if not (record := roster.records.get(job.visit)):
        raise Refused("stale")
    roster.update(record, step_visit(record.version.study, record.visit, job.command, roster.now))


def _settle_games(roster: Roster) -> None:
    """Move on the players of games that have ended, and free an abandoned game's place."""
    ended = roster.connection.execute(
        select(_games.id, _games.first_visit, _games.second_visit, _states.state)
        .join_from(tables.games, tables.game_states)
        .where(_games.study == roster.name, _games.status == "running", _states.deadline.is_(None))
    ).all()
    if not ended:
        return
    roster.load(_visits.id, [visit for row in ended for visit in row[1:3] if visit])
    outcomes = []
    for game, *players, stored in ended:
        state = decode_state(stored)
        assert state.exits is not None
        status = "completed" if state.exits[0] == "completed" else "abandoned"
        outcomes.append({"key": game, "status": status, "ended_at": roster.now})
        for seat, record in enumerate(map(roster.records.get, players)):
            if record:
                visit = replace(record.visit, score=state.score, active_at=state.acted_at[seat])
                study = record.version.study
                roster.update(record, after_game(study, visit, state.exits[seat], roster.now))
    roster.connection.execute(update(tables.games).where(_games.id == bindparam("key")), outcomes)


def _send_home(roster: Roster) -> None:
    closed = roster.status == "closed"
    if roster.current is None or not (closed or roster.places.complete()):
        return
    roster.load(_visits.stage, BEFORE_GAME)
    for record in roster.records.values():
        visit = record.visit
        if not visit.try_out and (closed or not visit.partner):
            unread = visit.stage == "consent"
            stop = Stop("stopped" if closed else "full" if unread else "overtaken")
            _step(roster, VisitStep(record.id, stop))


class _Seating:
    """Pairs the queue in order, after a ready check."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._games: list[dict[str, object]] = []
        self._states: list[dict[str, object]] = []
        self._numbers: dict[bool, int] = {}

    def run(self) -> None:
        roster = self._roster
        roster.load(_visits.stage, QUEUED)
        queues: dict[tuple[bool, str], deque[VisitRecord]] = {}
        groups: list[tuple[str, list[VisitRecord]]] = []
        for record in sorted(roster.records.values(), key=lambda record: record.visit.place):
            visit = record.visit
            if visit.stage not in QUEUED or not visit.connected:
                continue
            if visit.partner:
                groups.append((visit.partner, [record]))
            else:
                # Partners must have loaded the same pictures.
                key = (visit.try_out, record.version.study.fingerprint)
                queues.setdefault(key, deque()).append(record)
        for partner, players in groups:
            self._offer(partner, players)
        for (try_out, _), queue in queues.items():
            self._serve(queue, try_out)
        if self._games:
            roster.connection.execute(insert(tables.games), self._games)
            roster.connection.execute(insert(tables.game_states), self._states)

    def _serve(self, queue: deque[VisitRecord], try_out: bool) -> None:
        places = self._roster.places
        promised: list[str] = []
        while queue and (partner := PEOPLE if try_out else places.next_partner()) is not None:
            # A partner that was added after this person's consent is not theirs to get.
            if not queue[0].version.study.settings.partner(partner):
                partner = PEOPLE
            size = 2 if partner == PEOPLE else 1
            if len(queue) < size or not (try_out or places.has_room(partner)):
                break
            if not self._offer(partner, [queue.popleft() for _ in range(size)]) and not try_out:
                places.promise(partner, 1)
                promised.append(partner)
        for partner in promised:
            places.promise(partner, -1)

    def _offer(self, partner: str, players: list[VisitRecord]) -> bool:
        """Start their game if they are all there, and otherwise ask."""
        roster = self._roster
        unsure = [one for one in players if one.visit.ready_until < roster.now]
        for record in unsure:
            if record.visit.stage == "lobby":
                roster.update(record, ask_if_ready(record.version.study, record.visit, roster.now))
        if unsure or len(self._games) >= MOST_GAMES_AT_ONCE:
            return False
        self._start(partner, players)
        return True

    def _start(self, partner: str, players: list[VisitRecord]) -> None:
        roster, first = self._roster, players[0].visit
        version = max((one.version for one in players), key=lambda version: version.number)
        study = version.study
        number = self._next_number(first.try_out)
        game = f"{roster.name}:{'try' if first.try_out else ''}{number}"
        places = Places(study.settings, []) if first.try_out else roster.places
        cell = places.take(study, partner, first.role)
        rng = random.Random(f"{study.settings.design.seed} {game}")
        seats: list[VisitRecord | None] = [*rng.sample(players, len(players))]
        if cell.machine_seat is not None:
            seats.insert(cell.machine_seat, None)
        machine: Kind = "bot" if partner_named(study.settings, partner).kind == "bot" else "agent"
        kinds: list[Kind] = [one.visit.kind if one else machine for one in seats]
        plan = make_plan(
            study, cell.list_number, number, (kinds[0], kinds[1]), rng, cell.machine_seat, partner
        )
        connections = [one.visit.connection if one else 0 for one in seats]
        state = opening_state(plan, (connections[0], connections[1]), roster.now)
        self._states.append({"game": game} | state_row(state))
        self._games.append(
            cell._asdict()
            | {
                "id": game,
                "study": roster.name,
                "version": version.id,
                "number": number,
                "try_out": first.try_out,
                "first_visit": seats[0] and seats[0].id,
                "second_visit": seats[1] and seats[1].id,
                "plan": to_json(plan),
                "started_at": roster.now,
                "status": "running",
            }
        )
        for seat, record in enumerate(seats):
            if record:
                seated = replace(record.visit, stage="game", game=game, seat=seat, partner=partner)
                roster.update(record, replace(seated, seated_at=roster.now))

    def _next_number(self, try_out: bool) -> int:
        if try_out not in self._numbers:
            here = (_games.study == self._roster.name, _games.try_out == try_out)
            last = self._roster.connection.scalar(select(func.max(_games.number)).where(*here))
            self._numbers[try_out] = last or 0
        self._numbers[try_out] += 1
        return self._numbers[try_out]

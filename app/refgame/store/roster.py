"""The visits of one study, as one transaction under that study's lock reads and changes them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, select, update

from refgame.game.places import Cell, Places
from refgame.game.visit import Visit
from refgame.store import tables
from refgame.store.records import Catalogue, Version, VisitRecord, decode_visit
from refgame.store.statements import among, to_json
from refgame.study.settings import Settings

_visits, _games = tables.visits.c, tables.games.c


def load_visits(
    connection: Connection, catalogue: Catalogue, *conditions: ColumnElement[bool]
) -> list[VisitRecord]:
    rows = connection.execute(select(_visits.id, _visits.version, _visits.state).where(*conditions))
    return [
        VisitRecord(visit, catalogue.version(connection, version), decode_visit(state))
        for visit, version, state in rows.all()
    ]


def count_places(connection: Connection, name: str, settings: Settings) -> Places:
    keys = (_games.partner, _games.list_number, _games.machine_seat, _games.status)
    rows = connection.execute(
        select(*keys, func.count())
        .where(_games.study == name, ~_games.try_out, _games.excluded.is_(None))
        .where(_games.status != "abandoned")
        .group_by(*keys)
    )
    return Places(settings, [(Cell(*row[:3]), row[3] == "completed", row[4]) for row in rows])


class Roster:
    """Every change to a visit takes the study's lock, so nobody is seated and sent home at once."""

    def __init__(self, connection: Connection, catalogue: Catalogue, name: str, now: float) -> None:
        self.connection, self.catalogue, self.name, self.now = connection, catalogue, name, now
        studies = tables.studies.c
        self.status, version, self.secret = connection.execute(
            select(studies.status, studies.version, studies.secret)
            .where(studies.name == name)
            .with_for_update(key_share=True)
        ).one()
        self.current: Version | None = version and catalogue.version(connection, version)
        self.records: dict[str, VisitRecord] = {}
        self.changed: set[str] = set()
        self._new: dict[str, dict[str, Any]] = {}

    @cached_property
    def places(self) -> Places:
        settings = self.current.study.settings if self.current else Settings()
        return count_places(self.connection, self.name, settings)

    def load(self, column: ColumnElement[Any], values: Iterable[str]) -> None:
        if wanted := list(values):
            condition = among(self.connection.dialect.name, column, wanted)
            here = _visits.study == self.name
            for record in load_visits(self.connection, self.catalogue, here, condition):
                self.records.setdefault(record.id, record)

    def add(self, record: VisitRecord, token_hash: str) -> None:
        self.records[record.id] = record
        self.changed.add(record.id)
        self._new[record.id] = {"id": record.id, "study": self.name, "token_hash": token_hash}

    def update(self, record: VisitRecord, visit: Visit) -> None:
        if visit is not record.visit:
            record.visit = replace(visit, sequence=record.visit.sequence + 1)
            self.changed.add(record.id)

    def save(self) -> None:
        added, saved = [], []
        for record in map(self.records.__getitem__, self.changed):
            visit = record.visit
            row = {
                "version": record.version.id,
                "try_out": visit.try_out,
                "stage": visit.stage,
                "last_stage": visit.exit.last_stage if visit.exit else visit.stage,
                "exit_reason": visit.exit and visit.exit.reason,
                "sequence": visit.sequence,
                "deadline": visit.deadline,
                "state": to_json(visit),
            }
            if record.id in self._new:
                added.append(row | self._new[record.id])
            else:
                saved.append(row | {"key": record.id})
        if added:
            self.connection.execute(insert(tables.visits), added)
        if saved:
            statement = update(tables.visits).where(_visits.id == bindparam("key"))
            self.connection.execute(statement, saved)

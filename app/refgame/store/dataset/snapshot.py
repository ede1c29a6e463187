"""Everything stored about one study, read in one transaction. Try-outs are left out."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from refgame.concepts.coding import Decision
from refgame.errors import InputError
from refgame.store import tables
from refgame.store.records import Catalogue, Version, VisitRecord
from refgame.store.review import load_decisions
from refgame.store.roster import load_visits
from refgame.store.studies import list_versions, require_study

_games, _visits = tables.games.c, tables.visits.c


# `asyncio.run` takes its result's repr, which would spell out every trial.
@dataclass(frozen=True, repr=False)
class Snapshot:
    versions: dict[str, Version]
    """Oldest first."""
    games: list[Any]
    results: dict[str, list[str]]
    events: list[Any]
    visits: list[VisitRecord]
    decisions: dict[str, Decision]
    recruitment_ids: dict[str, str]
    """By visit; read only so that they can be kept out of free text."""

    @property
    def latest(self) -> Version:
        return list(self.versions.values())[-1]

    def describe(self) -> str:
        trials = sum(map(len, self.results.values()))
        return f"{len(self.visits):,} visits, {len(self.games):,} games and {trials:,} trials"


def take_snapshot(connection: Connection, name: str) -> Snapshot:
    if require_study(connection, name).version is None:
        raise InputError(f"The study “{name}” has no data, because it has never been opened.")
    catalogue = Catalogue()
    counted = (_games.study == name, ~_games.try_out)
    trials, events = tables.trials.c, tables.events.c
    results: dict[str, list[str]] = {}
    for game, result in connection.execute(
        select(trials.game, trials.result)
        .join(tables.games, _games.id == trials.game)
        .where(*counted)
        .order_by(trials.game, trials.trial)
    ).all():
        results.setdefault(game, []).append(result)
    games = select(tables.games, tables.game_states.c.state).join(tables.game_states)
    happened = (
        select(_games.number, events.sequence, events.at, events.seat, events.command)
        .join(tables.games, _games.id == events.game)
        .order_by(_games.number, events.sequence)
    )
    visits = load_visits(connection, catalogue, _visits.study == name, ~_visits.try_out)
    return Snapshot(
        {row.id: catalogue.version(connection, row.id) for row in list_versions(connection, name)},
        list(connection.execute(games.where(*counted).order_by(_games.number)).all()),
        results,
        list(connection.execute(happened.where(*counted)).all()),
        sorted(visits, key=lambda record: (record.visit.arrived_at, record.id)),
        load_decisions(connection, name),
        recruitment_ids(connection, name),
    )


def recruitment_ids(connection: Connection, name: str) -> dict[str, str]:
    recruits = tables.recruitment.c
    query = select(recruits.visit, recruits.recruitment_id).where(recruits.study == name)
    return {visit: key for visit, key in connection.execute(query) if visit}

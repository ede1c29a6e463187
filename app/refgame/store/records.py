"""Stored things as the server holds them, and the cache of those that never change."""

import hmac
from collections.abc import Collection
from dataclasses import dataclass, field

import msgspec
from sqlalchemy import Connection, select

from refgame.game.plan import Plan
from refgame.game.state import Result, State
from refgame.game.views import GameView, view
from refgame.game.visit import Visit
from refgame.store import tables
from refgame.store.statements import among
from refgame.study.exits import ExitReason
from refgame.study.frozen import FrozenStudy

decode_plan = msgspec.json.Decoder(Plan).decode
decode_state = msgspec.json.Decoder(State).decode
decode_result = msgspec.json.Decoder(Result).decode
decode_visit = msgspec.json.Decoder(Visit).decode

MOST_CACHED_GAMES = 5000


def derive(secret: str, purpose: str) -> str:
    return hmac.new(secret.encode(), purpose.encode(), "sha256").hexdigest()


@dataclass(frozen=True, eq=False)
class Version:
    id: str
    name: str
    number: int
    study: FrozenStudy
    secret: str

    def completion_code(self, reason: ExitReason) -> str:
        made = f"C{derive(self.secret, reason)[:7].upper()}"
        return self.study.settings.chosen_codes.get(reason, made)


@dataclass(frozen=True, slots=True)
class Setup:
    """The part of a game that never changes."""

    id: str
    version: Version
    list_number: int
    partner: str
    plan: Plan

    def view(self, state: State, seat: int, now: float) -> GameView:
        return view(self.plan, state, seat, self.version.study.addresses, now)


@dataclass(slots=True)
class VisitRecord:
    id: str
    version: Version
    visit: Visit


@dataclass
class Changes:
    """The state of everything that a transaction looked at, to be shown once it has committed."""

    games: list[tuple[Setup, State]] = field(default_factory=list)
    visits: list[VisitRecord] = field(default_factory=list)
    answers: list[str | VisitRecord | None] = field(default_factory=list)
    """One per job: a refusal's reason, an arrival's visit, or None."""


class Catalogue:
    def __init__(self) -> None:
        self._versions: dict[str, Version] = {}
        self._setups: dict[str, Setup] = {}

    def version(self, connection: Connection, version_id: str) -> Version:
        if version_id not in self._versions:
            row = connection.execute(
                select(tables.versions, tables.studies.c.secret)
                .join_from(tables.versions, tables.studies)
                .where(tables.versions.c.id == version_id)
            ).one()
            study = FrozenStudy.model_validate_json(row.content)
            self._versions[version_id] = Version(row.id, row.study, row.number, study, row.secret)
        return self._versions[version_id]

    def setups(self, connection: Connection, ids: Collection[str]) -> dict[str, Setup]:
        found = {game: self._setups[game] for game in ids if game in self._setups}
        if len(found) < len(ids):
            games, missing = tables.games.c, [game for game in ids if game not in found]
            for game, version, list_number, partner, plan in connection.execute(
                select(games.id, games.version, games.list_number, games.partner, games.plan).where(
                    among(connection.dialect.name, games.id, missing)
                )
            ).all():
                frozen = self.version(connection, version)
                found[game] = Setup(game, frozen, list_number, partner, decode_plan(plan))
                self._setups[game] = found[game]
            while len(self._setups) > MOST_CACHED_GAMES:
                del self._setups[next(iter(self._setups))]
        return found

    def forget(self, game: str) -> None:
        self._setups.pop(game, None)

"""Finding what is due, without holding our own outage against anyone."""

from dataclasses import dataclass

from sqlalchemy import Connection, select, update

from refgame.game.commands import Outage
from refgame.game.visit import BEFORE_GAME
from refgame.store import tables
from refgame.store.lobby import VisitStep, run_lobby
from refgame.store.moves import Move, apply_moves
from refgame.store.records import Catalogue

OUTAGE_SECONDS = 3
_visits, _games, _states = tables.visits.c, tables.games.c, tables.game_states.c
_RUNNING = (
    select(_games.id).join_from(tables.games, tables.game_states).where(_games.status == "running")
)


@dataclass
class Due:
    games: list[str]
    visits: list[tuple[str, str]]
    """Study and visit."""
    lobbies: set[str]
    """Studies with people waiting or a game to settle, whichever server last saw them."""


def find_due(connection: Connection, catalogue: Catalogue, now: float) -> Due:
    last = connection.execute(select(tables.pulse.c.at).with_for_update()).scalar_one()
    if now - last > OUTAGE_SECONDS:
        _postpone_everything(connection, catalogue, Outage(now - last), now)
    connection.execute(update(tables.pulse).values(at=max(now, last)))
    overdue = select(_visits.study, _visits.id).where(_visits.deadline <= now)
    waiting = select(_visits.study).where(_visits.deadline > 0, _visits.stage.in_(BEFORE_GAME))
    ended = _RUNNING.with_only_columns(_games.study).where(_states.deadline.is_(None))
    return Due(
        list(connection.scalars(_RUNNING.where(_states.deadline <= now))),
        [(study, visit) for study, visit in connection.execute(overdue)],
        set(connection.scalars(waiting.union(ended))),
    )


def _postpone_everything(
    connection: Connection, catalogue: Catalogue, outage: Outage, now: float
) -> None:
    steps: dict[str, list[VisitStep]] = {}
    active = select(_visits.study, _visits.id).where(_visits.stage != "done")
    for study, visit in connection.execute(active.order_by(_visits.study)):
        steps.setdefault(study, []).append(VisitStep(visit, outage))
    for study, jobs in steps.items():
        run_lobby(connection, catalogue, study, jobs, now)
    moves = [Move(game, None, outage) for game in connection.scalars(_RUNNING)]
    apply_moves(connection, catalogue, moves, now)

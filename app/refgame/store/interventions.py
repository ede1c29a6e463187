"""What an experimenter can do to a game or a participant."""

import time

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, delete, or_, select, update

from refgame.concepts.coding import utterance_key
from refgame.errors import InputError
from refgame.game.commands import Quit
from refgame.game.visit import Exit, Visit
from refgame.store import tables
from refgame.store.database import Database
from refgame.store.entry import normal_id
from refgame.store.lobby import run_lobby
from refgame.store.moves import Move, apply_moves, state_row
from refgame.store.records import Catalogue, decode_result
from refgame.store.review import load_decisions, save_decisions
from refgame.store.roster import Roster
from refgame.store.studies import require_study

ERASED = "A participant's data were erased."
_games, _visits, _recruits = tables.games.c, tables.visits.c, tables.recruitment.c


def exclude_pair(connection: Connection, name: str, number: int, reason: str | None) -> None:
    """None takes an exclusion back. An excluded pair's place reopens."""
    found = (_games.id == f"{name}:{number}", _games.excluded.is_distinct_from(ERASED))
    if not connection.execute(update(tables.games).where(*found).values(excluded=reason)).rowcount:
        raise InputError(f"There is no pair {number} with data in this study.")


async def erase(database: Database, name: str, who: str) -> str:
    visit = await database.write(_erase_participant, Catalogue(), name, who, time.time())
    await database.clear_log()
    return visit


def _erase_participant(
    connection: Connection, catalogue: Catalogue, name: str, who: str, now: float
) -> str:
    """By participant number or recruitment id. Only the fact that someone withdrew remains."""
    require_study(connection, name)
    roster = Roster(connection, catalogue, name, now)
    key = normal_id(who) if who.isprintable() else ""
    recruited = select(_recruits.visit).where(
        _recruits.study == name, _recruits.recruitment_id == key
    )
    known = or_(_visits.id == key, _visits.id.in_(recruited))
    visit_id: str | None = connection.scalar(select(_visits.id).where(_visits.study == name, known))
    if visit_id is None:
        raise InputError(f"Nobody in “{name}” has the id “{who}”. Check it in the payment list.")
    roster.load(_visits.id, [visit_id])
    visit = roster.records[visit_id].visit
    if visit.game:
        _erase_game(connection, catalogue, name, visit, now)
        roster = Roster(connection, catalogue, name, now)
        roster.load(_visits.id, [visit_id])
    blank = Visit(visit.kind, "done", 0, 0, 0, visit.try_out, connection=visit.connection)
    roster.update(roster.records[visit_id], replace(blank, exit=Exit("withdrew", 0, "done", 0, 0)))
    roster.save()
    connection.execute(delete(tables.recruitment).where(_recruits.visit == visit_id))
    connection.execute(delete(tables.reports).where(tables.reports.c.study == name))
    return visit_id


def _erase_game(
    connection: Connection, catalogue: Catalogue, name: str, visit: Visit, now: float
) -> None:
    """A trial is the work of both players, so the pair's trials go. The partner's pay stays."""
    game = visit.game
    changes = apply_moves(connection, catalogue, [Move(game, visit.seat, Quit("erased"))], now)
    run_lobby(connection, catalogue, name, [], now)
    state = replace(changes.games[0][1], message=None, results=(), score=0, trial=0, sequence=0)
    connection.execute(
        update(tables.game_states).where(tables.game_states.c.game == game).values(state_row(state))
    )
    said = _utterances(connection, _games.id == game)
    for table in (tables.trials, tables.events):
        connection.execute(delete(table).where(table.c.game == game))
    connection.execute(update(tables.games).where(_games.id == game).values(excluded=ERASED))
    if last := changes.games[0][1].message:
        said.add(utterance_key(last.text))
    if decided := said & load_decisions(connection, name).keys():
        theirs_alone = decided - _utterances(connection, _games.study == name)
        save_decisions(connection, name, dict.fromkeys(theirs_alone))


def _utterances(connection: Connection, games: ColumnElement[bool]) -> set[str]:
    query = select(tables.trials.c.result).join(tables.games, _games.id == tables.trials.c.game)
    results = map(decode_result, connection.scalars(query.where(games)))
    return {utterance_key(result.message.text) for result in results}

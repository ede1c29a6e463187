"""The move transaction: lock the games, step them, and write what happened."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, insert, select, update

from refgame.game.commands import GameCommand, Refused
from refgame.game.rules import step
from refgame.game.state import Result, State
from refgame.store import tables
from refgame.store.records import Catalogue, Changes, Setup, decode_state
from refgame.store.statements import among, to_json

_states = tables.game_states.c
_SAVE = update(tables.game_states).where(_states.game == bindparam("key"))
_ADD_EVENTS = insert(tables.events)
_ADD_TRIALS = insert(tables.trials)


class Move(NamedTuple):
    game: str
    seat: int | None
    command: GameCommand


@cache
def _select_states(dialect: str, lock: bool) -> Select[Any, Any]:
    query = select(_states.game, _states.state).where(among(dialect, _states.game))
    # One order for everyone, so that two servers never wait for each other.
    return query.order_by(_states.game).with_for_update() if lock else query


def load_games(
    connection: Connection, catalogue: Catalogue, ids: Collection[str], *, lock: bool = False
) -> list[tuple[Setup, State]]:
    setups = catalogue.setups(connection, ids)
    rows = connection.execute(_select_states(connection.dialect.name, lock), {"ids": list(ids)})
    games = [(setups[game], decode_state(state)) for game, state in rows.all()]
    for setup, state in games:
        if state.exits:
            catalogue.forget(setup.id)
    return games


def apply_moves(
    connection: Connection, catalogue: Catalogue, moves: Sequence[Move], now: float
) -> Changes:
    loaded = load_games(connection, catalogue, {move.game for move in moves}, lock=True)
    games = {setup.id: (setup, state) for setup, state in loaded}
    changes = Changes()
    changed: dict[str, State] = {}
    events: list[dict[str, object]] = []
    trials: list[dict[str, object]] = []
    for game, seat, command in moves:
        try:
            if game not in games:
                raise Refused("stale")
            setup, before = games[game]
            state, happened = step(setup.plan, before, seat, command, now)
        except Refused as refusal:
            changes.answers.append(str(refusal))
            continue
        changes.answers.append(None)
        for event in happened:
            games[game], changed[game] = (setup, state), state
            events.append(
                {
                    "game": game,
                    "sequence": event.sequence,
                    "at": event.at,
                    "seat": event.seat,
                    "command": to_json(event.command),
                }
            )
        if state.trial > before.trial:
            trials.append(_trial_row(setup, state.results[-1]))
    if changed:
        saved = [{"key": game} | state_row(state) for game, state in changed.items()]
        connection.execute(_SAVE, saved)
        connection.execute(_ADD_EVENTS, events)
    if trials:
        connection.execute(_ADD_TRIALS, trials)
    changes.games = list(games.values())
    return changes


def state_row(state: State) -> dict[str, object]:
    return {"sequence": state.sequence, "deadline": state.deadline, "state": to_json(state)}


def _trial_row(setup: Setup, result: Result) -> dict[str, object]:
    planned = setup.plan.trials[result.trial]
    display = setup.version.study.lists[setup.list_number][planned.display]
    said, picked = result.message.timing, result.timing
    return {
        "game": setup.id,
        "trial": result.trial,
        "result": to_json(result),
        "condition": display.condition if planned.block else None,
        "correct": result.correct,
        "director_rt_ms": said.rt_ms if said and not said.interrupted else None,
        "matcher_rt_ms": picked.rt_ms if picked and not picked.interrupted else None,
        "interrupted": bool((said and said.interrupted) or (picked and picked.interrupted)),
    }

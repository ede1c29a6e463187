"""What the dashboard shows. The database does the sums, so a large study costs little here."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Integer, cast, func, select

from refgame.game.places import Places
from refgame.game.state import Result, State
from refgame.game.visit import WAITING
from refgame.store import tables
from refgame.store.moves import load_games
from refgame.store.records import Catalogue, Setup, Version, VisitRecord, decode_result
from refgame.store.roster import count_places, load_visits

GAMES_PER_PAGE = 25
LOW_ACCURACY = 0.7
MANY_INTERRUPTIONS = 0.2
HASTY_MATCHER_MS = 500
FEWEST_TO_JUDGE = 6
Shown = Literal["all", "running", "flagged"]
_games, _visits, _trials = tables.games.c, tables.visits.c, tables.trials.c


@dataclass(frozen=True)
class GameLine:
    row: Any
    setup: Setup
    state: State
    flags: list[str]

    @property
    def utterance(self) -> str:
        last = self.state.message or (self.state.results and self.state.results[-1].message)
        return last.text if last else ""


@dataclass(frozen=True)
class Overview:
    places: Places
    stages: Counter[str]
    exits: Counter[str]
    funnel: dict[str, int]
    lobby: list[VisitRecord]
    lists: Counter[int]
    conditions: list[Any]
    counts: dict[Shown, int]
    games: list[GameLine]


def overview(
    connection: Connection, catalogue: Catalogue, version: Version, shown: Shown, page: int
) -> Overview:
    name = version.name
    counted = (_visits.study == name, ~_visits.try_out)
    keys = (_visits.stage, _visits.exit_reason, _visits.last_stage)
    stages, exits, reached = Counter[str](), Counter[str](), Counter[str]()
    for stage, reason, last, count in connection.execute(
        select(*keys, func.count()).where(*counted).group_by(*keys)
    ):
        stages[stage] += count
        exits[reason] += count
        reached[last] += count * (reason != "full")
    ours = (_games.study == name, ~_games.try_out)
    columns = (_games.id, _games.number, _games.status, _games.excluded, _games.list_number)
    games = connection.execute(select(*columns, _games.partner).where(*ours)).all()
    flags = _flags(connection, ours)
    kinds: dict[Shown, list[Any]] = {
        "all": list(games),
        "running": [game for game in games if game.status == "running"],
        "flagged": [game for game in games if flags.get(game.id) and game.excluded is None],
    }
    newest = sorted(kinds[shown], key=lambda game: (game.status != "running", -game.number))
    rows = newest[page * GAMES_PER_PAGE : (page + 1) * GAMES_PER_PAGE]
    loaded = {one[0].id: one for one in load_games(connection, catalogue, [row.id for row in rows])}
    waiting = load_visits(connection, catalogue, *counted, _visits.stage.in_(WAITING))
    return Overview(
        count_places(connection, name, version.study.settings),
        stages,
        exits,
        _funnel(stages.total(), reached, exits["completed"]),
        sorted(waiting, key=lambda record: record.visit.place),
        Counter(
            game.list_number
            for game in games
            if game.status == "completed" and game.excluded is None and not game.partner
        ),
        _conditions(connection, ours),
        {kind: len(members) for kind, members in kinds.items()},
        [GameLine(row, *loaded[row.id], flags.get(row.id, [])) for row in rows],
    )


def game_details(
    connection: Connection, catalogue: Catalogue, game: str
) -> tuple[GameLine, list[Result]] | None:
    if not (row := connection.execute(select(tables.games).where(_games.id == game)).first()):
        return None
    flags = _flags(connection, (_games.id == game,)).get(game, [])
    query = select(_trials.result).where(_trials.game == game).order_by(_trials.trial)
    results = [decode_result(stored) for stored in connection.scalars(query)]
    return GameLine(row, *load_games(connection, catalogue, [game])[0], flags), results


def _funnel(arrived: int, reached: Counter[str], completed: int) -> dict[str, int]:
    played = reached["game"] + reached["questionnaire"]
    queued = played + sum(reached[stage] for stage in WAITING)
    return {
        "Arrived": arrived,
        "Began": queued + reached["instructions"] + reached["check"] + reached["loading"],
        "Reached the lobby": queued,
        "Played": played,
        "Completed": completed,
    }


def _scored(ours: tuple[ColumnElement[bool], ...], key: ColumnElement[Any], *sums: Any) -> Any:
    return (
        select(key, func.count().label("trials"), func.avg(cast(_trials.correct, Integer)), *sums)
        .join_from(tables.trials, tables.games, _games.id == _trials.game)
        .where(*ours, _trials.condition.is_not(None))
        .group_by(key)
    )


def _conditions(connection: Connection, ours: tuple[ColumnElement[bool], ...]) -> list[Any]:
    """Per partner and condition: trials, accuracy and each role's mean time."""
    times = (func.avg(_trials.director_rt_ms), func.avg(_trials.matcher_rt_ms), _games.partner)
    query = _scored(ours, _trials.condition, *times).where(_games.excluded.is_(None))
    order = ["fine", "basic", "medium", "coarse"]
    rows = connection.execute(query.group_by(_games.partner))
    return sorted(rows, key=lambda row: (row.partner, order.index(row.condition)))


def _flags(connection: Connection, ours: tuple[ColumnElement[bool], ...]) -> dict[str, list[str]]:
    sums = (func.avg(cast(_trials.interrupted, Integer)), func.avg(_trials.matcher_rt_ms))
    flags = {}
    for game, trials, accuracy, interrupted, matcher_ms in connection.execute(
        _scored(ours, _trials.game, *sums)
    ):
        signs = {
            "low accuracy": accuracy < LOW_ACCURACY,
            "often interrupted": interrupted > MANY_INTERRUPTIONS,
            "hasty matcher": matcher_ms is not None and matcher_ms < HASTY_MATCHER_MS,
        }
        flags[game] = [sign for sign, seen in signs.items() if seen and trials >= FEWEST_TO_JUDGE]
    return flags

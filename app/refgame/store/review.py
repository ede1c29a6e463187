"""The experimenter's own codes for doubtful utterances."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, delete, select

from refgame.concepts.coding import Decision
from refgame.store import tables
from refgame.store.statements import upsert

_decisions = tables.decisions.c


def load_decisions(connection: Connection, name: str) -> dict[str, Decision]:
    rows: Any = connection.execute(select(tables.decisions).where(_decisions.study == name))
    return {row.utterance: Decision(row.level, row.modified, row.conjunction) for row in rows}


def save_decisions(connection: Connection, name: str, made: Mapping[str, Decision | None]) -> None:
    """None takes a decision back."""
    undone = [key for key, decision in made.items() if decision is None]
    connection.execute(
        delete(tables.decisions).where(_decisions.study == name, _decisions.utterance.in_(undone))
    )
    rows = [{"study": name, "utterance": key} | asdict(one) for key, one in made.items() if one]
    upsert(connection, tables.decisions, rows)

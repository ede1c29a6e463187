"""The latest analysis report of each study, kept where every server can read it."""

from typing import Any

from sqlalchemy import Connection, select

from refgame.store import tables
from refgame.store.statements import upsert

_reports = tables.reports.c


def save_report(
    connection: Connection, /, name: str, at: float, status: str, **parts: object
) -> None:
    empty = {"message": "", "page": b"", "bundle": b""}
    upsert(
        connection, tables.reports, [{"study": name, "at": at, "status": status} | empty | parts]
    )


def report_status(connection: Connection, name: str) -> Any:
    query = select(_reports.at, _reports.status, _reports.message).where(_reports.study == name)
    return connection.execute(query).first()


def report_part(connection: Connection, name: str, part: str) -> bytes | None:
    content: bytes | None = connection.scalar(select(_reports[part]).where(_reports.study == name))
    return content

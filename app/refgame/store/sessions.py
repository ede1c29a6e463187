"""Experimenters' sessions, shared by all servers."""

from sqlalchemy import Connection, delete, insert, select

from refgame.store import tables

_sessions = tables.sign_ins.c


def begin(connection: Connection, key: str, now: float, seconds: float) -> None:
    connection.execute(delete(tables.sign_ins).where(_sessions.expires_at < now))
    connection.execute(insert(tables.sign_ins).values(token_hash=key, expires_at=now + seconds))


def is_open(connection: Connection, key: str, now: float) -> bool:
    expires_at = connection.scalar(select(_sessions.expires_at).where(_sessions.token_hash == key))
    return expires_at is not None and expires_at > now


def end(connection: Connection, key: str) -> None:
    connection.execute(delete(tables.sign_ins).where(_sessions.token_hash == key))

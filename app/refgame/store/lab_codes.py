"""One-use codes for participants who come to a lab."""

import secrets

from sqlalchemy import Connection, insert, select

from refgame.store import tables

# No characters that are taken for each other, and too many combinations to guess.
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"
_LENGTH = 9
_recruits = tables.recruitment.c


def add_codes(connection: Connection, name: str, count: int) -> None:
    codes = {"".join(secrets.choice(_ALPHABET) for _ in range(_LENGTH)) for _ in range(count)}
    rows = [{"study": name, "recruitment_id": code} for code in codes]
    connection.execute(insert(tables.recruitment), rows)


def unused_codes(connection: Connection, name: str) -> list[str]:
    query = select(_recruits.recruitment_id).where(
        _recruits.study == name, _recruits.visit.is_(None)
    )
    codes = sorted(connection.scalars(query))
    return [f"{code[:3]}-{code[3:6]}-{code[6:]}".upper() for code in codes]

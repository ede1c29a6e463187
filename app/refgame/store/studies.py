"""Studies in the database: their drafts, files, versions and status."""

import json
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, delete, func, insert, select, update

from refgame.errors import InputError
from refgame.store import tables
from refgame.store.statements import among, upsert
from refgame.study.files import Uploads
from refgame.study.frozen import FrozenStudy, digest
from refgame.study.pictures import Asset

Status = Literal["draft", "open", "paused", "closed"]
MOST_FILES = 12_000
_studies, _versions = tables.studies.c, tables.versions.c
_files, _assets = tables.study_files.c, tables.assets.c


@dataclass(frozen=True)
class StudyRow:
    name: str
    status: Status
    draft: dict[str, Any]
    version: str | None
    imported: str | None
    secret: str


def list_studies(connection: Connection, name: str | None = None) -> list[StudyRow]:
    query = select(tables.studies).order_by(_studies.created_at)
    return [
        StudyRow(row.name, row.status, json.loads(row.draft), row.version, row.imported, row.secret)
        for row in connection.execute(query if name is None else query.where(_studies.name == name))
    ]


def find_study(connection: Connection, name: str) -> StudyRow | None:
    return next(iter(list_studies(connection, name)), None) if name.isprintable() else None


def require_study(connection: Connection, name: str) -> StudyRow:
    if study := find_study(connection, name):
        return study
    names = ", ".join(study.name for study in list_studies(connection)) or "none"
    raise InputError(f"The database has no study named “{name}”. Its studies are: {names}.")


def create_study(connection: Connection, name: str, draft: Mapping[str, Any], now: float) -> None:
    if find_study(connection, name):
        raise InputError(f"There is already a study named “{name}”. Choose another short name.")
    row = {"name": name, "status": "draft", "secret": secrets.token_hex(32), "created_at": now}
    connection.execute(insert(tables.studies).values(draft=json.dumps(draft), **row))


def change_study(connection: Connection, /, name: str, **values: object) -> None:
    connection.execute(update(tables.studies).where(_studies.name == name).values(**values))


def save_draft(connection: Connection, name: str, draft: Mapping[str, Any]) -> None:
    change_study(connection, name, draft=json.dumps(draft))


def stored_addresses(connection: Connection) -> set[str]:
    return set(connection.scalars(select(_assets.address)))


def store_assets(connection: Connection, content: Mapping[str, bytes]) -> None:
    wanted = among(connection.dialect.name, _assets.address, content)
    stored = set(connection.scalars(select(_assets.address).where(wanted)))
    rows = [{"address": key, "content": content[key]} for key in sorted(content.keys() - stored)]
    upsert(connection, tables.assets, rows)


def read_assets(connection: Connection, addresses: Iterable[str]) -> dict[str, bytes]:
    wanted = among(connection.dialect.name, _assets.address, addresses)
    return dict(connection.execute(select(tables.assets).where(wanted)).all())


def list_files(connection: Connection, name: str) -> dict[str, Asset]:
    rows = connection.execute(select(tables.study_files).where(_files.study == name))
    return dict(sorted((row.name, Asset(row.source_sha256, row.address)) for row in rows))


def add_files(
    connection: Connection, name: str, files: Mapping[str, Asset], content: Mapping[str, bytes]
) -> None:
    store_assets(connection, content)
    rows = [{"study": name, "name": file} | vars(asset) for file, asset in files.items()]
    upsert(connection, tables.study_files, rows)
    count = connection.scalar(select(func.count()).where(_files.study == name))
    if count and count > MOST_FILES:
        raise InputError(f"A study can hold {MOST_FILES:,} files. Remove some first.")


def remove_files(connection: Connection, name: str, file: str | None = None) -> None:
    """Their content stays, because a frozen version may show it."""
    statement = delete(tables.study_files).where(_files.study == name)
    connection.execute(statement if file is None else statement.where(_files.name == file))


def open_uploads(connection: Connection, name: str) -> Uploads:
    files = list_files(connection, name)
    readable = [asset.address for asset in files.values() if not asset.address.endswith(".jpg")]
    return Uploads(files, read_assets(connection, readable))


def record_version(
    connection: Connection,
    name: str,
    study: FrozenStudy,
    made: Mapping[str, bytes],
    now: float,
    *,
    try_out: bool = False,
) -> str:
    """The id of a version with this content. Unless it is a try-out, new arrivals now get it."""
    current = connection.execute(
        select(_studies.version).where(_studies.name == name).with_for_update(key_share=True)
    ).scalar_one()
    content = study.model_dump_json()
    draft_id = f"{name}:draft{digest(content)[:12]}"
    for known in (current, draft_id if try_out else None):
        if connection.scalar(select(_versions.content).where(_versions.id == known)) == content:
            return str(known)
    last = connection.scalar(select(func.max(_versions.number)).where(_versions.study == name))
    number = 0 if try_out else (last or 0) + 1
    version_id = draft_id if try_out else f"{name}:{number}"
    store_assets(connection, made)
    row = {"id": version_id, "study": name, "number": number, "created_at": now}
    connection.execute(
        insert(tables.versions).values(fingerprint=study.fingerprint, content=content, **row)
    )
    if not try_out:
        change_study(connection, name, version=version_id)
    return version_id


def list_versions(connection: Connection, name: str) -> list[Any]:
    columns = (_versions.id, _versions.number, _versions.fingerprint, _versions.created_at)
    query = select(*columns).where(_versions.study == name, _versions.number > 0)
    return list(connection.execute(query.order_by(_versions.number)))

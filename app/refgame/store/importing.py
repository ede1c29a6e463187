"""Taking a study from files on disk into the database."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from refgame.errors import InputError
from refgame.store import studies
from refgame.store.database import Database
from refgame.store.entry import try_out_key
from refgame.store.records import Catalogue
from refgame.study.files import Folder
from refgame.study.frozen import FrozenStudy, digest
from refgame.study.source import Vet, freeze
from refgame.study.texts import own_text


# `asyncio.run` takes its result's repr, which would spell out the whole study.
@dataclass(frozen=True, repr=False)
class Served:
    study: FrozenStudy
    status: str
    version: int
    try_out_key: str


async def import_study(database: Database, raw: dict[str, Any], path: Path, vet: Vet) -> Served:
    """A new study opens at once. A changed one gets a new version and keeps its status."""
    folder = Folder(path.parent, await database.read(studies.stored_addresses))
    study, made = freeze(raw, folder, str(path), vet)
    return await database.write(_take_in, study, made, folder, path)


def _take_in(
    connection: Connection, study: FrozenStudy, made: dict[str, bytes], folder: Folder, path: Path
) -> Served:
    settings, now = study.settings, time.time()
    name, draft = settings.name, settings.model_dump(mode="json")
    draft["texts"] = {key: own_text(key, text, folder, "") for key, text in settings.texts.items()}
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(1)")  # Servers start together.
    if (known := studies.find_study(connection, name)) is None:
        studies.create_study(connection, name, draft, now)
        studies.change_study(connection, name, status="open")
    elif known.imported is None:
        raise InputError(
            f"{path}: a study named “{name}” was made on the experimenter pages. Change name."
        )
    sources = sorted(asset.source_sha256 for asset in folder.used.values())
    imported = digest(json.dumps([draft, sources, study.fingerprint]))
    # An unchanged file must not undo what was edited on the experimenter pages since.
    if known is None or known.imported != imported:
        studies.remove_files(connection, name)
        studies.add_files(connection, name, folder.used, folder.content)
        studies.save_draft(connection, name, draft)
        studies.record_version(connection, name, study, made, now)
        studies.change_study(connection, name, imported=imported)
    row = studies.require_study(connection, name)
    version = Catalogue().version(connection, str(row.version))
    return Served(version.study, row.status, version.number, try_out_key(row.secret, version.id))

"""The list of studies, new studies, and the backup."""

import asyncio
import re
import secrets
import time
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response
from sqlalchemy import Connection

from refgame import resources
from refgame.concepts.manifest import read_manifest
from refgame.errors import InputError
from refgame.store import studies
from refgame.study.files import Folder
from refgame.study.scaffold import study_name
from refgame.study.source import read_study_file
from refgame.web.experimenter import jobs
from refgame.web.experimenter.common import go_to
from refgame.web.pages import Running, render

STARTS = {
    "own": "My own pictures",
    "demo": "The demo pictures",
    "boss": "My BOSS photos, with the ready-made manifest",
    "emergent": "Shapes and the bundled agents' language",
}
router = APIRouter()


async def list_studies(server: Running) -> Response:
    found = await server.database.read(studies.list_studies)
    return render("experimenter/studies.html", studies=found, starts=STARTS)


@router.post("/studies")
async def create(
    server: Running, name: Annotated[str, Form()], start: Annotated[str, Form()]
) -> Response:
    if not re.search(r"[A-Za-z0-9]", name):
        raise InputError("The short name needs a letter or a digit.")
    name = study_name(name)
    if start.startswith("copy:"):
        await server.database.write(_copy, start.removeprefix("copy:"), name)
    else:
        draft, folder = await asyncio.to_thread(_template, start)
        await server.database.write(_create, name, draft, folder.used, folder.content)
    return go_to(name, "/files" if start in ("own", "boss") else "/settings")


@router.post("/backup")
async def backup(server: Running) -> Response:
    name = f"refgame-{datetime.now(UTC):%Y-%m-%d-%H%M}.db"
    return await jobs.send_result(server, "backup", "", name)


def _template(start: str) -> tuple[dict[str, Any], Folder]:
    draft: dict[str, Any] = {"design": {"seed": secrets.randbelow(10**6)}}
    folder = Folder(resources.STIMULI / ("boss" if start == "boss" else "demo"))
    if start in ("demo", "boss"):
        folder.read("stimuli.csv")
    if start == "demo":
        for image in read_manifest(resources.DEMO_MANIFEST).by_image:
            folder.picture(image)
    if start == "emergent":
        demo = read_study_file(resources.DEMO_LANGUAGE)
        draft |= {"title": demo["title"], "form": "emergent", "recruitment": {"pairs": 0}}
        draft["design"] |= demo["design"]
        assigned = {"use": "assigned", "seat": "director", "games": 20}
        draft["partners"] = [partner | assigned for partner in demo["partners"]]
    return draft, folder


def _create(
    connection: Connection, name: str, draft: dict[str, Any], files: Any, content: dict[str, bytes]
) -> None:
    studies.create_study(connection, name, draft | {"name": name}, time.time())
    studies.add_files(connection, name, files, content)


def _copy(connection: Connection, original: str, name: str) -> None:
    # Completion codes belong to one study on the recruitment service.
    draft: dict[str, Any] = {**studies.require_study(connection, original).draft, "codes": {}}
    _create(connection, name, draft, studies.list_files(connection, original), {})

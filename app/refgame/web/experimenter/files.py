"""Uploading pictures, tables and agents. They go into the database, never onto a path."""

import asyncio
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import JSONResponse
from sqlalchemy import Connection
from starlette.datastructures import UploadFile

from refgame.concepts.manifest import LEVELS
from refgame.concepts.tables import format_table, parse_table
from refgame.errors import InputError
from refgame.store import studies
from refgame.study.pictures import (
    MOST_PICTURE_BYTES,
    PICTURE_SUFFIXES,
    Asset,
    asset_for,
    render_picture,
)
from refgame.web.experimenter.common import Study, download, go_to, page
from refgame.web.pages import Running

FILES_PER_PAGE = 120
LONGEST_NAME = 200
MOST_TABLE_UPLOAD_BYTES = 5 * 2**20
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_OTHER_SUFFIXES = (*_TABLE_SUFFIXES, ".md", ".safetensors")
router = APIRouter()


@router.get("/files")
async def show(study: Study, server: Running, start: int = 0) -> Response:
    files = await server.database.read(studies.list_files, study.name)
    pictures = [(name, asset) for name, asset in files.items() if asset.address.endswith(".jpg")]
    return page(
        "files",
        study,
        pictures=pictures,
        others=[name for name, asset in files.items() if not asset.address.endswith(".jpg")],
        start=max(start, 0),
        step=FILES_PER_PAGE,
        megabytes=MOST_PICTURE_BYTES // 2**20,
    )


@router.post("/upload")
async def upload(study: Study, request: Request, server: Running) -> Response:
    """One file a request, so that the page can show progress and name each failure."""
    async with request.form(max_files=1, max_fields=1) as form:
        try:
            if not isinstance(file := form.get("file"), UploadFile):
                raise InputError("No file was sent.")
            name = _checked_name(file)
            asset, content = await asyncio.to_thread(_prepare, name, await file.read())
            manifest = await asyncio.to_thread(_is_manifest, name, content)
            await server.database.write(_add, study.name, name, asset, content, manifest)
        except InputError as error:
            return JSONResponse({"problem": str(error)}, 422)
    return JSONResponse({"name": name})


@router.post("/files/remove")
async def remove(study: Study, server: Running, file: Annotated[str, Form()] = "") -> Response:
    if file.isprintable():
        await server.database.write(studies.remove_files, study.name, file or None)
    return go_to(study.name, "/files")


@router.get("/files/manifest.csv")
async def blank_manifest(study: Study, server: Running) -> Response:
    files = await server.database.read(studies.list_files, study.name)
    rows = [{"image": name} for name, asset in files.items() if asset.address.endswith(".jpg")]
    columns = ["image", *LEVELS, *(f"{level}_synonyms" for level in LEVELS)]
    return download("\ufeff" + format_table(columns, rows), "stimuli.csv")


def _checked_name(file: UploadFile) -> str:
    path = PurePosixPath((file.filename or "").replace("\\", "/"))
    name, suffix = str(path), path.suffix.lower()
    if (
        path.is_absolute()
        or ".." in path.parts
        or not name.isprintable()
        or len(name) > LONGEST_NAME
    ):
        raise InputError(f"{name[:60]!r} cannot be used as a file's name. Rename it.")
    if suffix not in PICTURE_SUFFIXES + _OTHER_SUFFIXES:
        raise InputError(
            f"{name} was left out. Upload JPEG, PNG or WebP pictures, CSV or xlsx tables, "
            "Markdown texts and .safetensors agents."
        )
    most = MOST_TABLE_UPLOAD_BYTES if suffix in _TABLE_SUFFIXES else MOST_PICTURE_BYTES
    if (file.size or 0) > most:
        raise InputError(f"{name} is larger than {most // 2**20} MB. Make it smaller.")
    return name


def _prepare(name: str, data: bytes) -> tuple[Asset, bytes]:
    if name.lower().endswith(PICTURE_SUFFIXES):
        return asset_for(data, ".jpg"), render_picture(data, name)
    return asset_for(data), data


def _is_manifest(name: str, data: bytes) -> bool:
    try:
        return name.lower().endswith(_TABLE_SUFFIXES) and bool(parse_table(data, name, ["image"]))
    except InputError:
        return False


def _add(
    connection: Connection, study: str, name: str, asset: Asset, content: bytes, manifest: bool
) -> None:
    studies.add_files(connection, study, {name: asset}, {asset.address: content})
    if manifest:
        draft = studies.require_study(connection, study).draft
        studies.save_draft(connection, study, draft | {"stimuli": name, "pictures": ""})

"""Reviewing doubtful utterances, and the report button."""

import asyncio
import json
import time
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import TypeAdapter, ValidationError

from refgame.concepts.coding import Decision
from refgame.concepts.manifest import LEVELS
from refgame.errors import InputError
from refgame.store import reports
from refgame.store.review import save_decisions
from refgame.web.experimenter import jobs
from refgame.web.experimenter.common import Study, download, go_to, page
from refgame.web.pages import Running, Server

DOUBTS_PER_PAGE = 200
# The report is one page with its styles and figures inside; it may still run and fetch nothing.
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_running: dict[str, asyncio.Task[None]] = {}
_one_at_a_time = asyncio.Lock()
router = APIRouter()


@router.get("/review")
async def review(study: Study, server: Running, start: int = 0) -> Response:
    async with jobs.finished(server, "review", study.name) as result:
        doubts = json.loads(result.read_text())
    levels = (*LEVELS, "other")
    return page(
        "review", study, doubts=doubts, levels=levels, start=max(start, 0), step=DOUBTS_PER_PAGE
    )


@router.post("/review")
async def decide(study: Study, request: Request, server: Running) -> Response:
    form = await request.form(max_files=0, max_fields=5 * DOUBTS_PER_PAGE)
    made: dict[str, Decision | None] = {}
    for at, utterance in enumerate(form.getlist("utterance")):
        code = {name: f"{name}.{at}" in form for name in ("modified", "conjunction")}
        level = form.get(f"level.{at}")
        try:
            decision = (
                TypeAdapter(Decision).validate_python(code | {"level": level}) if level else None
            )
        except ValidationError:
            raise InputError(f"“{level}” is no level.") from None
        made[str(utterance).replace("\0", "")] = decision
    await server.database.write(save_decisions, study.name, made)
    return go_to(study.name, "/review")


@router.get("/report")
async def show(study: Study, server: Running) -> Response:
    return page(
        "report", study, report=await server.database.read(reports.report_status, study.name)
    )


@router.post("/report")
async def start(study: Study, server: Running) -> Response:
    if study.name not in _running:
        task = _running[study.name] = asyncio.create_task(_make_report(server, study.name))
        task.add_done_callback(lambda _: _running.pop(study.name))
        await server.database.write(reports.save_report, study.name, time.time(), "running")
    return go_to(study.name, "/report")


@router.get("/report/{part}")
async def read(study: Study, part: Literal["page", "bundle"], server: Running) -> Response:
    if not (content := await server.database.read(reports.report_part, study.name, part)):
        raise HTTPException(404, "There is no report yet.")
    if part == "bundle":
        return download(content, f"{study.name}-report.zip", "application/zip")
    headers = {"content-security-policy": _REPORT_POLICY}
    return Response(content, media_type="text/html", headers=headers)


async def _make_report(server: Server, name: str) -> None:
    parts: dict[str, object]
    try:
        async with _one_at_a_time, jobs.finished(server, "report", name) as result:
            html = (result.parent / "report" / "report.html").read_bytes()
            status, parts = "done", {"page": html, "bundle": result.read_bytes()}
    except InputError as error:
        status, parts = "failed", {"message": str(error)}
    await server.database.write(reports.save_report, name, time.time(), status, **parts)

"""Checking a draft, previewing and trying it, and opening, pausing or closing the study."""

import asyncio
import random
import time
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from msgspec.structs import replace
from sqlalchemy import Connection

from refgame.agents.partners import vet
from refgame.errors import InputError
from refgame.game.plan import make_plan
from refgame.game.state import Message, opening_state
from refgame.game.views import view
from refgame.store import studies
from refgame.store.entry import try_out_key
from refgame.store.studies import StudyRow
from refgame.study.exits import EXIT_MEANINGS
from refgame.study.frozen import FrozenStudy
from refgame.study.source import freeze
from refgame.study.summary import summarise
from refgame.web.experimenter.common import Study, go_to, page
from refgame.web.links import participant_link
from refgame.web.pages import Running, Server

router = APIRouter()


async def _freeze(server: Server, study: StudyRow) -> tuple[FrozenStudy, dict[str, bytes]]:
    files = await server.database.read(studies.open_uploads, study.name)
    return await asyncio.to_thread(freeze, study.draft, files, "Settings", vet)


@router.get("/open")
async def show(study: Study, request: Request, server: Running) -> Response:
    frozen, problems = None, []
    try:
        frozen = (await _freeze(server, study))[0]
    except InputError as error:
        problems = error.problems
    current = await server.version(study.version) if study.version else None
    return page(
        "open",
        study,
        problems=problems,
        draft=frozen,
        summary=frozen and summarise(frozen),
        current=current,
        changed=bool(frozen and current and frozen.model_dump() != current.study.model_dump()),
        link=current and participant_link(server.address(request), current.study.settings),
        versions=await server.database.read(studies.list_versions, study.name),
        exits=EXIT_MEANINGS,
    )


@router.get("/preview")
async def preview(study: Study, server: Running, number: int = 1) -> Response:
    frozen, made = await _freeze(server, study)
    await server.database.write(studies.store_assets, made)
    number = min(max(number, 1), len(frozen.lists))
    plan = make_plan(frozen, number - 1, 0, ("human", "human"), random.Random(number))
    start, trials = opening_state(plan, (0, 0), 0), []
    for at, planned in enumerate(plan.trials):
        state = replace(start, trial=at, message=Message("", None))
        seats = (planned.director, 1 - planned.director)
        views = [view(plan, state, seat, frozen.addresses, 0) for seat in seats]
        trials.append((frozen.lists[number - 1][planned.display], views))
    mirror = frozen.settings.design.single_picture == "mirror"
    return page(
        "preview", study, trials=trials, number=number, lists=len(frozen.lists), mirror=mirror
    )


@router.post("/try")
async def try_out(
    study: Study,
    server: Running,
    partner: Annotated[str, Form()] = "",
    role: Annotated[str, Form()] = "",
) -> Response:
    frozen, made = await _freeze(server, study)
    version = await server.database.write(
        studies.record_version, study.name, frozen, made, time.time(), try_out=True
    )
    query = urlencode({"try": try_out_key(study.secret, version), "partner": partner, "role": role})
    return RedirectResponse(f"/s/{study.name}?{query}", 303)


@router.post("/publish")
async def publish(study: Study, server: Running) -> Response:
    await server.database.write(_publish, study, *await _freeze(server, study))
    return go_to(study.name, "/open")


@router.post("/status")
async def set_status(
    study: Study, server: Running, status: Annotated[Literal["open", "paused", "closed"], Form()]
) -> Response:
    if study.version is None:
        raise InputError("This study has not been opened yet.")
    await server.database.write(studies.change_study, study.name, status=status)
    return go_to(study.name, "/open")


def _publish(
    connection: Connection, study: StudyRow, frozen: FrozenStudy, made: dict[str, bytes]
) -> None:
    studies.record_version(connection, study.name, frozen, made, time.time())
    if study.status == "draft":
        studies.change_study(connection, study.name, status="open")

"""Watching a study, and stepping into one game."""

import asyncio
import time
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Path, Query, Response

from refgame.errors import InputError
from refgame.game.commands import Stop
from refgame.store import interventions
from refgame.store.moves import Move
from refgame.store.overview import GAMES_PER_PAGE, Shown, game_details, overview
from refgame.study.exits import EXIT_MEANINGS
from refgame.web.experimenter.common import Study, go_to, page
from refgame.web.pages import Running

Number = Annotated[int, Path(ge=1, le=10**9)]
router = APIRouter()


@router.get("")
async def show(
    study: Study,
    server: Running,
    shown: Shown = "all",
    at: Annotated[int, Query(ge=0)] = 0,
    live: bool = False,
) -> Response:
    if study.version is None:
        return go_to(study.name, "/open")
    version, catalogue = await server.version(study.version), server.hub.writer.catalogue
    return page(
        "live" if live else "dashboard",
        study,
        version=version,
        now=time.time(),
        seen=await server.database.read(overview, catalogue, version, shown, at),
        shown=shown,
        at=at,
        step=GAMES_PER_PAGE,
        meanings=EXIT_MEANINGS,
    )


@router.get("/pairs/{number}")
async def pair(study: Study, number: Number, server: Running) -> Response:
    catalogue = server.hub.writer.catalogue
    details = await server.database.read(game_details, catalogue, f"{study.name}:{number}")
    if details is None:
        raise HTTPException(404, "There is no such pair.")
    return page("pair", study, game=details[0], results=details[1])


@router.post("/pairs/{number}/stop")
async def stop(study: Study, number: Number, server: Running) -> Response:
    done = asyncio.Event()
    move = Move(f"{study.name}:{number}", None, Stop("stopped"))
    server.hub.writer.move(move, lambda _: done.set())
    await done.wait()
    return go_to(study.name, f"/pairs/{number}")


@router.post("/pairs/{number}/exclude")
async def exclude(
    study: Study, number: Number, server: Running, reason: Annotated[str, Form(max_length=500)] = ""
) -> Response:
    if not (reason := " ".join(reason.replace("\0", "").split())):
        raise InputError("Give the reason for excluding this pair; it goes into the dataset.")
    await server.database.write(interventions.exclude_pair, study.name, number, reason)
    return go_to(study.name, f"/pairs/{number}")


@router.post("/pairs/{number}/include")
async def include(study: Study, number: Number, server: Running) -> Response:
    await server.database.write(interventions.exclude_pair, study.name, number, None)
    return go_to(study.name, f"/pairs/{number}")

"""The application factory."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from refgame import resources
from refgame.errors import InputError
from refgame.store.database import Database, is_outage
from refgame.web import participant
from refgame.web.config import read_config
from refgame.web.experimenter import routes, sign_in
from refgame.web.guards import Guard
from refgame.web.hub import Hub
from refgame.web.pages import Server, render
from refgame.web.sockets import Sockets

DRAIN_SECONDS = 5
COLLECT_SECONDS = 60


def create_app() -> ASGIApp:
    """For a database that has been migrated, as `refgame serve` sees to."""
    config = read_config()
    database = Database(config.database)
    hub = Hub(database)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        _tune_interpreter()
        running = asyncio.create_task(hub.run())
        collecting = asyncio.create_task(_collect_garbage())
        yield
        collecting.cancel()
        hub.writer.stop()
        await asyncio.wait([running], timeout=DRAIN_SECONDS)

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.server = Server(config, database, hub)
    app.state.gate = sign_in.Gate(config.password)
    app.mount("/static", StaticFiles(directory=resources.STATIC))
    for router in (participant.router, sign_in.router, routes.router):
        app.include_router(router)
    for kind in (HTTPException, RequestValidationError, InputError, Exception):
        app.add_exception_handler(kind, _error_page)
    return Guard(app, Sockets(hub, config), config.public_url)


def _tune_interpreter() -> None:
    # Full collections walk every socket's objects, and would show up as slow relays.
    gc.freeze()
    gc.set_threshold(20_000, 20, 100)
    # An agent's thread must hand the interpreter back quickly.
    sys.setswitchinterval(0.001)


async def _collect_garbage() -> None:
    """Closed sockets leave cycles, which the raised thresholds would let pile up for hours."""
    while True:
        await asyncio.sleep(COLLECT_SECONDS)
        gc.collect()


async def _error_page(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        page = render("error.html", error.status_code, problems=[error.detail])
        page.headers.update(error.headers or {})
        return page
    if isinstance(error, InputError):
        return render("error.html", 422, problems=error.problems)
    if isinstance(error, RequestValidationError):
        problems = [f"{one['loc'][-1]}: {one['msg']}." for one in error.errors()]
        return render("error.html", 422, problems=problems)
    if is_outage(error):
        return render("error.html", 503, problems=["We are briefly offline. Please reload."])
    return render("error.html", 500, problems=["Something went wrong on our side."])

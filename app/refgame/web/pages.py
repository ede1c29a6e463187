"""What every page handler needs: the running server, and templates."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

import jinja2
from fastapi import Depends, Request
from fastapi.responses import HTMLResponse

from refgame import resources
from refgame.store.database import Database
from refgame.store.records import Version
from refgame.web.config import Config
from refgame.web.hub import Hub


@dataclass(frozen=True)
class Server:
    config: Config
    database: Database
    hub: Hub

    async def version(self, version_id: str) -> Version:
        return await self.database.read(self.hub.writer.catalogue.version, version_id)

    def address(self, request: Request) -> str:
        return (self.config.public_url or str(request.base_url)).rstrip("/")


async def _server(request: Request) -> Server:
    server: Server = request.app.state.server
    return server


Running = Annotated[Server, Depends(_server)]

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(resources.TEMPLATES),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.filters["money"] = lambda cents: f"{cents / 100:.2f}"
_TEMPLATES.filters["utc"] = lambda at: f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC"


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status)

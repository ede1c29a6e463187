"""The pages and pictures that need no sign-in."""

import re
import time
from collections import OrderedDict

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from refgame.store.deadlines import OUTAGE_SECONDS
from refgame.store.entry import ENTRY_PARAMETER, try_out_version
from refgame.store.studies import find_study, list_studies, read_assets
from refgame.study.settings import Settings
from refgame.study.texts import built_in_texts
from refgame.web.pages import Running, render
from refgame.web.protocol import texts_as_html, version_texts

MOST_CACHED_PICTURES = 600
_MEDIA = {"jpg": "image/jpeg", "svg": "image/svg+xml"}
_pictures: OrderedDict[str, bytes] = OrderedDict()
router = APIRouter()


@router.get("/")
async def home(server: Running) -> Response:
    demos = {}
    for study in await server.database.read(list_studies):
        if study.status == "open" and study.version:
            settings = (await server.version(study.version)).study.settings
            if settings.recruitment.repeat_visits:
                demos[study.name] = settings
    return render("home.html", demos=demos)


@router.get("/s/{name}")
async def play(name: str, request: Request, server: Running) -> Response:
    study = await server.database.read(find_study, name)
    if study is None:
        raise HTTPException(404, "There is no study at this address. Please check your link.")
    key = request.query_params.get("try", "")
    version_id = try_out_version(name, study.secret, key) or study.version
    if version_id:
        version = await server.version(version_id)
        settings, wording = version.study.settings, version_texts(version)
    else:
        settings, wording = Settings(), texts_as_html(built_in_texts("en", "pictures"))
    recruitment = settings.recruitment
    boot = {
        "study": name,
        "texts": wording,
        "parameter": "" if key else ENTRY_PARAMETER.get(recruitment.entry, ""),
        "repeat_visits": recruitment.repeat_visits or bool(key),
    }
    return render("play.html", title=settings.title, language=settings.language, boot=boot)


@router.get("/pictures/{address}")
async def picture(address: str, server: Running) -> Response:
    if not (match := re.fullmatch(r"[0-9a-f]{24}\.(jpg|svg)", address)):
        raise HTTPException(404)
    if (content := _pictures.get(address)) is None:
        content = (await server.database.read(read_assets, [address])).get(address)
        if content is None:
            raise HTTPException(404)
        _pictures[address] = content
        if len(_pictures) > MOST_CACHED_PICTURES:
            _pictures.popitem(last=False)
    forever = {"cache-control": "public, max-age=31536000, immutable"}
    return Response(content, media_type=_MEDIA[match[1]], headers=forever)


@router.get("/health/live")
async def live() -> Response:
    return JSONResponse({"status": "ok"})


@router.get("/health/ready")
async def ready(server: Running) -> Response:
    """Ready means that the writer has committed within the last few seconds."""
    if time.monotonic() - server.hub.writer.last_tick < OUTAGE_SECONDS:
        return JSONResponse({"status": "ok"})
    return JSONResponse({"status": "the database is unavailable"}, 503)

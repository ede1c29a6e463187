"""Editing a study's draft."""

from fastapi import APIRouter, Request, Response

from refgame.store.studies import save_draft
from refgame.study.scaffold import commented_toml
from refgame.study.validation import read_settings
from refgame.web.experimenter import form
from refgame.web.experimenter.common import Study, download, go_to, page
from refgame.web.pages import Running

router = APIRouter()


@router.get("/settings")
async def show(study: Study, saved: bool = False) -> Response:
    values = form.shown_values(read_settings(study.draft, "")[0])
    return page("settings", study, groups=form.groups(values), problems=[], saved=saved)


@router.post("/settings")
async def save(study: Study, request: Request, server: Running) -> Response:
    values = form.read_form(await request.form(max_files=0, max_fields=2000))
    settings, problems = read_settings(values | {"name": study.name}, "Settings")
    if problems:
        return page(
            "settings", study, 422, groups=form.groups(values), problems=problems, saved=False
        )
    draft = form.own_values(settings, before=read_settings(study.draft, "")[0])
    await server.database.write(save_draft, study.name, draft)
    return go_to(study.name, "/settings?saved=true")


@router.get("/study.toml")
async def as_file(study: Study) -> Response:
    text = commented_toml(read_settings(study.draft, "")[0])
    return download(text, "study.toml", "application/toml")

"""What the pages of one study share."""

from typing import Annotated, Any

from fastapi import Depends, HTTPException, Response
from fastapi.responses import RedirectResponse

from refgame.store.studies import StudyRow, find_study
from refgame.web.experimenter.sign_in import HOME
from refgame.web.pages import Running, render


async def _study(name: str, server: Running) -> StudyRow:
    if study := await server.database.read(find_study, name):
        return study
    raise HTTPException(404, "There is no such study.")


Study = Annotated[StudyRow, Depends(_study)]


def page(template: str, study: StudyRow, status: int = 200, /, **values: Any) -> Response:
    base = f"{HOME}/studies/{study.name}"
    return render(f"experimenter/{template}.html", status, study=study, base=base, **values)


def go_to(name: str, path: str = "") -> Response:
    return RedirectResponse(f"{HOME}/studies/{name}{path}", 303)


def download(content: str | bytes, file_name: str, media_type: str = "text/csv") -> Response:
    headers = {"content-disposition": f'attachment; filename="{file_name}"'}
    return Response(content, media_type=media_type, headers=headers)

"""Every route here needs the sign-in."""

from fastapi import APIRouter, Depends

from refgame.web.experimenter import analysis, dashboard, data, files, home, opening, settings
from refgame.web.experimenter.sign_in import HOME, require_sign_in

router = APIRouter(prefix=HOME, dependencies=[Depends(require_sign_in)])
router.add_api_route("", home.list_studies)
router.include_router(home.router)
for page in (dashboard, settings, files, opening, data, analysis):
    router.include_router(page.router, prefix="/studies/{name}")

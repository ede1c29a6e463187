"""The experimenter's sign-in. The password itself is never stored in the database."""

import hmac
import logging
import secrets
import time
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from refgame.store import sessions
from refgame.store.records import derive
from refgame.web.guards import Allowance, Allowances, client_address
from refgame.web.pages import Running, render

COOKIE = "refgame_session"
HOME = "/experimenter"
SESSION_SECONDS = 12 * 3600
_log = logging.getLogger(__name__)
router = APIRouter(prefix=HOME)


class Gate:
    def __init__(self, password: str) -> None:
        self._password = password
        self._per_address = Allowances(burst=5, per_second=1 / 60)
        self._overall = Allowance(burst=100, per_second=1 / 6)

    def admits(self, password: str, address: str) -> bool:
        allowance = self._per_address.of(address)
        if not (allowance.spend() and self._overall.spend()):
            raise HTTPException(429, "Too many wrong passwords. Wait a minute, then try again.")
        right = bool(self._password) and hmac.compare_digest(
            password.encode(), self._password.encode()
        )
        allowance.left += right
        self._overall.left += right
        return right

    def session_key(self, token: str) -> str:
        """Tied to the password, so that changing it signs everyone out."""
        return derive(self._password, token)


async def require_sign_in(request: Request, server: Running) -> None:
    key = request.app.state.gate.session_key(request.cookies.get(COOKIE, ""))
    if not await server.database.read(sessions.is_open, key, time.time()):
        raise HTTPException(303, "Please sign in.", {"location": f"{HOME}/sign-in"})


@router.get("/sign-in")
async def form() -> Response:
    return render("experimenter/sign_in.html", wrong=False)


@router.post("/sign-in")
async def sign_in(
    request: Request, server: Running, password: Annotated[str, Form()] = ""
) -> Response:
    gate: Gate = request.app.state.gate
    if not gate.admits(password.strip(), client_address(request.scope)):
        _log.warning("a sign-in was refused")
        return render("experimenter/sign_in.html", 401, wrong=True)
    token, now = secrets.token_urlsafe(32), time.time()
    await server.database.write(sessions.begin, gate.session_key(token), now, SESSION_SECONDS)
    response = RedirectResponse(HOME, 303)
    secure = server.address(request).startswith("https")
    response.set_cookie(
        COOKIE, token, SESSION_SECONDS, path=HOME, secure=secure, httponly=True, samesite="strict"
    )
    return response


@router.post("/sign-out")
async def sign_out(request: Request, server: Running) -> Response:
    key = request.app.state.gate.session_key(request.cookies.get(COOKIE, ""))
    await server.database.write(sessions.end, key)
    response = RedirectResponse(f"{HOME}/sign-in", 303)
    response.delete_cookie(COOKIE, path=HOME)
    return response

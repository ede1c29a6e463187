import asyncio
import re

import httpx
import pytest
from fastapi import FastAPI
from websockets.exceptions import ConnectionClosed, InvalidStatus

from refgame.web.experimenter import routes
from refgame.web.guards import MOST_FORM_BYTES, MOST_UPLOAD_BYTES
from tests.support.studies import picture_bytes
from tests.support.wire import Tab, experimenter

OTHER_SITE = "https://elsewhere.example"


def visitor(server, **options):
    return httpx.Client(base_url=server.url, trust_env=False, **options)


async def test_no_experimenter_route_opens_without_the_sign_in_or_from_another_site(serve):
    server, app = serve(), FastAPI()
    app.include_router(routes.router)
    token = (await Tab(server.socket_url).open()).hello["token"]
    outsider, insider = visitor(server, cookies={"refgame_session": token}), experimenter(server)
    paths = app.openapi()["paths"]
    assert len(paths) > 25
    for template, methods in paths.items():
        path = re.sub(r"\{\w+\}", "1", template.replace("{name}", "test"))
        for method in methods:
            assert outsider.request(method, path).headers["location"] == "/experimenter/sign-in", (
                path
            )
        for header in ({"origin": OTHER_SITE}, {"origin": "null"}, {"sec-fetch-site": "same-site"}):
            assert insider.post(server.url + path, headers=header).status_code == 403
    with pytest.raises(InvalidStatus):
        await Tab(server.socket_url).open(origin=OTHER_SITE)


def test_the_session_cookie_and_the_headers_are_strict(serve):
    server = serve()
    behind_https = visitor(server, headers={"x-forwarded-proto": "https"})
    response = behind_https.post("/experimenter/sign-in", data={"password": server.password})
    assert {"HttpOnly", "Secure", "SameSite=strict"} <= set(
        response.headers["set-cookie"].split("; ")
    )
    policy = behind_https.get("/s/test").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy
    client = experimenter(server)
    stolen = visitor(server, cookies=dict(client.cookies))
    assert stolen.get("/experimenter").status_code == 200
    client.post("/sign-out")
    assert stolen.get("/experimenter").status_code == 303


def test_password_guessing_is_slowed_without_signing_anyone_out(serve):
    server = serve()
    client = experimenter(server)
    guesses = ["", "admin", "password", "refgame", "1234", "letmein", server.password]
    answers = [
        visitor(server).post("/experimenter/sign-in", data={"password": one}) for one in guesses
    ]
    assert [answer.status_code for answer in answers] == [401] * 5 + [429] * 2
    assert client.get(f"{server.url}/experimenter").status_code == 200
    assert not any(one in server.log.read_text() for one in ("letmein", server.password))


def test_uploads_have_limits_and_stay_in_their_study(serve, tmp_path):
    client = experimenter(serve())

    def upload(name, content):
        return client.post("/studies/test/upload", files={"file": (name, content)})

    assert upload("set/new.png", picture_bytes(1)).json() == {"name": "set/new.png"}
    for name in ("../other/x.png", str(tmp_path / "x.png"), "x.html", "x.svg", "a" * 300 + ".png"):
        assert upload(name, picture_bytes(1)).status_code == 422
    assert not list(tmp_path.rglob("x.png"))
    assert "larger than 5 MB" in upload("huge.csv", b"a" * 6 * 2**20).text
    assert upload("huge.png", b"a" * MOST_UPLOAD_BYTES).status_code == 413
    chunks = (b"a" * 2**16 for _ in range(MOST_FORM_BYTES // 2**16 + 1))
    form = {"content-type": "application/x-www-form-urlencoded"}
    assert client.post("/studies/test/settings", content=chunks, headers=form).status_code in (
        400,
        413,
    )


async def test_a_classroom_behind_one_address_gets_in_and_a_flood_does_not(serve):
    server = serve()
    tabs = await asyncio.gather(*(Tab(server.socket_url).open() for _ in range(500)))
    assert {tab.latest["visit"]["stage"] for tab in tabs} == {"consent"}
    with pytest.raises(ConnectionClosed, match="1013"):
        await Tab(server.socket_url).open()
    await Tab(server.socket_url).open(additional_headers={"x-forwarded-for": "127.0.0.9"})


async def test_odd_addresses_get_a_plain_answer(serve):
    server = serve(environment={"REFGAME_MOST_SOCKETS": "3"})
    for path in (
        "/s/none",
        "/s/%00",
        "/pictures/..%2Ftest.db",
        f"/pictures/{'0' * 24}.jpg",
        "/docs",
    ):
        assert visitor(server).get(path).status_code == 404
    assert visitor(server).get("/s/test?try=%00.é").status_code == 200
    for hello in ({"study": "none"}, {"study": "\0"}, {"token": "short"}, {"try_out": "1.guess"}):
        tab = await Tab(server.socket_url, **hello).open()
        assert tab.latest["closed"]["reason"] in ("not_open", "bad_link")
        await tab.socket.close()
    assert visitor(server).get("/health/ready").json() == {"status": "ok"}
    with pytest.raises(ConnectionClosed, match="1013"):
        await asyncio.gather(*(Tab(server.socket_url).open() for _ in range(4)))

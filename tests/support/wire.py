"""Talking to a test server directly: as a participant's socket, and as the experimenter."""

import asyncio
import io
import json
import secrets
import zipfile

import httpx
from websockets.asyncio.client import connect

from refgame.store.database import open_database
from refgame.store.dataset.export import export_study
from tests.support.studies import dataset_table

TIMING = {"first_ms": 400, "rt_ms": 900}
PATIENCE = 30


class Tab:
    def __init__(self, url, study="test", **hello):
        self.url = url
        self.hello = {"type": "hello", "study": study, "token": secrets.token_hex(20)} | hello
        self.latest, self.heard = {}, []

    async def open(self, **options):
        self.latest = {}
        self.socket = await connect(self.url, proxy=None, ping_interval=None, **options)
        await self.socket.send(json.dumps(self.hello | {"tab": secrets.token_hex(4)}))
        while not self.latest.keys() & {"visit", "closed"}:
            await self.receive()
        return self

    async def receive(self):
        self.heard.append(await asyncio.wait_for(self.socket.recv(), PATIENCE))
        message = json.loads(self.heard[-1])
        self.latest[message["type"]] = message
        return message

    async def until(self, kind, /, **fields):
        while kind not in self.latest or any(
            self.latest[kind].get(k) != v for k, v in fields.items()
        ):
            await self.receive()
        return self.latest[kind]

    async def send(self, kind, /, **fields):
        """The reason if it is refused, and None once it is acknowledged."""
        command = {"type": kind, "id": secrets.token_hex(4)} | fields
        await self.socket.send(json.dumps(command))
        while True:
            message = await self.receive()
            if message.get("acknowledged") == command["id"] or (
                kind == "quit" and "exit" in message
            ):
                return None
            if message["type"] == "refused":
                return message["reason"]

    async def to_lobby(self):
        if self.latest["visit"]["stage"] == "consent":
            await self.send("consent", agree=True)
        await self.send("proceed")
        if self.latest["visit"]["stage"] == "check":
            await self.send("check", attempt=0, answers=[2, 1])
        await self.send("loaded", device={})
        return self

    async def to_game(self):
        while "game" not in self.latest:
            if self.latest["visit"]["stage"] == "ready_check":
                await self.send("ready")
            else:
                await self.receive()
        return self

    async def exit(self):
        return (await self.until("visit", stage="done"))["exit"]


async def seated_pair(url, other_url=None, hellos=({}, {})):
    """The director and the matcher."""
    tabs = [
        await Tab(at, **hello).open()
        for at, hello in zip((url, other_url or url), hellos, strict=True)
    ]
    for tab in tabs:
        await tab.to_lobby()
    await asyncio.gather(*(tab.to_game() for tab in tabs))
    return sorted(tabs, key=lambda tab: tab.latest["game"]["role"])


async def play(director, matcher, trials, text="thing"):
    """Each trial correctly."""
    for trial in trials:
        view = await director.until("game", trial=trial)
        if "message" not in view:
            assert await director.send("say", trial=trial, text=text, timing=TIMING) is None
        meant = {view["pictures"][at] for at in view["targets"]}
        shown = (await matcher.until("game", trial=trial, your_turn=True))["pictures"]
        positions = [at for at, address in enumerate(shown) if address in meant]
        assert await matcher.send("pick", trial=trial, positions=positions, timing=TIMING) is None


async def exported(database_url, folder, table="trials", name="test"):
    async with open_database(database_url) as database:
        await export_study(database, name, folder)
    return dataset_table(folder, table)


def experimenter(server):
    client = httpx.Client(base_url=f"{server.url}/experimenter", trust_env=False, timeout=120)
    assert client.post("/sign-in", data={"password": server.password}).status_code == 303
    return client


def unzip(response, folder):
    assert response.status_code == 200, response.text
    zipfile.ZipFile(io.BytesIO(response.content)).extractall(folder)
    return folder

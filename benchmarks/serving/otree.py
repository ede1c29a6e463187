"""The same game loop in oTree, installed in an environment of its own."""

import asyncio
import html
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from websockets.asyncio.client import connect

from benchmarks.serving.load import Seat
from tests.support.postgres import free_port

ENVIRONMENT = Path(tempfile.gettempdir()) / "refgame-benchmark-otree"
# oTree's wait page can miss a partner, so it reloads itself after 10 to 70 seconds.
RELOAD_SECONDS = 10


def install():
    """Gives oTree's version."""
    python = ENVIRONMENT / "bin" / "python"
    if not (ENVIRONMENT / "bin" / "otree").exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "otree", "psycopg2-binary"], check=True
        )
    ask = "from importlib.metadata import version; print(version('otree'))"
    return subprocess.check_output([python, "-c", ask], text=True).strip()


@contextmanager
def served(app, database):
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(app, Path(folder) / "app", copy_function=shutil.copyfile)
        for path in (Path(folder) / "app", *Path(folder).rglob("*")):
            path.chmod(0o755)
        (Path(folder) / "app" / "_static").mkdir(exist_ok=True)
        path = f"{ENVIRONMENT / 'bin'}{os.pathsep}{os.environ['PATH']}"
        process = subprocess.Popen(
            [ENVIRONMENT / "bin" / "otree", "prodserver", f"127.0.0.1:{port}"],
            cwd=Path(folder) / "app",
            env=os.environ | {"OTREE_PRODUCTION": "1", "DATABASE_URL": database, "PATH": path},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            for _ in range(300):
                try:
                    httpx.get(f"http://127.0.0.1:{port}/api/otree_version", trust_env=False)
                    break
                except httpx.TransportError:
                    time.sleep(0.2)
            yield f"127.0.0.1:{port}"
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


class OtreeSeat(Seat):
    def greet(self):
        self.send({"t": "hello"})

    def hear(self, message):
        message = message["live_method_payload"]
        trial = message["trial"]
        if message["t"] == "state":
            self.directs = message["role"] == 1
            self.sit()
        if message["t"] == "utt":
            self.relayed(message["text"])
            self.move(lambda: {"t": "sel", "trial": trial, "choice": 0, "rt": 900})
        elif self.directs:
            self.move(
                lambda: {"t": "utt", "trial": trial, "text": str(time.perf_counter()), "rt": 900}
            )
        else:
            self.meter.trials += message["t"] == "fb"


async def seat_players(host, meter, count):
    """The seats, and the seconds from the first arrival until all were paired."""
    limits = httpx.Limits(max_connections=20, max_keepalive_connections=0)
    options = {"timeout": None, "follow_redirects": True, "trust_env": False, "limits": limits}
    async with httpx.AsyncClient(**options) as client:
        wanted = {"session_config_name": "game", "num_participants": count}
        session = (await client.post(f"http://{host}/api/sessions", json=wanted)).json()
        turns = asyncio.Semaphore(20)

        async def get(url, **more):
            async with turns:
                return await client.get(url, **more)

        async def arrive(number):
            page = await get(
                session["session_wide_url"], params={"participant_label": f"p{number}"}
            )
            while not (live := re.search(r'data-socket-url="(/live[^"]+)"', page.text)):
                path = re.search(r'makeReconnectingWebSocket\("([^"]+)"', page.text)[1]
                patient = {"open_timeout": None, "ping_interval": None, "proxy": None}
                async with connect(f"ws://{host}{html.unescape(path)}", **patient) as socket:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(socket.recv(), RELOAD_SECONDS)
                page = await get(page.url)
            return f"ws://{host}{html.unescape(live[1])}"

        began = time.perf_counter()
        urls = await asyncio.gather(*map(arrive, range(count)))
        seconds = time.perf_counter() - began
    return [await OtreeSeat(meter).connect(url) for url in urls], seconds

"""Starting the server: migrate, take in the study files, then listen."""

import asyncio
import os
import secrets
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout

from refgame.agents.partners import vet
from refgame.errors import InputError
from refgame.store.database import Database, open_database
from refgame.store.importing import Served, import_study
from refgame.study.source import read_study_file
from refgame.web.config import Config
from refgame.web.logs import log_config
from refgame.web.protocol import MOST_MESSAGE_BYTES

PING_SECONDS = 15


async def _install(url: str, paths: Sequence[Path]) -> list[Served]:
    async with open_database(url) as database:
        return [await import_study(database, read_study_file(path), path, vet) for path in paths]


def stored_password(folder: Path) -> str:
    file = folder / "password.txt"
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        file.touch(0o600)
    if not file.read_text().strip():
        file.write_text(f"{secrets.token_urlsafe(15)}\n")
    return file.read_text().strip()


@contextmanager
def _only_server(url: str, workers: int) -> Iterator[None]:
    file = Database(url).file
    if file is None:
        yield
        return
    advice = "SQLite serves one process. For several, set DATABASE_URL to a PostgreSQL database."
    if workers > 1:
        raise InputError(f"--workers {workers} cannot work here. {advice}")
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(f"{file}.lock").acquire(timeout=1)
    except Timeout:
        raise InputError(f"{file}: another refgame server is using it. {advice}") from None
    with lock:
        yield


def _bind(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=4096)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port."
        ) from None


def allow_many_sockets() -> None:
    if sys.platform != "win32":
        import resource

        now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        # macOS reports no upper limit, and then refuses more than 10,240.
        wanted = min(most, 65_536) if 0 < most < 2**62 else 10_240
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(now, wanted), most))


def serve(
    config: Config,
    paths: Sequence[Path],
    host: str,
    port: int,
    workers: int,
    announce: Callable[[list[Served], int], None],
) -> None:
    with _only_server(config.database, workers), _bind(host, port) as listener:
        served = asyncio.run(_install(config.database, paths))
        # Workers are new processes, and read their settings from here.
        os.environ.update(REFGAME_DATABASE=config.database, REFGAME_PASSWORD=config.password)
        allow_many_sockets()
        options = uvicorn.Config(
            "refgame.web.app:create_app",
            factory=True,
            workers=workers,
            backlog=4096,
            ws="websockets-sansio",
            ws_max_size=MOST_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            ws_ping_interval=PING_SECONDS,
            ws_ping_timeout=PING_SECONDS,
            access_log=False,
            log_config=log_config(config.json_logs),
            forwarded_allow_ips=config.trusted_proxies,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        announce(served, listener.getsockname()[1])
        if workers > 1:
            from uvicorn.supervisors import Multiprocess

            Multiprocess(options, sockets=[listener]).run()
        else:
            with suppress(KeyboardInterrupt):
                uvicorn.Server(options).run([listener])

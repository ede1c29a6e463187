"""A real `refgame serve`, in a process of its own on this computer."""

import os
import re
import secrets
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import TracebackType
from typing import Self
from urllib.request import ProxyHandler, build_opener

START_SECONDS = 120


class LocalServer:
    def __init__(
        self,
        database: str,
        arguments: Sequence[str] = ("--no-demo",),
        environment: Mapping[str, str] | None = None,
        log: Path | None = None,
    ) -> None:
        self.password = secrets.token_urlsafe(16)
        self.port = 0
        self._command = [
            sys.executable,
            "-m",
            "refgame",
            "serve",
            "--database",
            database,
            *arguments,
        ]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("REFGAME_")}
        self._environment = (
            inherited | {"REFGAME_PASSWORD": self.password} | dict(environment or {})
        )
        self._log = log

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def socket_url(self) -> str:
        return f"ws://127.0.0.1:{self.port}/socket"

    def start(self) -> Self:
        """Again on the same port, if it has run before."""
        log = self._log.open("a") if self._log else None
        self.process = subprocess.Popen(
            [*self._command, "--port", str(self.port)],
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )
        if log:
            log.close()
        self.greeting = ""
        assert self.process.stdout is not None
        with self.process.stdout as lines:
            while "Password:" not in self.greeting:
                if not (line := lines.readline()):
                    raise RuntimeError(f"the server stopped with status {self.process.wait()}")
                self.greeting += line
        self.port = self.port or int(re.findall(r":(\d+)/experimenter", self.greeting)[0])
        began = time.monotonic()
        while True:
            try:
                build_opener(ProxyHandler({})).open(f"{self.url}/health/live", timeout=5).close()
            except OSError:
                if self.process.poll() is not None or time.monotonic() - began > START_SECONDS:
                    self.stop()
                    raise
            else:
                return self

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.kill()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self.stop()

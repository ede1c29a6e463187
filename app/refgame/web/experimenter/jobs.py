"""Long work, done in a process of its own at a low priority so that no game waits for it."""

import asyncio
import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from refgame.errors import InputError
from refgame.web.experimenter import job_process
from refgame.web.pages import Server

NICENESS = 10


@asynccontextmanager
async def finished(server: Server, job: str, name: str) -> AsyncIterator[Path]:
    """The job's result file, in a folder that lasts as long as this block."""
    with tempfile.TemporaryDirectory(prefix="refgame") as folder:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", job_process.__name__, job, name, folder),
            env=os.environ | {"REFGAME_DATABASE": server.config.database, "PYTHONUTF8": "1"},
            stdout=subprocess.PIPE,
        )
        try:
            if sys.platform != "win32":
                os.setpriority(os.PRIO_PROCESS, process.pid, max(NICENESS, os.nice(0)))
            said = (await process.communicate())[0].decode()
        finally:
            if process.returncode is None:
                process.kill()
        if process.returncode:
            refused = process.returncode == job_process.REFUSED
            raise InputError(said if refused else f"The {job} failed. The server's log says why.")
        yield Path(folder) / job_process.RESULT


async def send_result(server: Server, job: str, name: str, file_name: str) -> Response:
    stack = AsyncExitStack()
    result = await stack.enter_async_context(finished(server, job, name))
    return FileResponse(result, filename=file_name, background=BackgroundTask(stack.aclose))

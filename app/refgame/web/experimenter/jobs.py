"""Long work, done in a process of its own at a low priority so that no game waits for it."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from refgame.errors import InputError

if TYPE_CHECKING:
    from starlette.responses import Response

    from refgame.store.dataset.snapshot import Snapshot
    from refgame.web.pages import Server

RESULT = "result"
_REFUSED = 3


@asynccontextmanager
async def finished(server: "Server", job: str, name: str) -> AsyncIterator[Path]:
    """The job's result file, in a folder that lasts as long as this block."""
    with tempfile.TemporaryDirectory(prefix="refgame") as folder:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", __name__, job, name, folder),
            env=os.environ | {"REFGAME_DATABASE": server.config.database, "PYTHONUTF8": "1"},
            stdout=subprocess.PIPE,
        )
        try:
            said = (await process.communicate())[0].decode()
        finally:
            if process.returncode is None:
                process.kill()
        if process.returncode:
            refused = process.returncode == _REFUSED
            raise InputError(said if refused else f"The {job} failed. The server's log says why.")
        yield Path(folder) / RESULT


async def download(server: "Server", job: str, name: str, file_name: str) -> "Response":
    from starlette.background import BackgroundTask
    from starlette.responses import FileResponse

    stack = AsyncExitStack()
    result = await stack.enter_async_context(finished(server, job, name))
    return FileResponse(result, filename=file_name, background=BackgroundTask(stack.aclose))


def _doubts(snapshot: "Snapshot") -> list[dict[str, Any]]:
    """Each distinct doubtful or decided utterance once, the commonest first."""
    from refgame.concepts.coding import utterance_key
    from refgame.store.dataset.rows import trial_rows

    groups: dict[str, list[Any]] = {}
    for row in trial_rows(snapshot):
        if row.get("needs_review") or row.get("reviewed"):
            groups.setdefault(utterance_key(str(row["utterance"])), []).append(row)
    doubts = [
        {name: rows[0][name] for name in ("level", "modified", "conjunction", "reviewed")}
        | {"utterance": key, "count": len(rows)}
        | {"meant": [term for term, _ in Counter(r["expected_term"] for r in rows).most_common(3)]}
        for key, rows in groups.items()
    ]
    return sorted(doubts, key=lambda doubt: (doubt["reviewed"], -doubt["count"]))


def _zip(folder: Path, result: Path) -> None:
    Path(shutil.make_archive(str(result), "zip", folder)).rename(result)


async def _work(job: str, name: str, folder: Path) -> None:
    from refgame.store.backup import write_backup
    from refgame.store.database import open_database
    from refgame.store.dataset.export import write_dataset
    from refgame.store.dataset.snapshot import take_snapshot

    result, dataset = folder / RESULT, folder / "dataset"
    async with open_database(os.environ["REFGAME_DATABASE"]) as database:
        if job == "backup":
            await write_backup(database, result)
            return
        snapshot = await database.read(take_snapshot, name)
    if job == "review":
        result.write_text(json.dumps(_doubts(snapshot)))
        return
    write_dataset(snapshot, dataset)
    if job == "export":
        _zip(dataset, result)
        return
    command = [sys.executable, "-m", "refgame", "report", "dataset", "--out", "report"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if not (folder / "report" / "report.html").exists():
        raise InputError(run.stderr.rpartition("Error: ")[2][-2000:])
    _zip(folder / "report", result)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    try:
        asyncio.run(_work(sys.argv[1], sys.argv[2], Path(sys.argv[3])))
    except InputError as error:
        print(error)
        sys.exit(_REFUSED)

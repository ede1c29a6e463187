"""The program that `jobs` starts: an export, a backup, a review list or a report."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from refgame.concepts.coding import utterance_key
from refgame.errors import InputError
from refgame.store.backup import write_backup
from refgame.store.database import open_database
from refgame.store.dataset.export import write_dataset
from refgame.store.dataset.rows import trial_rows
from refgame.store.dataset.snapshot import Snapshot, take_snapshot

RESULT = "result"
REFUSED = 3


def _doubts(snapshot: Snapshot) -> list[dict[str, Any]]:
    """Each distinct doubtful or decided utterance once, the commonest first."""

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
    try:
        asyncio.run(_work(sys.argv[1], sys.argv[2], Path(sys.argv[3])))
    except InputError as error:
        print(error)
        sys.exit(REFUSED)

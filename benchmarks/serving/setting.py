"""What the server benchmarks share: a study, a real server, and a way to report."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.serving.load import ROOMY
from refgame.rehearsal.server import LocalServer
from refgame.web.launch import allow_many_sockets
from tests.support.studies import study_file

USUAL_DESIGN = {"displays_per_condition": 12, "practice_trials": 3, "feedback_seconds": 1.5}


@contextmanager
def served(database, *arguments, **settings):
    """`refgame serve` with its defaults, except that one address may hold all the sockets."""
    allow_many_sockets()
    settings["design"] = USUAL_DESIGN | settings.get("design", {})
    settings.setdefault("recruitment", {"pairs": 100_000})
    with tempfile.TemporaryDirectory() as folder:
        study = study_file(Path(folder), **settings)
        with LocalServer(database, [str(study), *arguments], ROOMY) as server:
            server.study_file = study
            yield server


def megabytes(process):
    return round(psutil.Process(process.pid).memory_info().rss / 2**20)


def report(result):
    print(json.dumps(result), flush=True)

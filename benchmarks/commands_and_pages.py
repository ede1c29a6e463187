"""Each command and page, at the usual size and at ten times that, on SQLite."""

import asyncio
import random
import shutil
import statistics
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import uvloop
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.serving import load
from benchmarks.serving.setting import report, served
from refgame.rehearsal.server import LocalServer
from tests.support.studies import study_file
from tests.support.wire import experimenter

SIZES = {"usual": (60, 200), "tenfold": (600, 2000)}
PAGES = [
    "",
    "/pairs/1",
    "/settings",
    "/files",
    "/open",
    "/preview",
    "/data",
    "/payments.csv",
    "/review",
]


def seconds(action, repeats=3):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return round(statistics.median(times), 3)


def command(*arguments):
    words = [shutil.which("refgame", path=Path(sys.executable).parent), *map(str, arguments)]
    return lambda: subprocess.run(words, check=True, capture_output=True)


def make_photos(folder, count):
    """Camera-like JPEGs of 1,600 × 1,200: four to a kind, five kinds to a basic category."""
    folder.mkdir()
    rng, lines = np.random.default_rng(0), ["image,subordinate,basic,superordinate"]
    for number in range(count):
        blotches = Image.fromarray(rng.integers(0, 256, (30, 40, 3), dtype=np.uint8))
        blotches.resize((1600, 1200), Image.Resampling.BILINEAR).save(folder / f"{number}.jpg")
        lines.append(f"{number}.jpg,kind{number // 4},group{number // 20},realm{number // 100}")
    (folder / "stimuli.csv").write_text("\n".join(lines))
    return str(folder / "stimuli.csv")


def first_page(database, arguments):
    server = LocalServer(str(database), arguments)
    took = seconds(server.start, 1)
    server.stop()
    return took


def typed(kinds):
    """A name from the manifest, one time in four with a wrong letter."""
    name = list(f"kind{random.randrange(kinds)}")
    if random.random() < 0.25:
        name[random.randrange(len(name))] = random.choice(string.ascii_lowercase)
    return random.choice(["", "the "]) + "".join(name)


async def play_all(url, pairs, wording=None):
    meter = load.Meter(playing=True, wording=wording)
    await asyncio.gather(*(seat.gone for seat in await load.seat_players(url, meter, 2 * pairs)))


async def relay_during_exports(url, export):
    meter = load.Meter(think_seconds=1)
    seats = await load.seat_players(url, meter, 120)
    await load.begin(meter, seats)
    result, _ = await asyncio.gather(meter.measure(10), asyncio.to_thread(seconds, export))
    await load.leave(meter, seats)
    return result["relay_p99_ms"]


def at_size(folder, pairs, pictures):
    manifest, database = make_photos(folder / "photos", pictures), folder / "data.db"
    study = study_file(folder / "study", stimuli=manifest)
    times = {
        "check": seconds(command("check", study), 1),
        "serve, new pictures": first_page(folder / "first.db", [str(study)]),
        "serve, again": first_page(folder / "first.db", [str(study)]),
        "rehearse": seconds(command("rehearse", "--pairs", pairs, "--out", folder / "bots"), 1),
    }
    with served(str(database), stimuli=manifest) as server:
        uvloop.run(play_all(server.socket_url, pairs, lambda: typed(pictures // 4)))
        client = experimenter(server)
        for page in PAGES:
            times[f"page {page or '/dashboard'}"] = seconds(
                lambda page=page: client.get(f"/studies/test{page}").raise_for_status()
            )
        times["page for participants"] = seconds(lambda: client.get(f"{server.url}/s/test"))
        stored = ("--database", database)
        times["export"] = seconds(
            command("export", "--name", "test", *stored, "--out", folder / "out")
        )
        times["backup"] = seconds(command("backup", *stored, "--out", folder / "backup.db"), 1)
        times["restore"] = seconds(
            command("restore", folder / "backup.db", "--database", folder / "new.db"), 1
        )

        def download():
            client.post("/studies/test/export").raise_for_status()

        times["export, from the page"] = seconds(download)
        times["relay p99 during exports, ms"] = uvloop.run(
            relay_during_exports(server.socket_url, download)
        )
    noise = str(folder / "noise.db")
    with served(noise, stimuli=manifest) as server:
        uvloop.run(play_all(server.socket_url, pairs))
    times["export, no two utterances alike"] = seconds(
        command("export", "--name", "test", "--database", noise, "--out", folder / "out")
    )
    return times


if __name__ == "__main__":
    random.seed(1)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        result = {
            "--help": seconds(command("--help"), 7),
            "init": seconds(command("init", root / "new"), 1),
            "demo's first page, first run": statistics.median(
                first_page(root / f"demo{run}.db", []) for run in range(5)
            ),
            "demo's first page, again": first_page(root / "demo0.db", []),
        }
        for name, size in SIZES.items():
            (root / name).mkdir()
            result[name] = at_size(root / name, *size)
            print(result, file=sys.stderr)
    report(result)

"""The fault run: its faults, its witnesses, and the audit of what was stored."""

import asyncio
import contextlib
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

from msgspec.structs import replace
from websockets.exceptions import ConnectionClosed

from refgame.agents.scripted import Habits, ScriptedBot
from refgame.game.commands import Pick, Say
from refgame.rehearsal.server import LocalServer
from refgame.rehearsal.visitor import Visitor
from refgame.store.backup import restore_backup, write_backup
from refgame.store.database import open_database
from refgame.study.source import load_study
from refgame.web.launch import allow_many_sockets
from refgame.web.protocol import Hello
from tests.support.postgres import Postgres
from tests.support.proxy import Proxy
from tests.support.studies import dataset_table, study_file
from tests.support.wire import exported

# Every kind comes at least once; the rest are drawn with these weights.
WEIGHTS = {
    "kill": 2,
    "kill_as_shown": 2,
    "total_outage": 0,
    "database_restart": 1,
    "writes_refused": 1,
    "rolling_restart": 0.5,
    "idle_closed": 4,
    "cut": 15,
    "silent": 8,
    "repeated": 10,
    "delayed": 10,
}
GRACE_SECONDS = 25


class Witness(Visitor):
    """Keeps its own record of what it was shown and what was acknowledged."""

    def __init__(self, chaos, *arguments):
        super().__init__(*arguments)
        self.chaos = chaos
        self.sent, self.acknowledged, self.shown, self.verdicts = {}, {}, {}, {}
        self.seats, self.touched, self.sockets = set(), set(), 0
        self.turn = self.socket = None

    async def send(self, socket, command):
        self.socket = socket
        self.sockets += isinstance(command, Hello)
        if isinstance(command, Say | Pick):
            self.sent[command.id] = command
        await super().send(socket, command)

    async def saw(self, view):
        await super().saw(view)
        if view.role:
            self.seats.add((view.pair, view.role))
        if view.acknowledged:
            self.acknowledged[view.acknowledged] = self.sent[view.acknowledged]
        for earlier in view.earlier or []:
            self.verdicts[earlier.trial] = earlier.correct
        if not view.your_turn:
            return
        if view.message:
            self.shown[view.trial] = view.message
            self.chaos.message_shown(self)
        if self.turn and self.turn[0] == view.trial:
            # One turn seen on two sockets: its time was interrupted, and only the server says so.
            if self.turn[1] != self.sockets:
                self.touched.add(view.trial)
        else:
            self.turn = (view.trial, self.sockets)
            await self.chaos.think(view, self.socket)


class Numbered:
    """Makes each utterance unique, so that a swap or a repeat would show."""

    def __init__(self, bot):
        self.bot = bot

    def act(self, view, rng):
        command = self.bot.act(view, rng)
        says = isinstance(command, Say)
        return (
            replace(command, text=f"{command.text} {view.pair}/{view.trial}") if says else command
        )


class Chaos:
    def __init__(self, postgres, servers, proxy, seed):
        self.postgres, self.servers, self.proxy = postgres, servers, proxy
        self.rng, self.done, self.witnesses = random.Random(seed), Counter(), []
        self.progress, self.trap = 0.0, None

    async def think(self, view, socket):
        """Games keep pace with the faults, so that every fault meets running games."""
        await asyncio.sleep(random.uniform(0, 0.1))
        ahead = (view.trial + 0.5) / view.trials
        while ahead > self.progress and not self.trap and socket.close_code is None:
            await asyncio.sleep(0.2)

    def message_shown(self, _):
        if self.trap and not self.trap.done():
            for server in self.servers:
                server.process.kill()
            self.trap.set_result(None)

    async def run(self, count):
        kinds = [
            *WEIGHTS,
            *self.rng.choices(
                list(WEIGHTS), list(WEIGHTS.values()), k=max(0, count - len(WEIGHTS))
            ),
        ]
        self.rng.shuffle(kinds)
        for number, kind in enumerate(kinds):
            self.progress = 0.1 + 0.75 * number / len(kinds)
            await asyncio.sleep(self.rng.uniform(0.05, 0.3))
            while not (self.proxy.links and any(one.sent for one in self.witnesses)):
                await asyncio.sleep(0.1)
            await getattr(self, kind)()
            self.done[kind] += 1
        self.progress = 1

    async def restart(self, *servers, stop=LocalServer.kill, pause=0):
        for server in servers:
            await asyncio.to_thread(stop, server)
        await asyncio.sleep(pause)
        await asyncio.gather(*(asyncio.to_thread(server.start) for server in servers))

    async def kill(self):
        await self.restart(self.rng.choice(self.servers))

    async def kill_as_shown(self):
        self.trap = asyncio.get_running_loop().create_future()
        await self.trap
        self.trap = None
        await self.restart(*self.servers)

    async def total_outage(self):
        """Longer than the grace time that a vanished player would get."""
        await self.restart(*self.servers, stop=LocalServer.stop, pause=GRACE_SECONDS + 2)

    async def rolling_restart(self):
        for server in self.servers:
            await self.restart(server, stop=LocalServer.stop)

    async def database_restart(self):
        await asyncio.to_thread(self.postgres.crash)
        await asyncio.to_thread(self.postgres.start)

    async def writes_refused(self):
        refusing = asyncio.create_task(self.postgres.refuse_writes(self.rng.uniform(2, 5)))
        self.progress += 0.03
        await refusing

    async def idle_closed(self):
        while not self.proxy.close_idle(0.5):
            await asyncio.sleep(0.2)

    async def cut(self):
        self.rng.choice(self.proxy.links).cut()

    async def silent(self):
        self.rng.choice(self.proxy.links).silent = True

    async def repeated(self, which=-1):
        while True:
            witness = self.rng.choice([one for one in self.witnesses if one.sent])
            with contextlib.suppress(ConnectionClosed):
                return await Visitor.send(
                    witness, witness.socket, list(witness.sent.values())[which]
                )
            await asyncio.sleep(0.05)

    async def delayed(self):
        await self.repeated(which=0)


def audit(witnesses, reasons, folder):
    trials, events = dataset_table(folder, "trials"), dataset_table(folder, "events")
    rows = {(int(row["pair"]), int(row["trial"]) - 1): row for row in trials}
    moves = [
        (int(one["pair"]), json.loads(one["data"]))
        for one in events
        if one["event"] in ("say", "pick")
    ]
    stored = {(pair, move["id"]): move for pair, move in moves}
    found = Counter(doubled=len(trials) - len(rows) + len(moves) - len(stored))
    seats = Counter(seat for one in witnesses for seat in one.seats)
    found["seated_twice"] = sum(count - 1 for count in seats.values()) + sum(
        len(one.seats) > 1 for one in witnesses
    )
    found["unfinished"] = sum(reason != "completed" for reason in reasons)
    for one in witnesses:
        for pair, role in one.seats:
            for key, command in one.acknowledged.items():
                move, row = stored.get((pair, key), {}), rows.get((pair, command.trial), {})
                kept = move.get("timing", {}).get("rt_ms") == command.timing.rt_ms
                found["lost"] += not kept or row.get(f"{role}_rt_ms") != str(command.timing.rt_ms)
            for trial, text in one.shown.items():
                found["lost"] += rows.get((pair, trial), {}).get("utterance") != text
            for trial, correct in one.verdicts.items():
                found["lost"] += rows.get((pair, trial), {}).get("correct") != str(correct).lower()
            for trial in one.touched:
                found["unflagged"] += (
                    rows.get((pair, trial), {}).get(f"{role}_interrupted") != "true"
                )
    return {
        key: found[key] for key in ("lost", "doubled", "seated_twice", "unfinished", "unflagged")
    }


async def restored_differs(url, folder):
    async with open_database(url) as database:
        await write_backup(database, folder / "backup.db")
    await restore_backup(folder / "backup.db", str(folder / "restored.db"))
    await exported(str(folder / "restored.db"), folder / "restored")
    files = sorted((folder / "live" / "data").iterdir())
    return sum(
        one.read_bytes() != (folder / "restored" / "data" / one.name).read_bytes() for one in files
    )


async def run_faults(pairs, faults, seed):
    allow_many_sockets()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = stack.enter_context(Postgres())
        path = study_file(
            folder / "study",
            design={"displays_per_condition": 12, "practice_trials": 3},
            recruitment={"pairs": pairs},
            time_limits={"grace_seconds": GRACE_SECONDS, "turn_seconds": 600},
        )
        url, study, log = postgres.new_database(), load_study(path), folder / "log"
        limits = {"REFGAME_REHEARSAL": "1", "REFGAME_MOST_SOCKETS_PER_ADDRESS": "10000"}
        servers = [
            stack.enter_context(LocalServer(url, [str(path)], limits, log)) for _ in range(2)
        ]
        async with (
            Proxy([server.port for server in servers]) as proxy,
            asyncio.timeout(300 + 5 * faults),
        ):
            chaos, player = (
                Chaos(postgres, servers, proxy, seed),
                Numbered(ScriptedBot(study, Habits(seed))),
            )
            chaos.witnesses = [
                Witness(chaos, proxy.socket_url, study, player, seed) for _ in range(2 * pairs)
            ]
            *reasons, _ = await asyncio.gather(
                *(one.run() for one in chaos.witnesses), chaos.run(faults)
            )
        trials = await exported(url, folder / "live")
        harm = audit(chaos.witnesses, reasons, folder / "live")
        harm["restored_files_differing"] = await restored_differs(url, folder)
        harm["tokens_in_log"] = sum(one.token in log.read_text() for one in chaos.witnesses)
    return {
        "faults": chaos.done.total(),
        **harm,
        "sound": not any(harm.values()),
        "trials": len(trials),
        "touched_turns": sum(len(one.touched) for one in chaos.witnesses),
        "kinds": dict(chaos.done),
    }

"""A whole study played by bots on a scratch database, then exported."""

import asyncio
import json
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from refgame.agents.learner import LearnerBot
from refgame.agents.partners import vet
from refgame.agents.scripted import Habits, ScriptedBot
from refgame.concepts.tables import write_table
from refgame.errors import InputError, raise_problems
from refgame.rehearsal.server import LocalServer
from refgame.rehearsal.visitor import Fate, Mishap, Visitor
from refgame.store.database import open_database
from refgame.store.dataset.export import check_destination, file_prefix, write_dataset
from refgame.store.dataset.snapshot import take_snapshot
from refgame.store.importing import import_study
from refgame.store.payments import PAYMENT_COLUMNS, list_payments
from refgame.store.records import Catalogue
from refgame.study.frozen import FrozenStudy
from refgame.study.settings import Role, Settings
from refgame.study.source import load_study, read_study_file
from refgame.study.validation import read_settings
from refgame.web.launch import allow_many_sockets

MOST_AT_ONCE = 400
# Short enough that nobody waits long for a bot that has stalled or gone.
_IMPATIENT = {
    "reading_minutes": 0.1,
    "lobby_minutes": 0.25,
    "ready_seconds": 3,
    "turn_seconds": 3,
    "grace_seconds": 3,
}


@dataclass(frozen=True)
class Rehearsal:
    pairs: int
    habits: Habits = field(default_factory=Habits)
    mishaps: dict[Mishap, float] = field(default_factory=dict)
    """The share of visitors that each befalls."""
    partner: tuple[str, Role] | None = None
    """A computer partner of the study, and the seat that it takes in every game."""


async def rehearse(
    path: Path, plan: Rehearsal, out: Path, progress: Callable[[int, int], None] = lambda *_: None
) -> Counter[str]:
    """How many visits ended for each reason."""
    settings, problems = read_settings(read_study_file(path), str(path))
    if problems:
        load_study(path, vet)  # Reports these together with the problems of its files.
    raise_problems(problems)
    check_destination(out, file_prefix(settings.name, simulated=True))
    allow_many_sockets()
    with tempfile.TemporaryDirectory(prefix="refgame") as scratch:
        url = str(Path(scratch) / "rehearsal.db")
        async with open_database(url) as database:
            study = (await import_study(database, _adapted(settings, plan), path, vet)).study
            limits = {"REFGAME_REHEARSAL": "1", "REFGAME_MOST_SOCKETS_PER_ADDRESS": "10000"}
            with LocalServer(url, environment=limits) as server:
                await _fill_quota(server, study, plan, progress)
                snapshot = await database.read(take_snapshot, settings.name)
                while not all(record.visit.exit for record in snapshot.visits):
                    await asyncio.sleep(0.5)
                    snapshot = await database.read(take_snapshot, settings.name)
            payments = await database.read(list_payments, Catalogue(), settings.name)
    write_dataset(snapshot, out)
    columns = [
        column for column in PAYMENT_COLUMNS if column not in ("recruitment_id", "completion_code")
    ]
    write_table(out / "rehearsal" / "payments.csv", columns, [one.row() for one in payments])
    (out / "rehearsal" / "parameters.json").write_text(json.dumps(asdict(plan), indent=2))
    return Counter(payment.exit_reason for payment in payments)


def _adapted(settings: Settings, plan: Rehearsal) -> dict[str, Any]:
    raw = settings.model_dump(mode="json")
    pairs = plan.pairs if settings.recruitment.pairs and not plan.partner else 0
    partners = [one for one in raw["partners"] if one["use"] == "assigned" or not pairs]
    if plan.partner:
        name, seat = plan.partner
        partners = [one | {"seat": seat} for one in raw["partners"] if one["name"] == name]
        if not partners:
            known = ", ".join(one.name for one in settings.partners) or "none"
            raise InputError(f"The study has no partner named “{name}”. Its partners are: {known}.")
    hurried = {"use": "assigned", "games": plan.pairs, "delay_seconds": 0}
    raw["partners"] = [one | hurried for one in partners]
    if partners and not settings.steps.consent:
        raw["steps"]["consent"] = True
        raw["texts"].pop("consent", None)
    entry = "prolific" if settings.recruitment.entry == "prolific" else "link"
    raw["recruitment"] = {"entry": entry, "pairs": pairs}
    waits = plan.mishaps.get("stall") or plan.mishaps.get("vanish")
    raw["time_limits"] = _IMPATIENT if waits else {}
    return raw


def _draw_fate(study: FrozenStudy, plan: Rehearsal, rng: random.Random) -> Fate | None:
    luck = rng.random()
    for mishap, share in plan.mishaps.items():
        if (luck := luck - share) < 0:
            trial = rng.randrange(len(study.lists[0]))
            places: list[str | int] = ["instructions", "lobby", trial, trial]
            return Fate(mishap, "check" if mishap == "fail_check" else rng.choice(places))
    return None


async def _fill_quota(
    server: LocalServer, study: FrozenStudy, plan: Rehearsal, progress: Callable[[int, int], None]
) -> None:
    settings, rng = study.settings, random.Random(plan.habits.seed)
    emergent = settings.form == "emergent"
    player = LearnerBot(study) if emergent else ScriptedBot(study, plan.habits)
    seats = 2 * settings.recruitment.pairs + plan.pairs * len(settings.partners)
    room, filled = asyncio.Semaphore(MOST_AT_ONCE), 0

    async def fill_seat() -> None:
        nonlocal filled
        reason = ""
        async with room:
            while reason != "completed":
                if reason == "full":
                    await asyncio.sleep(1)  # An abandoned game is about to give up its place.
                else:
                    fate = _draw_fate(study, plan, rng)
                    visitor = Visitor(server.socket_url, study, player, plan.habits.seed, fate)
                reason = await visitor.run()
        filled += 1
        progress(filled, seats)

    everyone = asyncio.gather(*(fill_seat() for _ in range(seats)))
    while not (await asyncio.wait([everyone], timeout=1))[0]:
        if server.process.poll() is not None:
            everyone.cancel()
            raise RuntimeError("the rehearsal's server stopped")
    await everyone

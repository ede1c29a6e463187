"""How long an agent's move takes, and what 200 games with agents do to people's games."""

import asyncio
import random
import sys
import time
from pathlib import Path

import numpy as np
import uvloop
from msgspec.structs import replace

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.serving import load
from benchmarks.serving.setting import report, served
from refgame import resources
from refgame.agents.partners import load_player, vet
from refgame.game.plan import make_plan
from refgame.game.state import Message, opening_state
from refgame.game.views import view
from refgame.study.files import read_checkpoint_bytes
from refgame.study.source import load_study
from tests.support.postgres import Postgres

MIXED_GAMES, HUMAN_PAIRS = 200, 200
KINDS = ("aware", "unaware", "rsa")


def move_p99_ms(study, partner):
    player = load_player(study, partner, read_checkpoint_bytes(None, partner.checkpoint))
    times = {"director": [], "matcher": []}
    for seed in range(10):
        rng = random.Random(seed)
        plan = make_plan(study, seed % 2, 1, ("agent", "agent"), rng, 0, partner.name)
        for trial in range(len(plan.trials)):
            state = replace(opening_state(plan, (0, 0), 0), trial=trial)
            for seat, role in enumerate(times):
                began = time.perf_counter()
                command = player.act(view(plan, state, seat, study.addresses, 0), rng)
                times[role].append(1000 * (time.perf_counter() - began))
                state = replace(state, message=Message(getattr(command, "text", ""), None))
    return {role: round(float(np.percentile(ms, 99)), 1) for role, ms in times.items()}


async def relay_beside_agents():
    chosen = {"checkpoint": "bundled:words", "use": "chosen", "games": 1000, "delay_seconds": 1}
    partners = [chosen | {"name": kind, "kind": kind} for kind in KINDS]
    design = {"feedback_seconds": 0}
    with (
        Postgres() as postgres,
        served(postgres.new_database(), partners=partners, design=design) as server,
    ):
        people = load.Meter(think_seconds=1)
        mixed = load.Meter(think_seconds=1, playing=True, wording=lambda: "the yellow birds")
        seats = await load.seat_players(server.socket_url, people, 2 * HUMAN_PAIRS)
        for number in range(MIXED_GAMES):
            seats += await load.seat_players(server.socket_url, mixed, 1, partner=KINDS[number % 3])
        await load.begin(people, seats[: 2 * HUMAN_PAIRS])
        await asyncio.sleep(3)
        ours, theirs = await asyncio.gather(people.measure(30), mixed.measure(30))
        await load.leave(people, seats)
    return ours | {"mixed_trials_per_s": theirs["trials_per_s"]}


if __name__ == "__main__":
    studies = [load_study(path, vet) for path in (resources.DEMO_STUDY, resources.DEMO_LANGUAGE)]
    moves = {
        f"{study.settings.form} {partner.kind}": move_p99_ms(study, partner)
        for study in studies
        for partner in study.settings.partners
        if partner.checkpoint
    }
    report({"move_p99_ms": moves, "human_pairs": uvloop.run(relay_beside_agents())})

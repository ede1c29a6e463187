"""refgame and oTree on the same PostgreSQL server, one process each, with the same light client.

REFGAME_OTREE_APP names the folder of the oTree app. Example: python benchmarks/beside_otree.py
"""

import argparse
import asyncio
import os
import statistics
import sys
import time
from pathlib import Path

import uvloop

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.serving import load, otree
from benchmarks.serving.setting import megabytes, report, served
from tests.support.postgres import Postgres

BUSY_PAIRS, MANY_PAIRS, RUSH = 200, 1000, 1000
WINDOWS, WINDOW_SECONDS = 3, 5


async def flat_out(meter, seats):
    await load.begin(meter, seats)
    await asyncio.sleep(2)
    rates = [(await meter.measure(WINDOW_SECONDS))["trials_per_s"] for _ in range(WINDOWS)]
    await load.leave(meter, seats)
    return statistics.median(rates)


async def at_a_human_pace(meter, seats):
    await load.begin(meter, seats)
    await asyncio.sleep(5)
    return await meter.measure(30)


async def refgame_throughput(postgres):
    # Long games, so that none ends while it is timed; the oTree app's have no end.
    design = {"displays_per_condition": 24, "blocks": 10}
    with served(postgres.new_database(), design=design) as server:
        meter = load.Meter()
        return await flat_out(
            meter, await load.seat_players(server.socket_url, meter, 2 * BUSY_PAIRS)
        )


async def refgame_at_scale(postgres):
    with served(postgres.new_database()) as server:
        meter = load.Meter(think_seconds=1)
        seats = await load.seat_players(server.socket_url, meter, RUSH, waits_to_be_ready=True)
        began = time.perf_counter()
        for seat in seats:
            seat.loaded()
        await asyncio.gather(*(seat.seated for seat in seats))
        pairing = time.perf_counter() - began
        seats += await load.seat_players(server.socket_url, meter, 2 * MANY_PAIRS - RUSH)
        result = await at_a_human_pace(meter, seats) | {"memory_mb": megabytes(server.process)}
        await load.leave(meter, seats)
        return result | {"pairing_s": round(pairing, 2)}


async def otree_throughput(postgres, app):
    with otree.served(app, postgres.new_database()) as host:
        meter = load.Meter()
        return await flat_out(meter, (await otree.seat_players(host, meter, 2 * BUSY_PAIRS))[0])


async def otree_at_scale(postgres, app):
    with otree.served(app, postgres.new_database()) as host:
        meter = load.Meter(think_seconds=1)
        seats, pairing = await otree.seat_players(host, meter, RUSH)
        seats += (await otree.seat_players(host, meter, 2 * MANY_PAIRS - RUSH))[0]
        result = await at_a_human_pace(meter, seats)
        await load.leave(meter, seats)
        return result | {"pairing_s": round(pairing, 2)}


async def main(options):
    if not (app := os.environ.get("REFGAME_OTREE_APP")):
        sys.exit("Set REFGAME_OTREE_APP to the folder of the oTree app.")
    result = {"otree_version": otree.install()}
    with Postgres() as postgres:
        result["refgame_trials_per_s"] = await refgame_throughput(postgres)
        result["otree_trials_per_s"] = await otree_throughput(postgres, app)
        print(result, file=sys.stderr)
        result["refgame_at_scale"] = await refgame_at_scale(postgres)
        if options.otree_at_scale:
            result["otree_at_scale"] = await otree_at_scale(postgres, app)
    report(
        {"ratio": round(result["refgame_trials_per_s"] / result["otree_trials_per_s"], 1)} | result
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--otree-at-scale", action="store_true", help="adds some minutes")
    uvloop.run(main(parser.parse_args()))

"""The server's memory over a long run in which games keep ending and new people keep arriving."""

import argparse
import asyncio
import random
import statistics
import sys
from pathlib import Path

import uvloop

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.serving import load
from benchmarks.serving.setting import megabytes, report, served
from tests.support.postgres import Postgres


async def main(minutes, pairs):
    with Postgres() as postgres, served(postgres.new_database()) as server:
        meter, visits = load.Meter(think_seconds=1, playing=True), 0

        async def keep_coming():
            nonlocal visits
            await asyncio.sleep(random.uniform(0, 60))
            while True:
                await (await load.RefgameSeat(meter).connect(server.socket_url)).gone
                visits += 1

        crowd, memory = [asyncio.create_task(keep_coming()) for _ in range(2 * pairs)], []
        for _ in range(minutes):
            await meter.measure(60)
            memory.append(megabytes(server.process))
            print(f"{len(memory)} min: {memory[-1]} MB", file=sys.stderr)
        for task in crowd:
            task.cancel()
    settled = memory[minutes // 4 :]
    slope = statistics.linear_regression(range(len(settled)), settled).slope
    report(
        {
            "growth_mb_per_min": round(slope, 2),
            "memory_mb": memory,
            "visits": visits,
            "trials": meter.trials,
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20)
    parser.add_argument("--pairs", type=int, default=200)
    options = parser.parse_args()
    uvloop.run(main(options.minutes, options.pairs))

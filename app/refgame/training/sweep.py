"""A grid of runs on Dask. Each run keeps its own folder, so a lost worker loses seconds."""

import contextlib
import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import dask.config
import psutil
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster, as_completed

from refgame.errors import InputError, raise_problems
from refgame.training.folders import finished_metrics
from refgame.training.settings import (
    CONDITIONS,
    WORLDS,
    Settings,
    choose,
    make_settings,
    memory_needed,
    parse_world,
)

CONNECT_TIMEOUT_S = 10
MOST_RUNS = 10_000
LOCAL_CLUSTER = {
    # A laptop's sleep must not count as the death of every worker.
    "distributed.scheduler.worker-ttl": None,
    # Dask's eager trimming makes every temporary array a round of page faults.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    "distributed.worker.profile.enabled": False,
}


def plan_runs(
    presets: Sequence[str],
    worlds: Sequence[str],
    conditions: Sequence[str],
    seeds: int,
    changes: Mapping[str, object],
) -> list[Settings]:
    """Small worlds first, and a seed of every cell before the next, so a part is already useful.

    Without `presets` or `conditions`, all are run.
    """
    presets = [choose("preset", preset, CONDITIONS) for preset in presets] or list(CONDITIONS)
    cells = {(preset, name): None for preset in presets for name in CONDITIONS[preset]}
    known = [name for _, name in cells]
    wanted = [choose("condition of these presets", name, known) for name in conditions] or known
    sizes = {parse_world(world) for world in worlds if world.lower() != "all"}
    sizes |= set(WORLDS if "all" in map(str.lower, worlds) else [])
    if len(cells) * len(sizes) * seeds > MOST_RUNS:
        raise InputError(f"That is over {MOST_RUNS:,} runs. Lower --seeds, or split the sweep.")
    return [
        make_settings(preset, world, condition, seed, changes)
        for world in sorted(sizes, key=lambda world: (world[0] * math.log(world[1] + 1), world))
        for seed in range(seeds)
        for preset, condition in cells
        if condition in wanted
    ]


def unfinished(runs: Sequence[Settings], out: Path) -> list[Settings]:
    return [settings for settings in runs if not finished_metrics(settings, out / settings.name)]


def count_workers(runs: Sequence[Settings], asked: int | None) -> int:
    """As many as asked, or as the cores and the memory allow; never more than there are runs."""
    fitting = psutil.virtual_memory().available // max(map(memory_needed, runs))
    return max(1, min(len(runs), asked or min(CPU_COUNT, fitting)))


@contextlib.contextmanager
def connect(scheduler: str | None, workers: int) -> Iterator[Client]:
    """The cluster at an address, or `workers` new processes on this machine."""
    with contextlib.ExitStack() as stack:
        if scheduler is None:
            stack.enter_context(dask.config.set(LOCAL_CLUSTER))
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                memory_limit=0,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )
            stack.enter_context(cluster)
        try:
            client = Client(scheduler or cluster, timeout=CONNECT_TIMEOUT_S)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler} ({error}). Give the address that "
                "the scheduler printed, or leave out --scheduler to use this machine."
            ) from None
        yield stack.enter_context(client)


def run_all(client: Client, runs: Sequence[Settings], out: Path) -> Iterator[Settings]:
    """Each run as it finishes. Those that cannot finish are reported after the others have."""
    out.mkdir(parents=True, exist_ok=True)
    futures = {
        client.submit(_run_in, settings, out.resolve(), priority=-place, pure=False): settings
        for place, settings in enumerate(runs)
    }
    problems = []
    for future in as_completed(futures):
        settings = futures[future]
        try:
            future.result()
        except InputError as error:
            problems += error.problems
        except KilledWorker:
            problems.append(
                f"{settings.name}: its worker died several times, most likely for lack of memory. "
                "Run the sweep again with fewer workers."
            )
        else:
            yield settings
    raise_problems(problems)


def _run_in(settings: Settings, out: Path) -> None:
    # Imported on the worker: the process that only plans and reports never starts JAX.
    from refgame.training.runs import run

    if not out.is_dir():
        raise InputError(f"{out}: a worker cannot see this folder. Put --out on a shared disk.")
    run(settings, out / settings.name)

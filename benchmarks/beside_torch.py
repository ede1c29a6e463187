"""Training beside eager PyTorch on one core: the same loss and gradients, and how much faster.

Run: python benchmarks/beside_torch.py

PyTorch goes into an environment of its own in the user's cache folder, unless
REFGAME_TORCH_PYTHON names a Python that has it. Our time is for whole epochs, with shuffling,
noise and the record of messages; PyTorch's is for steps on batches and noise made beforehand.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jax
import numpy as np
import platformdirs
import psutil

from refgame.training.loop import BATCHES_PER_CALL, begin, stack_batches, train_epoch
from refgame.training.settings import Settings, make_settings
from refgame.training.step import Rates, batch_loss, configure_jax, train_batches
from refgame.training.worlds import build_splits

TORCH = "torch==2.13.0"
CASES = [
    ("context", (3, 4), "aware"),
    ("context", (4, 4), "unaware"),
    ("pragmatics", (3, 4), "aware"),
    ("pragmatics", (4, 4), "aware"),
]
WORLDS = [(3, 4), (3, 8), (3, 16), (4, 4), (4, 8), (5, 4)]
ROUNDS = 5
TOLERANCE = 1e-4


def torch_python() -> str:
    if given := os.environ.get("REFGAME_TORCH_PYTHON"):
        return given
    home = platformdirs.user_cache_path("refgame") / "torch"
    python = str(home / ("Scripts" if os.name == "nt" else "bin") / "python")
    if not (home / TORCH).exists():
        print(f"Installing {TORCH} in {home}", flush=True)
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", TORCH, "numpy"], check=True)
        (home / TORCH).touch()
    return python


def compare(settings: Settings, python: str, scratch: Path) -> dict[str, float]:
    games, progress, rng = build_splits(settings).train, begin(settings), np.random.default_rng(0)
    chosen = rng.integers(len(games), size=BATCHES_PER_CALL * settings.batch_size)
    batches = stack_batches(settings, games, chosen, rng)
    rates = Rates(settings.temperature, settings.length_cost, settings.learning_rate)
    weights = progress.learner.weights
    case, result = scratch / "case.npz", scratch / "result.npz"
    np.savez(case, values=settings.values, rates=rates, **batches._asdict(), **weights)

    first = jax.tree.map(lambda stacked: stacked[0], batches)
    gradients, _ = jax.jit(jax.grad(batch_loss, has_aux=True))(weights, first, rates)
    _, outcomes = train_batches(progress.learner, batches, BATCHES_PER_CALL, rates)
    progress = train_epoch(settings, games, progress)

    command = [python, Path(__file__).with_name("torch_step.py"), case, result]
    ours, theirs = [], []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peer:
        assert peer.stdin and peer.stdout
        if not peer.stdout.readline():
            sys.exit("PyTorch failed; its message is above.")
        # Taking turns spreads the machine's slow moments over both.
        for _ in range(ROUNDS):
            started, used = time.perf_counter(), time.process_time()
            progress = train_epoch(settings, games, progress)
            spent = np.array([time.perf_counter() - started, time.process_time() - used])
            ours.append(spent / -(-len(games) // settings.batch_size))
            os.write(peer.stdin.fileno(), b"\n")
            theirs.append(np.array(peer.stdout.readline().split(), float) / BATCHES_PER_CALL)
    (ours_s, ours_cpu_s), (theirs_s, theirs_cpu_s) = np.median([ours, theirs], axis=1).tolist()

    with np.load(result) as expected:
        losses = expected["outcomes"][:, 0]
        gradient_error = max(
            np.abs(gradient - expected[name]).max() / np.abs(expected[name]).max()
            for name, gradient in jax.device_get(gradients).items()
        )
    return {
        "ms_per_step": round(ours_s * 1000, 2),
        "torch_ms_per_step": round(theirs_s * 1000, 2),
        "ratio": round(theirs_s / ours_s, 2),
        "cpu_time_ratio": round(theirs_cpu_s / ours_cpu_s, 2),
        "loss_error": float(abs(outcomes.loss[0] - losses[0])),
        "loss_error_after_10_steps": float(abs(outcomes.loss[10] - losses[10])),
        "gradient_error": float(gradient_error),
    }


def world_seconds(world: tuple[int, int]) -> float:
    settings, times = make_settings("context", world), []
    for _ in range(3):
        started = time.perf_counter()
        build_splits(settings)
        times.append(time.perf_counter() - started)
    return round(statistics.median(times), 2)


def whole_run(world: str, out: Path, cache: Path) -> dict[str, float]:
    """One epoch of `refgame train` with its measures, in a new process."""
    command = [sys.executable, "-m", "refgame", "train", "--world", world, "--epochs", "1"]
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache)}
    before, started, peak = set(cache.glob("*-cache")), time.perf_counter(), 0
    process = psutil.Popen([*command, "--out", out], env=environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if not (out / "metrics.json").exists():
        sys.exit("refgame train failed; its message is above.")
    return {
        "seconds": round(time.perf_counter() - started, 1),
        "peak_mb": peak // 2**20,
        "programs_compiled": len(set(cache.glob("*-cache")) - before),
    }


def main() -> None:
    python = torch_python()
    os.environ["JAX_PLATFORMS"] = "cpu"
    jax.config.update("jax_platforms", "cpu")
    configure_jax()
    cases = {}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for preset, world, condition in CASES:
            settings = make_settings(preset, world, condition)
            name = f"{preset} {settings.world} {condition}"
            cases[name] = compare(settings, python, scratch)
            print(name, cases[name], flush=True)
        runs = {
            name: whole_run(world, scratch / name, scratch / "cache")
            for name, world in [("first", "3,4"), ("second", "3,4"), ("largest", "4,8")]
        }
    errors = [value for case in cases.values() for key, value in case.items() if "error" in key]
    agrees = all(error < TOLERANCE for error in errors)
    summary = {
        "ratio": min(case["ratio"] for case in cases.values()),
        "agrees": agrees,
        "cases": cases,
        "world_seconds": {f"{n},{k}": world_seconds((n, k)) for n, k in WORLDS},
        "runs": runs,
    }
    print(json.dumps(summary))
    sys.exit(0 if agrees else 1)


if __name__ == "__main__":
    main()

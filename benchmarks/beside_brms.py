"""The response-time fit beside brms: first run, later run on new data, and ESS per second.

Both sides run as commands, with four chains of 1,000 kept draws on the same cores. brms reuses
its compiled model on the later run. `ratio` is the lesser of the two time ratios. Ten times the
data are then fitted in three shapes, for time and memory.

Uses an Rscript on PATH that has brms (Debian: r-cran-brms), or else the conda environment at
REFGAME_BRMS_ENV, which micromamba makes from conda-forge if it is missing.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from refgame_analysis.simulation import Truth, simulate_times

HERE = Path(__file__).resolve().parent
CORES = min(4, len(os.sched_getaffinity(0)))
PACKAGES = ["r-brms", "r-rstan", "r-bh", "r-rcppeigen", "r-jsonlite"]
CONDITIONS = ["fine", "basic", "coarse"]
TENFOLD = {"pairs": (300, 12, 12), "items": (30, 120, 120), "both": (300, 120, 12)}


def find_brms(scratch: Path) -> tuple[list[str], dict[str, str]]:
    """The command that runs an R script with brms, and what it needs in its environment."""
    probe = ["Rscript", "-e", "library(brms)"]
    if shutil.which("Rscript") and subprocess.run(probe, capture_output=True).returncode == 0:
        return ["Rscript"], {}
    if not shutil.which("micromamba"):
        sys.exit("This needs brms: install Debian's r-cran-brms, or micromamba.")
    prefix = Path(os.environ.get("REFGAME_BRMS_ENV", Path.home() / ".cache/refgame/brms"))
    if not (prefix / "lib/R/library/brms").exists():
        create = ["micromamba", "create", "-qy", "-p", str(prefix), "-c", "conda-forge", *PACKAGES]
        subprocess.run(create, check=True, stdout=sys.stderr)
    (scratch / "Makevars").write_text("CXX17FLAGS += -DTBB_INTERFACE_NEW\n")
    command = ["micromamba", "run", "-p", str(prefix), "Rscript"]
    return command, {"R_MAKEVARS_USER": str(scratch / "Makevars")}


def timed(command: list[object], environment: dict[str, str]) -> dict[str, float]:
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        arguments = list(map(str, command))
        child = subprocess.Popen(arguments, env=os.environ | environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            log.seek(0)
            sys.exit(log.read().decode())
    return {"seconds": seconds, "peak_mb": usage.ru_maxrss / 1024}


def ours(data: Path, scratch: Path) -> dict[str, float]:
    # These start empty, so that the first run compiles as it would after installing.
    caches = dict.fromkeys(["NUMBA_CACHE_DIR", "MPLCONFIGDIR", "XDG_CACHE_HOME"], str(scratch))
    script = HERE.parent / "analysis" / "fit_rt.py"
    cost = timed([sys.executable, script, data, "--exclusions", "none", "--out", scratch], caches)
    summary = json.loads((scratch / "summary.json").read_text())
    contrast = summary["contrasts"]["basic_vs_rest"]
    ess_per_s = summary["min_ess_bulk"] / summary["sampling_s"]
    return cost | {"ess_per_s": ess_per_s, "mean": contrast["mean"], "sd": contrast["sd"]}


def theirs(data: Path, scratch: Path) -> dict[str, float]:
    rscript, environment = find_brms(scratch)
    arguments = [HERE / "peers" / "fit_rt.R", data, scratch / "brms.rds", scratch / "brms.json"]
    seconds = timed([*rscript, *arguments, CORES], environment)["seconds"]
    result = json.loads((scratch / "brms.json").read_text())
    ess_per_s = result["min_ess_bulk"] / result["sampling_s"]
    return {"seconds": seconds, "ess_per_s": ess_per_s} | {
        name: result[name] for name in ("mean", "sd", "version")
    }


def simulate(scratch: Path, seed: int, pairs: int = 30, items: int = 12, met: int = 12) -> Path:
    """Each pair meets `met` of the items, in all three conditions."""
    rng = np.random.default_rng(seed)
    lists = [
        list(itertools.product(map(str, sorted(rng.permutation(items)[:met])), CONDITIONS))
        for _ in range(pairs)
    ]
    frame = simulate_times(lists, pairs, Truth(lost=0), rng)
    frame.round().to_csv(path := scratch / f"trials-{seed}.csv", index=False)
    return path


def main() -> None:
    runs = {}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for seed, name in enumerate(["first", "later"], 1):
            data = simulate(scratch, seed)
            runs[name] = {"refgame": ours(data, scratch), "brms": theirs(data, scratch)}
            print(name, runs[name], flush=True)
        large = {name: ours(simulate(scratch, 3, *size), scratch) for name, size in TENFOLD.items()}
    pairs = [(run["refgame"], run["brms"]) for run in runs.values()]
    gap = max(abs(we["mean"] - they["mean"]) / they["sd"] for we, they in pairs)
    if gap > 0.15:
        sys.exit(f"The two fits differ by {gap:.2f} posterior SDs, so their times mean nothing.")
    first, later = (they["seconds"] / we["seconds"] for we, they in pairs)
    figures = {
        "ratio": min(first, later),
        "ess_ratio": min(we["ess_per_s"] / they["ess_per_s"] for we, they in pairs),
        "first_run_ratio": first,
        "later_run_ratio": later,
        "contrast_gap_sd": gap,
        "ten_times_data_time_ratio": max(run["seconds"] for run in large.values())
        / runs["later"]["refgame"]["seconds"],
        "ten_times_data_peak_mb": max(run["peak_mb"] for run in large.values()),
    }
    rounded = {name: round(value, 2) for name, value in figures.items()}
    print(json.dumps(rounded | {"cores": CORES, "runs": runs, "ten_times_data": large}))


if __name__ == "__main__":
    main()

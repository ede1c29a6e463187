import os
import socket
import threading
import time

import psutil
import pytest

from refgame.errors import InputError
from refgame.training import sweep
from refgame.training.runs import run
from tests.support.emergent import tiny_settings


def test_the_full_grid_is_180_runs_with_small_worlds_and_early_seeds_first():
    runs = sweep.plan_runs([], ["4,4", "all"], [], 5, {})
    assert len({settings.name for settings in runs}) == len(runs) == 180
    assert {(settings.world, settings.seed) for settings in runs[:6]} == {("D(3,4)", 0)}


def test_a_condition_selects_the_presets_that_have_it():
    names = [settings.name for settings in sweep.plan_runs([], ["3,4"], ["Aware"], 1, {})]
    assert names == ["context_3x4_aware_seed0", "pragmatics_3x4_aware_seed0"]
    with pytest.raises(InputError, match="Choose from: to-specific, to-generic"):
        sweep.plan_runs(["zero-shot"], ["3,4"], ["aware"], 1, {})


def test_an_endless_grid_is_refused():
    with pytest.raises(InputError, match="over 10,000 runs"):
        sweep.plan_runs([], ["3,4"], [], 10**9, {})


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(sweep, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with (
            pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"),
            sweep.connect(address, 1),
        ):
            pass


def test_a_sweep_by_address_survives_a_killed_worker_and_a_damaged_run(tmp_path):
    out = tmp_path / "sweep"
    long = tiny_settings("context", epochs=200, repetitions=20, validate_every=50)
    damaged, short = tiny_settings(seed=1), tiny_settings(seed=2)
    (out / damaged.name).mkdir(parents=True)
    (out / damaged.name / "training.safetensors").write_bytes(b"damaged")
    runs, finished, unfinished_at_kill = [long, damaged, short], [], []

    def kill_in_mid_run(worker):
        deadline = time.monotonic() + 120
        while not (out / long.name / ".lock").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        time.sleep(0.3)
        psutil.Process(worker).kill()
        unfinished_at_kill.extend(sweep.unfinished([long], out))

    with sweep.connect(None, 1) as owner, sweep.connect(owner.scheduler.address, 1) as client:
        (worker,) = owner.run(os.getpid).values()
        killer = threading.Thread(target=kill_in_mid_run, args=[worker])
        killer.start()
        with pytest.raises(InputError, match=rf"{damaged.name}.training\.safetensors: is damaged"):
            finished.extend(sweep.run_all(client, runs, out))
        killer.join()
        assert worker not in owner.run(os.getpid).values()

    assert unfinished_at_kill == [long]
    assert set(finished) == {long, short}
    assert sweep.unfinished(runs, out) == [damaged]
    assert run(long, out / long.name) == run(long, tmp_path / "undisturbed")

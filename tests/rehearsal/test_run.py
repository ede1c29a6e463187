import csv
import json
import re
import subprocess
import sys
from collections import Counter

import pandas as pd
import pytest

from refgame import resources
from tests.support.commands import refgame
from tests.support.studies import dataset_table, study_file


@pytest.fixture(scope="module")
def rehearsed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rehearsal")
    assert "60 completed" in refgame("rehearse", "--pairs", 30, "--seed", 1, "--out", folder)
    return folder


@pytest.mark.parametrize(("role", "planted"), [("director", -0.22), ("matcher", 0)])
def test_the_fit_recovers_what_was_planted(rehearsed, tmp_path, role, planted):
    script = resources.ROOT / "analysis" / "fit_rt.py"
    printed = subprocess.check_output(
        [sys.executable, script, rehearsed, "--role", role, "--out", tmp_path], text=True
    )
    contrast = json.loads((tmp_path / "summary.json").read_text())["contrasts"]["basic_vs_rest"]
    assert contrast["lower"] < planted < contrast["upper"]
    assert (contrast["upper"] < 0) == bool(planted)
    assert "simulated" in printed.lower()


def test_the_dataset_follows_psych_ds_and_every_key_joins(rehearsed):
    description = json.loads((rehearsed / "dataset_description.json").read_text())
    assert description["@type"] == "Dataset" and "bots" in description["name"]
    columns = set()
    for path in (rehearsed / "data").iterdir():
        assert re.fullmatch(r"([a-z]+-[A-Za-z0-9]+_)+data\.csv", path.name)
        header, *rows = csv.reader(path.read_text("utf-8").splitlines())
        assert all(header) and len(set(header)) == len(header)
        assert {len(row) for row in rows} <= {len(header)}
        columns |= set(header)
    assert sorted(one["name"] for one in description["variableMeasured"]) == sorted(columns)
    assert all(f"`{name}`" in (rehearsed / "codebook.md").read_text("utf-8") for name in columns)

    trials = pd.read_csv(next(rehearsed.glob("data/*trials_data.csv")))
    assert (len(trials), trials.correct.dtype, trials.director_rt_ms.dtype) == (
        30 * 39,
        bool,
        float,
    )
    assert set(trials.director_kind) == set(trials.matcher_kind) == {"bot"}
    seats = {
        (row["participant"], int(row["pair"])) for row in dataset_table(rehearsed, "participants")
    }
    assert seats == {
        seat
        for role in ("director_id", "matcher_id")
        for seat in zip(trials[role], trials.pair, strict=True)
    }
    assert {int(row["pair"]) for row in dataset_table(rehearsed, "events")} == set(trials.pair)


def test_a_seed_gives_the_same_trials(rehearsed, tmp_path):
    refgame("rehearse", "--pairs", 2, "--seed", 1, "--out", tmp_path)
    again, first = (
        [
            {key: cell for key, cell in row.items() if not key.endswith("_id")}
            for row in dataset_table(one, "trials")
        ]
        for one in (tmp_path, rehearsed)
    )
    assert again == first[: 2 * 39]


def test_unreliable_bots_still_fill_the_quota_evenly(tmp_path):
    study = study_file(tmp_path, recruitment={"entry": "prolific"})
    mishaps = [
        part
        for one in ("stall", "vanish", "reload", "fail-check", "come-back")
        for part in (f"--{one}", 0.1)
    ]
    refgame("rehearse", study, "--pairs", 60, *mishaps, "--out", tmp_path / "out")
    usable = [
        row for row in dataset_table(tmp_path / "out", "pairs") if row["pair_completed"] == "true"
    ]
    assert Counter(row["list"] for row in usable) == {"1": 30, "2": 30}
    exits = [
        (row["participant"], row["exit_reason"])
        for row in dataset_table(tmp_path / "out", "participants")
    ]
    payments = csv.DictReader((tmp_path / "out/rehearsal/payments.csv").read_text().splitlines())
    assert sorted((row["participant"], row["exit_reason"]) for row in payments) == sorted(exits)
    reasons = Counter(reason for _, reason in exits)
    assert reasons["completed"] == 120 and not reasons[""]
    assert {"idle", "vanished", "partner_left", "failed_check"} <= set(reasons)


@pytest.mark.parametrize(
    ("study", "seat"), [(resources.DEMO_STUDY, "director"), (resources.DEMO_LANGUAGE, "matcher")]
)
def test_an_agent_can_take_either_seat(tmp_path, study, seat):
    refgame("rehearse", study, "--pairs", 2, f"--{seat}", "rsa", "--out", tmp_path)
    trials = dataset_table(tmp_path, "trials")
    assert {(row[f"{seat}_kind"], row[f"{seat}_rt_ms"], row["partner"]) for row in trials} == {
        ("agent", "", "rsa")
    }
    assert {row["pair"] for row in trials if row["pair_completed"] == "true"} == {"1", "2"}

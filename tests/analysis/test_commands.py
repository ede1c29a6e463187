import json
import subprocess
import sys

import pandas as pd
import pytest

from refgame import resources
from refgame.cli import main
from tests.support.exports import games, write_export, write_trials


def refgame(*arguments):
    """The exit code, which for bad input is the message."""
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def test_the_script_fits_a_rehearsal_and_says_that_it_is_simulated(tmp_path):
    export = write_export(tmp_path / "export", games(6, kinds=("bot", "bot")))
    script = resources.ROOT / "analysis" / "fit_rt.py"
    command = [
        sys.executable,
        script,
        export,
        "--draws",
        "500",
        "--bayes-factor",
        "--out",
        tmp_path,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Simulated data" in done.stdout
    assert "Warning" not in done.stderr
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["simulated"] is True
    assert (summary["divergences"], summary["n_trials"]) == (0, summary["exclusions"][-1]["left"])
    assert summary["max_rhat"] < 1.01 < 400 < summary["min_ess_bulk"]
    assert f"ln BF = {summary['log_bayes_factor']:.2f}" in done.stdout
    draws = pd.read_csv(tmp_path / "draws.csv")
    assert len(draws) == 2000
    for name in ("basic_vs_rest", "coarse_vs_rest", "basic_minus_fine", "coarse_minus_fine"):
        contrast = summary["contrasts"][name]
        assert list(contrast) == ["mean", "sd", "lower", "upper", "pd", "in_rope"]
        assert contrast["mean"] == pytest.approx(draws[name].mean(), abs=1e-5)


def test_levels_are_fitted_from_a_table_with_its_own_column_names(tmp_path, capsys):
    rows = [{"Dyad": row.pop("pair"), **row} for row in games(8)]
    path = write_trials(tmp_path / "t.csv", rows)
    assert "--column pair=NAME" in refgame("fit-levels", path)
    options = ["--column", "pair=Dyad", "--model", "success", "--draws", 500, "--out", tmp_path]
    assert refgame("fit-levels", path, *options) == 0
    rates = json.loads((tmp_path / "summary.json").read_text())["probabilities"]
    assert rates["expected"]["lower"] < 0.95 < rates["expected"]["upper"]
    assert rates["expected_minus_unexpected"]["lower"] > 0
    assert "expected_minus_unexpected" in capsys.readouterr().out


def test_a_fit_that_does_not_converge_fails_and_leaves_no_estimates(export, tmp_path, capsys):
    (tmp_path / "draws.csv").write_text("an earlier fit's")
    assert "did not converge" in refgame("fit-rt", export, "--draws", 10, "--out", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["converged"] is False
    assert not {"contrasts", "parameters"} & set(summary)
    assert not (tmp_path / "draws.csv").exists()
    assert "basic_vs_rest" not in capsys.readouterr().out


def test_power_simulates_the_demo_study(tmp_path, capsys):
    assert refgame("power", "--pairs", "20, 4", "--simulations", 10, "--out", tmp_path) == 0
    assert list(pd.read_csv(tmp_path / "power.csv")["pairs"]) == [4, 20]
    assert (tmp_path / "power.pdf").read_bytes().startswith(b"%PDF")
    assert "basic − rest = −0.22" in capsys.readouterr().out


def test_bad_options_are_refused_before_any_work(export):
    assert "like --column pair=dyad" in refgame("fit-rt", export, "--column", "pair")
    assert "whole numbers" in refgame("power", "--pairs", "ten")
    assert "Not a directory" in refgame("report", export, "--out", export / "materials/study.json")
    assert "cannot be read" in refgame("fit-rt", export / "missing.csv")

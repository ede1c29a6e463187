import pytest
from bs4 import BeautifulSoup

from refgame.cli import main
from refgame.concepts.tables import read_table
from refgame.training import page
from refgame.training.results import Cell
from refgame.training.runs import run
from refgame.training.settings import make_settings
from tests.support.emergent import TINY_OPTIONS, tiny_settings


def sweep(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(["sweep", *TINY_OPTIONS, "--no-compare", *map(str, arguments)])
    return ended.value.code


def test_the_page_reports_finished_runs_and_says_what_is_missing(tmp_path):
    cells = [("context", "aware"), ("pragmatics", "aware"), ("zero-shot", "to-generic")]
    runs = [
        tiny_settings(preset, condition, seed) for preset, condition in cells for seed in (0, 1)
    ]
    scores = [run(settings, tmp_path / settings.name)["test_accuracy"] for settings in runs]
    assert sweep("--no-train", "--seeds", 2, "--out", tmp_path) == 0

    html = BeautifulSoup((tmp_path / "index.html").read_text(encoding="utf-8"), "html.parser")
    assert len(html.select("h2")) == 3
    assert len(html.select("img[src^='data:image/png']")) == 22
    assert "6 of the 12 runs are not finished" in html.text
    assert "hidden = 32" in html.text
    mean, sd = (scores[0] + scores[1]) / 2, abs(scores[0] - scores[1]) / 2
    assert f"{mean:.3f} ({sd:.3f})" in html.text
    rows = read_table(tmp_path / "runs.csv", ["test_accuracy"]).rows
    assert [float(row.cells["test_accuracy"]) for row in rows] == scores


def test_a_sweep_trains_what_is_missing_and_keeps_what_is_finished(tmp_path, capsys):
    kept = tmp_path / tiny_settings().name
    run(tiny_settings(), kept)
    written = (kept / "metrics.json").stat().st_mtime_ns
    options = "--preset", "pragmatics", "--condition", "aware", "--seeds", 2, "--workers", 1
    assert sweep(*options, "--out", tmp_path) == 0
    assert "1 of 2 runs are finished" in capsys.readouterr().out
    assert (kept / "metrics.json").stat().st_mtime_ns == written
    assert len(read_table(tmp_path / "runs.csv", ["seed"]).rows) == 2


def test_a_page_needs_a_finished_run(tmp_path):
    assert "holds none of these runs" in sweep("--no-train", "--out", tmp_path)


def test_the_comparison_finds_a_difference_that_the_worlds_would_hide():
    cells = [
        Cell(
            make_settings("context", world, condition),
            5,
            [{"nmi": base + gain + 0.004 * seed} for seed in range(5)],
        )
        for world, base in [((3, 4), 0.5), ((3, 8), 0.7), ((4, 4), 0.9)]
        for condition, gain in [("unaware", 0), ("aware", -0.03)]
    ]
    (found,) = page.compare_cells(cells, "nmi")
    assert found.contrast == "aware − unaware"
    assert -0.04 < found.estimate.lower < -0.03 < found.estimate.upper < -0.02

    (single,) = page.compare_cells(
        [Cell(cell.settings, 1, cell.runs[:1]) for cell in cells[:2]], "nmi"
    )
    assert "Add runs with other seeds" in single.problem

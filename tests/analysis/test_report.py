import json

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from refgame.errors import InputError
from refgame_analysis import load_trials
from refgame_analysis.report import mixed, prose, tables, write_report
from refgame_analysis.selection import select_games
from tests.support.exports import games, write_export

MARKUP = "=1+1<script>alert(1)</script>"


def page_of(folder):
    return BeautifulSoup((folder / "report.html").read_text(encoding="utf-8"), "html.parser")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    rows = games(8) + games(3, 2, kinds=("agent", "human"), partner="a$ware$")
    rows = [row | {"utterance": MARKUP} if row["display"] == "d2" else row for row in rows]
    trials = load_trials(write_export(folder / "export", rows, title=MARKUP))
    write_report(trials, folder, draws=500)
    return folder


def test_every_analysis_is_fitted_and_every_figure_and_table_saved(report):
    fits = {path.stem: json.loads(path.read_text()) for path in report.glob("fits/*.json")}
    assert len(fits) == 11
    assert all(one["converged"] and one["n_pairs"] == 8 for one in fits.values())
    assert "length" in fits["director-length"]["parameters"]
    figures = {path.stem for path in report.glob("figures/*.png")}
    assert figures == {path.stem for path in report.glob("figures/*.pdf")}
    assert len(figures) == len(page_of(report).find_all("img")) == 11
    assert len(list(report.glob("tables/*.csv"))) == len(page_of(report).find_all("table"))


def test_the_paragraphs_carry_the_fits_numbers(report):
    text = page_of(report).get_text()
    director = json.loads((report / "fits" / "director.json").read_text())
    mean, lower = (
        prose.number(director["contrasts"]["basic_vs_rest"][k]) for k in ("mean", "lower")
    )
    assert f"basic − rest was {mean} (95% CrI [{lower}," in text
    assert f"ln BF = {prose.number(director['log_bayes_factor'])}" in text
    assert f"Director time rests on {director['n_trials']} trials" in text
    assert "144 trials from 8 human pairs" in text
    assert f"nutpie {director['versions']['nutpie']}, refgame" in text
    assert "imulated" not in text
    published = pd.read_csv(report / "tables" / "published.csv")
    expected = [director["contrasts"]["basic_vs_rest"]["mean"], -0.22]
    assert list(published["mean"][:2]) == pytest.approx(expected, abs=1e-5)


def test_the_page_is_self_contained_and_keeps_text_as_text(report):
    page = page_of(report)
    addresses = [tag.get("src") or tag["href"] for tag in page.select("[src], [href]")]
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert not page.find("script")
    assert page.h1.text == MARKUP
    assert f"'{MARKUP} (8)" in (report / "tables" / "commonest-words.csv").read_text("utf-8")


def test_an_emergent_rehearsal_gets_learning_curves_labelled_as_simulated(tmp_path):
    rows = [
        row
        for seed, name in enumerate(["aware", "unaware"])
        for row in games(6, seed, kinds=("agent", "bot"), partner=name, emergent=True)
    ]
    write_report(load_trials(write_export(tmp_path / "export", rows)), tmp_path)
    text = page_of(tmp_path).get_text()
    assert "Simulated data" in text
    assert "Playing as matcher with unaware (6 games), bots succeeded" in text
    accuracy = pd.read_csv(tmp_path / "tables" / "partners.csv")
    assert accuracy["simulated"].all()
    assert (accuracy["last_third"] > accuracy["first_third"] + 0.2).all()
    (difference,) = pd.read_csv(tmp_path / "tables" / "partner-differences.csv")["difference"]
    assert difference == pytest.approx(accuracy["accuracy"][0] - accuracy["accuracy"][1], abs=1e-5)

    # A later report into the same folder removes only what the first one wrote.
    (tmp_path / "figures" / "mine.png").write_bytes(b"")
    write_report(load_trials(write_export(tmp_path / "export", games(1))), tmp_path)
    assert not (tmp_path / "figures" / "learning-curves.png").exists()
    assert (tmp_path / "figures" / "mine.png").exists()
    assert "Too few pairs" in page_of(tmp_path).get_text()
    assert str(tmp_path) not in page_of(tmp_path).get_text()


def test_a_fit_that_does_not_converge_is_not_shown_as_a_result(table, tmp_path):
    columns = ["pair", "item", "condition", "director_rt_ms"]
    trials = table([{name: row[name] for name in columns} for row in games(3)])
    write_report(trials.with_plan(exclusions="none"), tmp_path, draws=10)
    text = page_of(tmp_path).get_text()
    assert "Did not converge" in text
    assert "basic − rest" not in text


def test_bad_input_stops_a_report_before_anything_is_written(table, tmp_path):
    rows = games(4)
    with pytest.raises(InputError, match="too few pairs"):
        write_report(table(rows[:19]), tmp_path / "out")
    rows[3]["matcher_rt_ms"] = -1
    with pytest.raises(InputError, match="must be positive"):
        write_report(table(rows), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_people_and_agents_are_compared_on_shared_displays_only(table):
    people = [row | {"level": "basic" if row["item"] == "bird" else "other"} for row in games(2)]
    agent = games(1, kinds=("agent", "human"), partner="aware")
    agent = [row | {"level": "subordinate"} for row in agent if row["item"] == "bird"]
    directing = games(1, kinds=("human", "agent"), partner="aware")
    side_by_side = mixed.levels_side_by_side(table(people + agent + directing))
    fine = side_by_side[side_by_side["condition"] == "fine"].set_index("director")
    assert fine.loc["people in pairs", ["basic", "displays", "trials"]].tolist() == [1, 1, 2]
    assert fine.loc["aware", ["subordinate", "displays", "trials"]].tolist() == [1, 1, 1]


def test_learning_curves_leave_out_excluded_games(table):
    rows = games(3, kinds=("agent", "human"), partner="aware", emergent=True)
    rows = [row | {"correct": row["trial"] > 10} for row in rows]
    rows[:19] = [row | {"pair_excluded": True, "correct": True} for row in rows[:19]]
    curves = mixed.learning_curves(table(rows), seed=1)
    assert list(curves["accuracy"]) == [0] * 5 + [1] * 5
    assert set(curves["games"]) == {2}


def test_the_bootstrap_resamples_pairs_not_trials():
    pairs = pd.Series(np.repeat(np.arange(40), 50))
    interval = tables.bootstrap_mean(pairs % 2, pairs, seed=1)
    assert list(interval.values()) == pytest.approx([0.5, 0.345, 0.655], abs=0.025)


def test_level_shares_count_main_trials(table):
    rows = [row | {"level": "other" if row["item"] == "dog" else "basic"} for row in games(2)]
    fine = tables.level_shares(select_games(table(rows))).iloc[0]
    assert fine[["condition", "trials", "subordinate"]].tolist() == ["fine", 12, 0]
    assert fine["other"] == pytest.approx(1 / 6)


@pytest.mark.parametrize("partner", ["", "aware"])
def test_a_study_whose_first_game_is_still_running_gets_a_report(tmp_path, partner):
    kinds = ("agent" if partner else "human", "human")
    rows = [row | {"pair_completed": False} for row in games(1, kinds=kinds, partner=partner)[:3]]
    rows[-1] |= {"finished": False, "correct": "", "matcher_rt_ms": "", "level": ""}
    write_report(load_trials(write_export(tmp_path / "export", rows)), tmp_path)
    played = pd.read_csv(tmp_path / "tables" / "games.csv")
    assert played[["games", "finished"]].to_numpy().tolist() == [[1, 0]]
    assert "no result" in page_of(tmp_path).get_text()

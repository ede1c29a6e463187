import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from refgame.concepts.tables import Row, Table
from refgame.errors import InputError
from refgame_analysis import load_trials
from refgame_analysis.cells import read_numbers
from refgame_analysis.trials import read_plan
from tests.support.exports import games, write_export


def numbers(*texts):
    rows = [Row(number, {"ms": text}) for number, text in enumerate(texts, 2)]
    return read_numbers(Table("t.csv", ["ms"], ["ms"], rows), "ms")


@given(
    st.lists(st.integers(1000, 999_999), min_size=1, max_size=6),
    st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), ("\u202f", ","), ("'", ".")]),
    st.integers(0, 2),
)
def test_times_read_the_same_in_any_locale(tenths, marks, digits):
    values = [round(value / 10, digits) for value in tenths]
    spelling = str.maketrans(dict(zip(",.", marks, strict=True)))
    assert numbers(*(f"{value:,.{digits}f}".translate(spelling) for value in values)) == values


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["812.345", "1812.345"], [812.345, 1812.345]),
        (["812.345", "912.345"], [812.345, 912.345]),
        (["5.222", "950"], [5222, 950]),
        (["5.222", "5"], [5.222, 5]),
        (["1.2E+03", " 900 ms"], [1200, 900]),
    ],
)
def test_the_whole_column_settles_what_a_point_means(texts, values):
    assert numbers(*texts) == values


@pytest.mark.parametrize("text", ["slow", "inf", "1,5", "1.2.3", "1_000x"])
def test_a_cell_that_is_no_number_is_named(text):
    with pytest.raises(InputError, match=f"row 4: ms is “{text}”"):
        numbers("1200.5", "900.25", text)


def test_another_platforms_table_reads_like_ours(tmp_path):
    (tmp_path / "ours.csv").write_text(
        "pair,item,condition,correct,director_rt_ms\np1,dog,fine,true,1200.5\np1,cat,basic,false,\n"
    )
    (tmp_path / "theirs.csv").write_text(
        "My study\n\nDyad;Item;Condition;Correct;Director.RT.ms\nP1 ;Dog;FINE;Yes;1.200,5\n"
        "p1;cat;basic;0;NA\n;;;;\n",
        encoding="utf-16",
    )
    ours = load_trials(tmp_path / "ours.csv").frame
    theirs = load_trials(tmp_path / "theirs.csv", columns={"pair": "Dyad"}).frame
    pd.testing.assert_frame_equal(
        ours.reset_index(drop=True), theirs[ours.columns].reset_index(drop=True)
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"correct": "maybe"}, {}, "row 3: correct is “maybe”. Write true or false"),
        ({"level": "mid"}, {}, "row 3: level is “mid”"),
        ({}, {"columns": {"pair": "dyad"}}, "no column named dyad"),
        ({}, {"columns": {"speed": "rt"}}, "has no such column"),
        ({}, {"reference": "medium"}, "no condition “medium”. Choose from fine, basic, coarse"),
        ({}, {"expect": {"fine": "low"}}, "level must be one of"),
    ],
)
def test_bad_tables_and_options_are_named(table, change, options, message):
    rows = games(1)
    rows[1] |= change
    with pytest.raises(InputError, match=message):
        table(rows, **options)


def test_a_row_pasted_twice_is_refused(table):
    rows = games(1)
    with pytest.raises(InputError, match="row 21: repeats row 3"):
        table([*rows, rows[1]])


def test_an_export_brings_its_title_and_plan(tmp_path):
    trials = load_trials(write_export(tmp_path, games(1), "Pilot", trim_sd=3))
    assert (trials.title, trials.plan.trim_sd, len(trials.participants)) == ("Pilot", 3, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "line 1"),
        (json.dumps({"format": 2}), "has format 2"),
        (json.dumps({"format": 1, "settings": {"analysis": {"trim_sd": 0}}}), "analysis.trim_sd"),
    ],
)
def test_a_broken_study_record_is_refused(tmp_path, content, message):
    (write_export(tmp_path, games(1)) / "materials" / "study.json").write_text(content)
    with pytest.raises(InputError, match=message):
        load_trials(tmp_path)


def test_a_folder_that_is_no_export_is_refused(tmp_path):
    with pytest.raises(InputError, match="refgame export"):
        load_trials(tmp_path)


def test_a_plan_is_read_from_a_study_file(tmp_path):
    path = tmp_path / "study.toml"
    path.write_text('name = "x"\n[analysis]\ntime_rope = 0.05\n')
    assert read_plan(path).time_rope == 0.05
    for text, message in [("time_rope = 1", "no .analysis"), ("[analysis]\nrope = 1", "rope")]:
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            read_plan(path)

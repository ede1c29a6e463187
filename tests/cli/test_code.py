import csv
import re

import pytest

from tests.support.commands import refgame

BIRDS = "pictures/parrot_noto.png;pictures/owl_noto.png"
CODES = ["level", "modified", "conjunction", "true_of_targets", "needs_review"]


@pytest.fixture
def code(tmp_path):
    def run(text, *options):
        (tmp_path / "in.csv").write_text(text, encoding="utf-8")
        refgame("code", tmp_path / "in.csv", "--out", tmp_path / "out.csv", *options)
        with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return run


def test_the_same_rows_and_columns_come_back_with_the_codes(code):
    rows = code(f"Pair ID,Targets,Utterance,z\n007,{BIRDS}, Two  Birds ,-1.5\n")
    own = {"Pair ID": "007", "Targets": BIRDS, "Utterance": " Two  Birds ", "z": "-1.5"}
    assert rows == [
        own | dict(zip(CODES, ["basic", "false", "false", "true", "false"], strict=True))
    ]


def test_reviewed_rows_keep_their_codes_unless_asked(code):
    text = (
        "targets,utterance,level,modified,conjunction,reviewed\n"
        f"{BIRDS},flappers,Basic,TRUE,FALSE,TRUE\n"
        f"{BIRDS},animals,basic,false,false,false\n"
    )
    kept, recoded = code(text)
    assert (kept["level"], kept["modified"], kept["needs_review"]) == ("basic", "true", "false")
    assert recoded["level"] == "superordinate"
    dropped = code(text, "--no-keep-reviews")[0]
    assert (dropped["level"], dropped["reviewed"]) == ("other", "false")


def test_emergent_and_unsent_rows_are_left_uncoded(code):
    rows = code(f"form,targets,utterance,level\nemergent,0-1-2,ka mo,\nwords,{BIRDS},,\n")
    assert {row[column] for row in rows for column in CODES} == {""}


def test_the_language_is_recognised_or_given(code):
    text = f"targets,utterance\n{BIRDS},die Vögel\n{BIRDS},Tiere\n"
    assert [row["level"] for row in code(text)] == ["basic", "superordinate"]
    assert [row["level"] for row in code(text, "--language", "en")] == ["other", "other"]


def test_a_lexicon_extends_or_replaces_the_bundled_one(code, tmp_path):
    (tmp_path / "mine.csv").write_text("term,synonyms\nbird,flapper\n")
    text = f"targets,utterance\n{BIRDS},flappers\n{BIRDS},creatures\n"
    options = ["--lexicon", tmp_path / "mine.csv"]
    assert [row["level"] for row in code(text, *options)] == ["basic", "superordinate"]
    replaced = code(text, *options, "--no-bundled-lexicon")
    assert [row["level"] for row in replaced] == ["basic", "other"]


def test_an_export_folder_stands_for_its_trial_table(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "task-trials_data.csv").write_text(f"targets,utterance\n{BIRDS},birds\n")
    refgame("code", tmp_path, "--out", tmp_path / "out.csv")
    assert "birds,basic" in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("targets,utterance\ncat.png,cat\n", "row 2: targets has “cat.png”"),
        ("targets,utterance\n,cat\n", "row 2: targets is empty"),
        ("targets,utterance\n", "has no trials"),
        (f"targets,message\n{BIRDS},birds\n", "no column named utterance"),
        (f"targets,utterance,reviewed\n{BIRDS},birds,maybe\n", "row 2: reviewed is “maybe”"),
        (f"targets,utterance,level,reviewed\n{BIRDS},birds,top,1\n", "row 2: .*level is “top”"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, text, message):
    (tmp_path / "in.csv").write_text(text)
    error = refgame("code", tmp_path / "in.csv", "--out", tmp_path / "out.csv", fails=True)
    assert re.search(f"in.csv.*{message}", error)
    assert not (tmp_path / "out.csv").exists()

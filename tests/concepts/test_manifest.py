import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from refgame.concepts.manifest import (
    LEVELS,
    MOST_PICTURES,
    Stimulus,
    inspect_manifest,
    parse_manifest,
    read_manifest,
)
from refgame.concepts.tables import format_table
from refgame.errors import InputError
from refgame.resources import DEMO_MANIFEST

HEADER = "image,subordinate,basic,superordinate\n"


def manifest(rows, header=HEADER):
    return parse_manifest((header + rows).encode(), "stimuli.csv")


def test_the_demo_has_its_whole_taxonomy():
    demo = read_manifest(DEMO_MANIFEST)
    assert [len(demo.terms(level)) for level in LEVELS] == [54, 17, 6]


def test_a_manifest_survives_being_saved_as_csv_or_xlsx():
    demo = read_manifest(DEMO_MANIFEST)
    rows = demo.rows()
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [rows[0].keys(), *(row.values() for row in rows)]:
        book.active.append(list(row))
    book.save(saved)
    for data in (format_table(list(rows[0]), rows).encode(), saved.getvalue()):
        assert parse_manifest(data, "again").rows() == rows


@pytest.mark.parametrize(
    "spelling", ["T-SHIRT", " t  shirt ", "tshirt", "t_shirt", "t-shirt\u200b", "ｔ-shirt"]
)
def test_a_term_is_spelled_as_it_first_appears(spelling):
    read = manifest(f"a.png,t-shirt,shirt,clothing\nb.png,{spelling},Shirt,clothing\n")
    assert read.stimuli[1] == Stimulus("b.png", "t-shirt", "shirt", "clothing")


def test_composed_and_decomposed_umlauts_are_one_term():
    read = manifest("a.png,Eisba\u0308r,Ba\u0308r,Tier\nb.png,Panda,Bär,Tier\n")
    assert read.terms("basic") == ["Bär"]


@pytest.mark.parametrize("nothing", ["", "NA", "n/a", "-", "–", "NaN"])
def test_a_picture_may_have_no_subordinate_term(nothing):
    read = manifest(f"photos\\cow.png,{nothing},cow,animal\n")
    assert read.stimuli == (Stimulus("photos/cow.png", "", "cow", "animal"),)


def test_synonyms_are_gathered_per_term():
    read = manifest(
        'a.png,pug,dog,animal,"hound; pooch"\nb.png,poodle,dog,animal,"pooch, doggy"\n',
        HEADER.replace("\n", ",Basic synonyms\n"),
    )
    assert read.synonyms == {"dog": ["hound", "pooch", "doggy"]}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b.png,pug,,animal", "basic is empty"),
        ("a.png,poodle,dog,animal", "already listed in row 2"),
        ("b.png,pug,cat,animal", "under “cat” here but under “dog” in row 2"),
        ("b.png,dog,pet,animal", "is subordinate here but basic in row 2"),
        ("b;c.png,pug,dog,animal", "separates pictures"),
        ("b.png,p\0g,dog,animal", "NUL"),
    ],
)
def test_a_bad_row_is_named(row, message):
    with pytest.raises(InputError, match=f"stimuli.csv, row 3: .*{message}"):
        manifest(f"a.png,pug,dog,animal\n{row}\n")


@pytest.mark.parametrize("count", [0, MOST_PICTURES + 1])
def test_no_pictures_or_too_many_are_refused(count):
    with pytest.raises(InputError, match=f"lists {count:,} pictures"):
        manifest("a.png,pug,dog,animal\n" * count)


@given(st.lists(st.tuples(*[st.sampled_from(["", *"abcdeF", "f"])] * 3), min_size=1, max_size=8))
def test_the_sound_rows_of_any_manifest_form_a_tree(rows):
    text = HEADER + "".join(f"{at}.png,{','.join(row)}\n" for at, row in enumerate(rows))
    sound, problems = inspect_manifest(text.encode(), "stimuli.csv")
    assert bool(problems) == (len(sound) < len(rows))
    places = {}
    for stimulus in sound.values():
        terms = [stimulus.term(level).lower() for level in LEVELS]
        for at, term in enumerate(terms):
            if term:
                assert places.setdefault(term, terms[at:]) == terms[at:]

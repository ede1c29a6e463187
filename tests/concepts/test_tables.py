import csv
import io
import re
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from refgame.concepts.tables import format_table, parse_table, read_file, read_table, write_table
from refgame.errors import InputError

GRID = [["Term", "Other name"], ["Vögel", "a; b"], ["dog", 'the "hound", say']]
ROWS = [
    {"term": "Vögel", "other_name": "a; b"},
    {"term": "dog", "other_name": 'the "hound", say'},
]
texts = st.text(st.sampled_from("=+-@'\";,|\t\r\n 1.aä") | st.characters(codec="utf-8"), max_size=8)


def cells(data, required=("term", "other name")):
    return [row.cells for row in parse_table(data, "t.csv", required).rows]


def workbook(*grids):
    book = openpyxl.Workbook()
    for grid in grids:
        sheet = book.create_sheet()
        for row in grid:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


@given(
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from([[], [["My terms, 2024"], []], [["sep=;"]]]),
    below=st.sampled_from([[], [[], ["", ""]], [GRID[0]]]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    separator, encoding, line_end, above, below, quoting
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([*above, *GRID, *below])
    assert cells(text.getvalue().encode(encoding)) == ROWS


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns():
    table = parse_table(workbook([["notes"]], [["Title"], [], *GRID]), "t.xlsx", ["term"])
    assert [row.cells for row in table.rows] == ROWS
    assert [row.number for row in table.rows] == [4, 5]


@pytest.mark.parametrize("declared", [b"A1:A1", b"A1:XFD1048576"])
def test_the_size_that_a_sheet_declares_is_not_believed(declared):
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook(GRID))) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"A1:B3", declared))
    assert cells(changed.getvalue()) == ROWS


@given(st.lists(texts, max_size=5))
def test_written_text_reads_back_exactly(values):
    rows = [{"number": str(at), "text": value} for at, value in enumerate(values)]
    assert cells(format_table(["number", "text"], rows).encode(), ["number", "text"]) == rows


@given(texts, st.sampled_from(",;\t"))
def test_written_text_is_never_a_formula_whatever_the_spreadsheet_s_separator(text, separator):
    written = format_table(["text"], [{"text": text}])
    for row in csv.reader(io.StringIO(written, newline=""), delimiter=separator):
        for cell in row:
            assert not cell.startswith(("=", "+", "-", "@")) or re.fullmatch(r"-[\d.,]+", cell)


def test_negative_numbers_stay_numbers_and_booleans_are_lower_case(tmp_path):
    row = {"a": "-0.25", "b": -3, "c": True, "d": None, "e": "-1+1"}
    write_table(tmp_path / "new" / "t.csv", list(row), [row])
    assert (tmp_path / "new" / "t.csv").read_text().splitlines()[1] == "-0.25,-3,true,,'-1+1"


def test_a_column_without_a_heading_is_kept_only_if_it_holds_something():
    assert cells(b",term,\n1,dog,\n", ["term"]) == [{"column_1": "1", "term": "dog"}]


def test_a_heading_that_starts_like_a_zip_file_is_still_text():
    assert cells(b"PK,term\n1,dog\n", ["term"]) == [{"pk": "1", "term": "dog"}]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"name,kind\na,b\n", "row 1: no column named term.*found are name, kind"),
        (b"term,Term\na,b\n", "two columns are named term"),
        (b"term,kind\na,b\nc,d,e\n", "row 3: has more cells"),
        (b'term,kind\na,b\n"c,d\ne,f\n', "row 3: cannot be read"),
        (b"\xd0\xcf\x11\xe0 and so on", "old or locked Excel file"),
        (b"PK\x03\x04 and so on", "not a readable workbook"),
    ],
)
def test_a_bad_table_is_refused_with_its_name_and_the_cause(data, message):
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        parse_table(data, "t.csv", ["term"])


@given(st.binary(max_size=60))
def test_any_bytes_give_a_table_or_a_plain_error(data):
    try:
        assert "term" in parse_table(b"term,kind\n" + data, "t.csv", ["term"]).columns
    except InputError as error:
        assert "t.csv" in str(error)


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: cannot be read"):
        read_table(tmp_path / "gone.csv", ["term"])
    (tmp_path / "big.csv").write_bytes(b"x" * (2**20 + 1))
    with pytest.raises(InputError, match="larger than 1 MB"):
        read_file(tmp_path / "big.csv", most_bytes=2**20)

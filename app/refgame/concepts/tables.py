"""Reading and writing tables: the one place that knows about CSV and xlsx."""

import csv
import io
import itertools
import re
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from refgame.errors import InputError

MOST_TABLE_BYTES = 200 * 2**20
HEADER_SEARCH_ROWS = 30
SEPARATORS = ",;\t|"

_FORMULA_SIGN = re.compile(r"[=+\-@]")
# A spreadsheet set to another separator starts new cells after these characters too.
_FORMULA_START = re.compile(rf"(^|[;\t\r\n])(?='*[ \"]*{_FORMULA_SIGN.pattern})")
_FORMULA_GUARD = re.compile(rf"(^|[;\t\r\n])'(?='*[ \"]*{_FORMULA_SIGN.pattern})")
_NUMBER = re.compile(r"-[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")
_XLSX, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """As a spreadsheet counts rows, from 1."""
    cells: dict[str, str]
    """Exact text by column name, spaces included."""


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    """Lower case, with underscores for spaces and hyphens."""
    headers: list[str]
    """The same columns as the file spells them."""
    rows: list[Row]

    def place(self, row: Row) -> str:
        return f"{self.name}, row {row.number}"


def column_name(header: str) -> str:
    return re.sub(r"[\s\-]+", "_", header.strip(" \ufeff\u200b").strip().lower())


def decode_text(data: bytes) -> str:
    """Text as editors and spreadsheets save it: marked by a BOM, UTF-8 or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_file(path: Path, most_bytes: int = MOST_TABLE_BYTES) -> bytes:
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path}: larger than {most_bytes // 2**20} MB. Use a smaller file.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def read_table(path: Path, required: Sequence[str]) -> Table:
    return parse_table(read_file(path), str(path), required)


def parse_table(data: bytes, name: str, required: Sequence[str]) -> Table:
    """The table whose header is the row that holds the `required` columns.

    Looking for known columns settles the separator and skips a title without any guessing.
    """
    wanted = [column_name(column) for column in required]
    if data.startswith(_XLS):
        raise InputError(f"{name}: is an old or locked Excel file. Save it as plain xlsx or CSV.")
    grid = (_sheet if data.startswith(_XLSX) else _csv)(data, name, wanted)
    if not any(cell.strip() for cells in grid for cell in cells):
        raise InputError(f"{name}: is empty. It needs the columns {', '.join(wanted)}.")
    start = _find_header(grid, wanted)[1]
    headers = _headers(grid[start], grid[start + 1 :])
    columns = {place: column_name(header) for place, header in headers.items()}
    names = list(columns.values())
    _check_header(f"{name}, row {start + 1}", names, wanted)
    width = len(grid[start])
    rows = []
    for number, cells in enumerate(grid[start + 1 :], start + 2):
        if not any(cell.strip() for cell in cells) or cells == grid[start]:
            continue
        if any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"{name}, row {number}: has more cells than the header. "
                "Put quotation marks around text that contains the separator."
            )
        cells += [""] * (width - len(cells))
        rows.append(Row(number, {key: _unguard(cells[at]) for at, key in columns.items()}))
    return Table(name, names, list(headers.values()), rows)


def format_table(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """CSV in which no text can become a formula. `parse_table` gives the exact text back."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(_cell(column) for column in columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return out.getvalue()


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    text = format_table(columns, rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    # A negative number is no formula, and R and pandas must still read it as a number.
    if isinstance(value, str) and _FORMULA_SIGN.search(value) and not _NUMBER.fullmatch(value):
        return _FORMULA_START.sub(r"\1'", value)
    return value


def _unguard(cell: str) -> str:
    return _FORMULA_GUARD.sub(r"\1", cell) if "'" in cell else cell


def _headers(header: list[str], below: list[list[str]]) -> dict[int, str]:
    """By position. A column without a heading is kept if it holds anything, as R's row names do."""
    return {
        at: cell.strip() or f"column_{at + 1}"
        for at, cell in enumerate(header)
        if cell.strip() or any(at < len(cells) and cells[at].strip() for cells in below)
    }


def _check_header(place: str, names: list[str], wanted: list[str]) -> None:
    if missing := [column for column in wanted if column not in names]:
        raise InputError(
            f"{place}: no column named {', '.join(missing)}. Add or rename it; "
            f"the columns found are {', '.join(name[:40] for name in names[:40]) or 'none'}."
        )
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(f"{place}: two columns are named {repeated}. Rename or remove one.")


def _find_header(grid: list[list[str]], wanted: list[str]) -> tuple[tuple[int, int], int]:
    """The likeliest header's score and position."""
    scores = [
        (found, 0 if found else sum(bool(cell.strip()) for cell in cells))
        for cells in grid[:HEADER_SEARCH_ROWS]
        for found in [len({column_name(cell) for cell in cells}.intersection(wanted))]
    ]
    best = max(scores, default=(0, 0))
    return best, scores.index(best) if scores else 0


def _csv(data: bytes, name: str, wanted: list[str]) -> list[list[str]]:
    text = decode_text(data)

    def score(separator: str) -> tuple[int, int]:
        top = csv.reader(io.StringIO(text[:65536], newline=""), delimiter=separator)
        return _find_header(list(itertools.islice(top, HEADER_SEARCH_ROWS)), wanted)[0]

    lines = io.StringIO(text, newline="")
    grid: list[list[str]] = []
    try:
        grid.extend(csv.reader(lines, delimiter=max(SEPARATORS, key=score), strict=True))
    except csv.Error as error:
        raise InputError(
            f"{name}, row {len(grid) + 1}: cannot be read ({error}). Close any open quotation "
            "mark, or save the table again as CSV or xlsx."
        ) from None
    return grid


def _sheet(data: bytes, name: str, wanted: list[str]) -> list[list[str]]:
    import openpyxl

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).filelist) > (
            MOST_TABLE_BYTES
        ):
            raise InputError(f"{name}: unpacks to over 200 MB. Keep only the table in it.")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in book.worksheets:
            # The size that a sheet declares can be too small, or billions of empty cells.
            sheet.reset_dimensions()
        grids = [
            [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
            for sheet in book.worksheets
        ]
    except (zipfile.BadZipFile, zlib.error, LookupError, OSError, ValueError, SyntaxError):
        raise InputError(f"{name}: not a readable workbook. Save it as xlsx or CSV.") from None
    return max(grids, key=lambda grid: _find_header(grid, wanted)[0], default=[])

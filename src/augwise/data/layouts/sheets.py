"""Reading CSV, Excel and plain lists into rows of text, whatever stands above or between them."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from augwise.errors import InputError

TEXT_SUFFIXES = frozenset({".csv", ".tsv"})
WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})

Rows = list[list[str]]

# CelebA's official lists have no header, or one that leaves out the file's column.
_CELEBA = {"list_attr_celeba": None, "list_eval_partition": "partition", "identity_celeba": "identity"}


def is_celeba_list(stem: str) -> bool:
    return stem.lower() in _CELEBA


def read_sheets(path: Path) -> list[Rows]:
    """The rows of each sheet in a workbook, or of the one in a text file."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _workbook(path)
    from charset_normalizer import from_path

    decoded = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if decoded is None:
        raise InputError(f"{path} is not text that augwise can read. Save it as CSV UTF-8.")
    text = str(decoded)
    if path.suffix.lower() == ".txt" and is_celeba_list(path.stem):
        rows = [line.split() for line in text.splitlines()]
        column = _CELEBA[path.stem.lower()]
        return [[["image", column], *rows] if column else [["image", *rows[1]], *rows[2:]]]
    try:
        delimiters = ",;\t|" + " " * (path.suffix.lower() == ".txt")
        return [list(_reader(text, max(delimiters, key=lambda delimiter: _regularity(text[:65536], delimiter))))]
    except csv.Error as error:
        raise InputError(f"{path} is not a table ({error}). Check its quotation marks.") from error


def _reader(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """How many rows this delimiter cuts into the same number of cells, and into how many."""
    widths = Counter(len(row) for row in islice(_reader(text, delimiter), 200) if len(row) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def _workbook(path: Path) -> list[Rows]:
    merges = path.suffix.lower() != ".ods"
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = (book.get_sheet_by_name(name, load_merged_cells=merges) for name in book.sheet_names)
            return [_sheet_rows(sheet, merges) for sheet in sheets]
    except CalamineError as error:
        raise InputError(f"{path} can't be read ({error}). Save it again, without a password.") from error


def _sheet_rows(sheet: CalamineSheet, merges: bool) -> Rows:
    # Excel stores every number as a float.
    rows = [
        [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    # A patient's id is often merged down over the rows of their photos, and is then stored only in the first.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows

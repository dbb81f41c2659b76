"""Joining the tables in a data set to its images."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from pathlib import Path

import numpy as np

from augwise.data import names
from augwise.data.formats.readers import SUFFIXES
from augwise.data.layouts import sheets
from augwise.data.layouts.listing import Entry
from augwise.data.layouts.roles import given_part
from augwise.data.records import Findings
from augwise.errors import InputError, suggest

_FILE_HEADING = re.compile(r"file|image|img|path|name|photo|picture|id\b", re.I)
_WHOLE_NUMBER = re.compile(r"^\+?(-?\d+)(?:[.,]0+)?$")
_NOWHERE, _SEVERAL = -1, -2

BLANK = frozenset({"", "nan", "n/a", "#n/a", "na", "null", "-", "?"})  # cells that say nothing


@dataclass
class Table:
    """What all the tables say, with one cell per image in each column. A cell is empty where they say nothing."""

    columns: dict[str, np.ndarray] = field(default_factory=dict)
    sources: dict[str, Path] = field(default_factory=dict)
    conflicts: dict[str, dict[int, tuple[str, str]]] = field(default_factory=lambda: defaultdict(dict))
    parts: dict[int, names.Part] = field(default_factory=dict)  # from files such as train.csv

    def find(self, name: str) -> str | None:
        return next((column for column in self.columns if names.folded(column) == names.folded(name)), None)

    def require(self, name: str, option: str) -> str:
        if column := self.find(name):
            return column
        if not self.columns:
            raise InputError(
                f"{option} {name} needs a CSV or Excel table with a column of the images' names, and none was found. "
                "Put one beside the images, or pass --table."
            )
        listed = ", ".join(self.columns)
        raise InputError(f"{option}: the table has no column {name!r}, only {listed}.{suggest(name, self.columns)}")


def is_table(entry: Entry) -> bool:
    if entry.kind == ".txt":
        other_task = "ImageSets" in entry.folders and "Segmentation" not in entry.folders  # Pascal VOC's other lists
        return not other_task and (entry.stem.lower() in (*names.PARTS, "labels") or sheets.is_celeba_list(entry.stem))
    return entry.kind in sheets.TEXT_SUFFIXES | sheets.WORKBOOK_SUFFIXES


def may_hold_truth(entry: Entry) -> bool:
    """Kaggle's `sample_submission.csv` and our own `predictions.csv` look just like labels."""
    return is_table(entry) and not {"submission", "predictions"} & set(names.words(entry.stem))


def join(files: Sequence[Entry], images: Sequence[Entry], found: Findings, group: str | None = None) -> Table:
    """Reads every table that has a column of these images' names. `group` is a column that is known to hold ids."""
    table = Table()
    finders: dict[names.Part | None, Finder] = {}
    in_part_folders = any(given_part(image.folders) for image in images)
    for file in files:
        part = names.part_named(file.stem) or given_part(file.folders)
        scope = part if in_part_folders else None
        finder = finders[scope] = finders.get(scope) or Finder(images, scope)
        try:
            for rows in sheets.read_sheets(file.path):
                listed = _add(table, file.path, rows, finder, found, group)
                if part:
                    table.parts |= dict.fromkeys(listed, part)
        except (InputError, OSError) as error:  # it may hold the patients or the split, so going on could leak
            found.refuse(f"{error} If it isn't needed, pass --table with the one that is, or --table none.", file.path)
    return table


def listed_masks(table: Table, images: Sequence[Entry], masks: Sequence[Entry]) -> dict[Entry, list[Entry]]:
    """The masks that columns such as `mask_path` give to images. A mask whose name doesn't say so is among `images`."""
    listed: dict[Entry, list[Entry]] = defaultdict(list)
    for name, column in table.columns.items():
        rows = np.flatnonzero(column != "").tolist() if names.says_mask(name) and not table.conflicts[name] else []
        if not rows or Path(column[rows[0]]).suffix.lower() not in SUFFIXES:
            continue
        # `a.png` may be the name of an image and of its mask.
        finders = Finder([*masks, *images], None), Finder(masks, None)
        for row, cell in [(n, part) for n in rows for part in str(column[n]).split(";")]:
            numbers = (find(cell) for find in finders)
            number = next((number for number in numbers if number >= 0 and number != len(masks) + row), None)
            listed[images[row]] += [] if number is None else [finders[0].images[number]]
    return listed if any(listed.values()) else {}


def canonical(cell: str) -> str:
    """The form in which cells are compared: `Yes.` is `yes `, and `1.0` is `1`."""
    text = " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).replace("\N{MINUS SIGN}", "-").rstrip(".")
    return _WHOLE_NUMBER.sub(r"\1", text)


class Finder:
    """From what a cell calls an image to its number: any ending of its path, with or without the suffix."""

    def __init__(self, images: Sequence[Entry], part: names.Part | None) -> None:
        self.images = images
        self.numbers: dict[str, int] = {}
        for number, image in enumerate(images):
            if part and given_part(image.folders) not in (part, None):
                continue
            key = names.folded(image.stem)
            keys = [key, key + image.kind] if image.kind else [key]
            if key.isdecimal():  # a spreadsheet drops leading zeros
                keys.append(f"#{int(key)}")
            for folder in reversed(image.folders):
                key = f"{names.folded(folder)}/{key}"
                keys.append(key)
            for key in keys:
                self.numbers[key] = _SEVERAL if key in self.numbers else number

    def __call__(self, cell: str) -> int:
        key = names.folded(cell).replace("\\", "/")
        if (number := self.numbers.get(key, _NOWHERE)) != _NOWHERE:
            return number
        stem, dot, suffix = key.rpartition(".")
        parts = (stem if dot + suffix in SUFFIXES else key).split("/")
        keys = ["/".join(parts[start:]) for start in range(len(parts))]
        if (whole := parts[-1].removesuffix(".0")).isdecimal():
            keys.append(f"#{int(whole)}")
        number = next((self.numbers[key] for key in keys if key in self.numbers), _NOWHERE)
        return self.numbers.get(key.rpartition("/")[2], number) if number == _SEVERAL else number  # by its suffix


def _add(table: Table, path: Path, rows: sheets.Rows, finder: Finder, found: Findings, group: str | None) -> list[int]:
    """Adds a sheet's columns to the table, and returns the images that it lists."""
    cells = list(zip_longest(*filter(any, rows), fillvalue=""))
    if not cells:
        return []
    key, numbers = _file_column(cells, finder)
    matched = np.flatnonzero(numbers >= 0)
    if (unclear := np.flatnonzero(numbers == _SEVERAL)).size:
        message = f"{path} lists {cells[key][unclear[0]]!r}, and several images have that name"
        found.warn(f"{message}. Such rows are not used: give their folders too, or choose with --images.", path)
    if len(matched) < max(min(len(numbers), len(finder.images)) / 4, 1):
        return []
    heading = _heading_row(cells, key, matched[0])
    listed = numbers[matched]
    seen: set[str] = set()
    for place, column in enumerate(cells):
        name = column[heading].strip() if heading is not None else "label" if len(cells) == 2 else ""
        if place == key or (heading is not None and not name):
            continue
        name = name if name and name not in seen else f"{name or 'column'}{place + 1}"
        seen.add(name)
        own = np.strings.strip(np.array(column))
        holds_ids = names.names_subjects(name, 100) or names.folded(name) == names.folded(group or "")
        if holds_ids and heading is not None and _fill_down(own[heading + 1 :]):
            found.notes.append(f"An id in the column {name!r} of {path.name} also holds for the blanks below it.")
        _merge(table, table.find(name) or name, path, listed, own[matched], len(finder.images))
    return listed.tolist()


def _fill_down(ids: np.ndarray) -> bool:
    """Ids with blanks between them that hardly ever repeat are written only on their first row.

    If a blank was meant as unknown, its image joins a stranger's group, which can't leak.
    """
    given = ids != ""
    written = list(map(canonical, ids[given].tolist())) if given[0] and not given.all() else []
    if len(set(written)) < max(0.75 * len(written), 2) or any(one == other for one, other in pairwise(written)):
        return False
    ids[:] = ids[given][np.cumsum(given) - 1]
    return True


def _merge(table: Table, name: str, path: Path, listed: np.ndarray, cells: np.ndarray, size: int) -> None:
    filled = cells != ""
    listed, cells = listed[filled], cells[filled]
    if not len(cells):
        return
    cells = cells.astype(f"U{np.strings.str_len(cells).max()}")
    before = table.columns.get(name, np.full(size, ""))
    column = before.astype(np.result_type(before, cells))
    column[listed] = cells
    for others in (cells, before[listed]):
        for row in np.flatnonzero((others != column[listed]) & (others != "")):
            if canonical(others[row]) != canonical(column[listed[row]]):
                table.conflicts[name][int(listed[row])] = (str(others[row]), str(column[listed[row]]))
    table.columns[name] = column
    table.sources.setdefault(name, path)


def _file_column(cells: list[tuple[str, ...]], finder: Finder) -> tuple[int, np.ndarray]:
    """The column that names the most images, and the image of each row. Other numbers can match too, and lose ties."""
    best: tuple[tuple[int, bool, int], int, dict[str, int]] | None = None
    for place, column in enumerate(cells):
        numbers = {cell: finder(cell) for cell in set(column)}
        hits = [cell for cell, number in numbers.items() if number != _NOWHERE]
        headings = [cell for cell in column[:10] if numbers[cell] == _NOWHERE and _FILE_HEADING.search(cell)]
        headed = max((1 if names.names_subjects(cell, 0) else 2 for cell in headings), default=0)
        of_masks = any(numbers[cell] == _NOWHERE and names.says_mask(cell) for cell in column[:1])
        worded = bool(hits) and not hits[0].strip().isdecimal()
        score = (len(hits) * (2 if headed or worded else 1), worded, -1 if of_masks else headed)
        if best is None or score > best[0]:
            best = score, place, numbers
    assert best is not None
    return best[1], np.array([best[2][cell] for cell in cells[best[1]]])


def _heading_row(cells: list[tuple[str, ...]], key: int, first_match: int) -> int | None:
    """Among the rows above the first image, the one that names the columns: no title, and no row for a missing file."""

    def rank(row: int) -> tuple[int, bool, bool, int]:
        own = cells[key][row]
        filled = sum(bool(column[row].strip()) for column in cells if column is not cells[key])
        plain = not any(map(str.isdigit, own))
        wordy = sum(any(map(str.isalpha, column[row])) for column in cells)
        return filled, plain and bool(_FILE_HEADING.search(own)), plain, wordy

    above = [row for row in range(min(first_match, 50)) if Path(cells[key][row].strip()).suffix.lower() not in SUFFIXES]
    return max(above, key=rank, default=None)

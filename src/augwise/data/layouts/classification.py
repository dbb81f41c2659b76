"""One label for each image, from a table's column or from one folder per class."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from augwise.data import names
from augwise.data.classes import Classes
from augwise.data.layouts.listing import Entry
from augwise.data.layouts.roles import shared_depth
from augwise.data.layouts.tables import Table, canonical
from augwise.data.options import DataOptions
from augwise.data.records import Findings, some
from augwise.errors import InputError

_LABEL_HEADINGS = {"label", "labels", "class", "classname", "category", "target", "diagnosis", "dx"}
_SPLIT_HEADINGS = {"split", "partition", "set", "subset", "usage"}
_ALSO_CLASSES = {"train", "raw", "original", "photo", "picture", "scene"}  # as folders beside other classes
_BLANK = {"", "nan", "n/a", "#n/a", "na", "null", "-", "?"}


def label_cells(images: Sequence[Entry], table: Table, label: str | None, found: Findings) -> list[str] | None:
    """Each image's label as it is spelled, empty where it has none. None if nothing here is a label."""
    folders = class_folders(images)
    if label == "folder" and not table.find(label):
        if folders is None:
            raise InputError("--label folder needs one folder of images for each class, and there aren't two.")
        column = None
    elif label:
        column = table.require(label, "--label")
    elif one_hot := _one_hot(table, found):
        return one_hot
    else:
        column = _label_column(table, folders)
    if column is None:
        if folders:
            found.notes.append("Classes are the names of the folders.")
        return folders
    path = table.sources[column]
    found.notes.append(f"Classes are the column {column!r} of {path.name}.")
    cells: list[str] = table.columns[column].tolist()
    distinct = set(cells)
    several = {
        cell for cell in distinct if len(parts := re.split(r"\s*[;|,]\s*|\s+", cell)) > 1 and set(parts) <= distinct
    }
    clashes = table.conflicts[column] | {n: (cell,) for n, cell in enumerate(cells) if cell in several}
    for number, labels in clashes.items():
        message = f"{path} gives {images[number].path.name} several labels ({' and '.join(labels)})"
        found.refuse(f"{message}, and augwise learns one for each image. Keep one.", images[number].path)
    if len(distinct) > 20 and sum(map(_is_fraction, distinct)) > len(distinct) / 2:
        raise InputError(
            f"The column {column!r} of {path} holds measurements, not classes. Choose another with --label."
        )
    return cells


def number_labels(cells: Sequence[str], options: DataOptions) -> tuple[Classes, list[int | None]]:
    """The classes, each under its most common spelling, and every image's class."""
    spellings: dict[str, str] = {}
    keys = {}
    for cell, _ in Counter(cells).most_common():
        key = keys[cell] = canonical(cell)
        spellings.setdefault(key, key if key.lstrip("-").isdecimal() else " ".join(cell.split()))
    dropped = _BLANK | {canonical(value) for value in options.ignore or ()}
    stated = {canonical(value): name for value, _, name in (text.partition("=") for text in options.classes or ())}
    if unknown := [key for key in stated if key not in spellings]:
        raise InputError(
            f"--classes: no image is labelled {some(unknown)}. The labels are {some(spellings.values(), 12)}."
        )
    order = list(stated) or sorted(set(spellings) - dropped, key=names.natural)
    values = tuple(spellings[key] for key in order)
    classes = Classes(names=tuple(stated.get(key) or spellings[key] for key in order), values=values)
    number = {key: place for place, key in enumerate(order)}
    return classes, [number.get(keys[cell]) for cell in cells]


def class_folders(images: Sequence[Entry]) -> list[str] | None:
    """Each image's class folder. Where folders nest, as with patients, the classes are the level with fewest names."""
    paths = {image.folders for image in images}
    beside_classes = {path[:-1] for path in paths if path and not _is_scaffold(path[-1])}
    kept = {path: tuple(name for name in path if not _is_scaffold(name)) for path in paths}
    for path in paths:
        if path and path[:-1] in beside_classes and path[-1].lower() in _ALSO_CLASSES:
            kept[path] += path[-1:]
    inside = set(filter(None, kept.values()))
    levels = [
        {path[level] for path in inside if len(path) > level} for level in range(max(map(len, inside), default=0))
    ]
    usual_depth = max((len(kept[image.folders]) for image in images[:: len(images) // 100 + 1]), default=0)
    first = shared_depth(inside)
    full = [n for n in range(first, usual_depth) if len(levels[n]) > 1 and all(len(path) > n for path in inside)]
    level = min(full, key=lambda n: len(levels[n]), default=first)
    if level >= len(levels) or len(levels[level]) < 2 or all(map(names.subject_in, levels[level])):
        return None
    return [path[level] if len(path := kept[image.folders]) > level else "" for image in images]


def split_column(table: Table) -> list[names.Part | None] | None:
    """The split that a column gives each image. CelebA's `partition` counts from 0."""
    for name, column in table.columns.items():
        known: dict[str, names.Part | None] = {**names.PARTS, "": None}
        if names.folded(name) == "partition":
            known |= {"0": "train", "1": "val", "2": "test"}
        if names.folded(name) in _SPLIT_HEADINGS:
            parts = {cell: canonical(cell) for cell in np.unique(column).tolist()}
            if set(parts.values()) <= set(known):
                return [known[parts[cell]] for cell in column.tolist()]
    return None


def _label_column(table: Table, folders: list[str] | None) -> str | None:
    possible = [name for name, column in table.columns.items() if _could_be_labels(name, column)]
    named = [name for name in possible if "".join(names.words(name)) in _LABEL_HEADINGS]
    if len(named) == 1:
        return named[0]
    if folders:
        # A column that repeats the folders confirms them.
        pairs = (set(zip(folders, table.columns[name].tolist(), strict=True)) for name in possible)
        if not possible or any(len(both) == len(set(folders)) == len({b for _, b in both}) for both in pairs):
            return None
    elif len(possible) <= 1:
        return next(iter(possible), None)
    raise InputError(
        f"The label could be any of {', '.join(possible)} in {table.sources[possible[0]]}"
        f"{', or the folders' if folders else ''}, and augwise learns one label for each image. "
        f"Choose, as in --label {'folder' if folders else (named or possible)[0]}."
    )


def _could_be_labels(name: str, column: np.ndarray) -> bool:
    distinct = {canonical(cell) for cell in np.unique(column[:5000]).tolist()} - _BLANK
    if len(distinct) < 2:
        distinct = {canonical(cell) for cell in np.unique(column).tolist()} - _BLANK
    if len(distinct) < 2 or names.folded(name) in _SPLIT_HEADINGS or names.names_subjects(name, len(distinct)):
        return False
    if "".join(names.words(name)) in _LABEL_HEADINGS:
        return True
    return len(distinct) <= min(max(len(column) // 2, 2), 100) and not any(map(_is_fraction, distinct))


def _one_hot(table: Table, found: Findings) -> list[str] | None:
    """Labels kept as one column of 0 and 1 for each class."""
    if any("".join(names.words(name)) in _LABEL_HEADINGS for name in table.columns):
        return None
    flags = {
        name: column for name, column in table.columns.items() if np.isin(column, ["", "0", "1", "0.0", "1.0"]).all()
    }
    if len(flags) < 2:
        return None
    marked = np.stack([np.strings.startswith(column, "1") for column in flags.values()], axis=1)
    if (marked.sum(axis=1) != (next(iter(flags.values())) != "")).any():
        return None
    found.notes.append(f"Classes are the columns {some(flags, 12)}, one of which marks each image.")
    return np.where(marked.any(axis=1), np.array(list(flags))[marked.argmax(axis=1)], "").tolist()


def _is_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d*[.,]\d+(e[-+]?\d+)?", canonical(cell)))


def _is_scaffold(name: str) -> bool:
    """True of `train`, `images` and `HAM10000_images_part_1`, but not of a class such as `cat_photos`."""
    rest = [word for word in names.plain_words(name) if word.isalpha()]
    holds_images = names.says_image(name) and (not rest or bool({"part", "final", "align"} & set(rest)))
    return holds_images or names.part_named(name) is not None

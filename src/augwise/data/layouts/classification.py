"""One label for each image, from a table's column or from one folder per class."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile

import numpy as np

from augwise.data import names
from augwise.data.classes import Classes
from augwise.data.layouts.listing import Entry
from augwise.data.layouts.roles import given_part, shared_depth
from augwise.data.layouts.tables import BLANK, Table, canonical
from augwise.data.options import DataOptions
from augwise.data.records import Findings, some
from augwise.errors import InputError

_LABEL_HEADINGS = {"label", "labels", "class", "classname", "category", "target", "diagnosis", "dx"}
_SPLIT_HEADINGS = {"split", "partition", "set", "subset", "usage"}
# These name a split or a role, except as folders beside other classes.
_ALSO_CLASSES = {"train", "valid", "evaluation", "raw", "original", "photo", "picture", "scene"}
_CAMERAS = {"dsc", "dscf", "dscn", "dji", "gopr", "pxl", "pict", "screenshot"}


def label_cells(images: Sequence[Entry], table: Table, label: str | None, found: Findings) -> list[str] | None:
    """Each image's label as it is spelled, empty where it has none. None if nothing here is a label."""
    if label == "name" and not table.find(label):
        if not (named := name_labels(images)):
            raise InputError(f"--label name needs names such as cat_1 and dog_2, but one is {images[0].path.name}.")
        found.notes.append("Classes are the words in the files' names.")
        return named
    by_folder = label in ("folder", "subfolder") and not table.find(label)
    folders = class_folders(images, inner=label == "subfolder" if by_folder else None)
    if by_folder:
        if folders is None:
            raise InputError(f"--label {label} needs one folder of images for each class, and there aren't two.")
        column = None
    elif label:
        column = table.require(label, "--label")
    elif one_hot := _one_hot(table, found):
        return one_hot
    else:
        column = _label_column(table, folders)
    if column is None:
        if folders and not label:
            _refuse_unclear_folders(images, folders)
        if folders:
            found.notes.append("Classes are the names of the folders.")
        return folders
    path = table.sources[column]
    found.notes.append(f"Classes are the column {column!r} of {path.name}.")
    cells: list[str] = table.columns[column].tolist()
    distinct = set(cells)
    several = _lists_of_labels(distinct)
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
    blank = BLANK - {"-"} if "+" in spellings else BLANK  # a test's result
    dropped = blank | {canonical(value) for value in options.ignore or ()}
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


def class_folders(images: Sequence[Entry], inner: bool | None = None) -> list[str] | None:
    """Each image's class folder. Where folders nest, as with patients, the classes are the level with fewest names.

    Where two levels could both be the classes, `inner` chooses.
    """
    paths = {image.folders for image in images}
    beside_classes = {path[:-1] for path in paths if path and not _is_scaffold(path[-1])}
    kept = {path: tuple(name for name in path if not _is_scaffold(name)) for path in paths}
    for path in paths:
        if path and path[:-1] in beside_classes and path[-1].lower() in _ALSO_CLASSES:
            kept[path] += path[-1:]
    # Where split folders hold the classes, a folder beside them, such as `unlabelled`, is not one more.
    in_parts = {name for path in paths if given_part(path[:-1]) for name in kept[path][:1]}
    for path in paths:
        if len(in_parts) > 1 and not given_part(path):
            kept[path] = tuple(dropwhile(lambda name: name not in in_parts, kept[path]))
    inside = set(filter(None, kept.values()))
    levels = [
        {path[level] for path in inside if len(path) > level} for level in range(max(map(len, inside), default=0))
    ]
    usual_depth = max((len(kept[image.folders]) for image in images[:: len(images) // 100 + 1]), default=0)
    first = shared_depth(inside)
    full = [n for n in range(first, usual_depth) if len(levels[n]) > 1 and all(len(path) > n for path in inside)]
    level = min(full, key=lambda n: len(levels[n]), default=first)
    worded = [n for n in full if not all(re.search(r"\d", name) for name in levels[n])]
    if inner is not None and len(worded) > 1:
        level = worded[inner]
    if level >= len(levels) or len(levels[level]) < 2 or all(map(names.subject_in, levels[level])):
        return None
    return [path[level] if len(path := kept[image.folders]) > level else "" for image in images]


def name_labels(images: Sequence[Entry]) -> list[str] | None:
    """The words that tell the images' names apart, if every name has some and a few recur: `cat.1`, `dog.7`."""
    spelled = []
    for image in images:
        words = names.plain_words(image.stem)
        spelled.append(tuple(word for word in words if len(word) > 1 and word.isalpha() and word not in _CAMERAS))
        if not spelled[-1]:
            return None
    shared = set(spelled[0]).intersection(*set(spelled))
    labels = ["_".join(word for word in own if word not in shared) for own in spelled]
    return labels if all(labels) and len(set(labels)) <= len(labels) / 2 else None


def split_column(table: Table, found: Findings) -> list[names.Part | None] | None:
    """The split that a column gives each image."""
    for name, column in table.columns.items():
        if parts := _parts_in(name, column):
            if unknown := [cell for cell, part in parts.items() if cell and not part]:
                message = f"The column {name!r} of {table.sources[name]} has {some(unknown)}, which is no split"
                found.refuse(f"{message}. Write train, val or test there, or leave it blank to train on them.")
            return [parts[cell] for cell in column.tolist()]
    return None


def _parts_in(name: str, column: np.ndarray) -> dict[str, names.Part | None] | None:
    """The split that each cell stands for, if this column gives splits. CelebA's `partition` counts from 0."""
    headed = names.folded(name) in _SPLIT_HEADINGS
    if not (headed or names.part_named(str(column[(column != "").argmax()]))):
        return None
    numbered: dict[str, names.Part] = {"0": "train", "1": "val", "2": "test"}
    numbered = numbered if names.folded(name) == "partition" else {}
    parts = {cell: numbered.get(canonical(cell)) or names.part_named(cell) for cell in np.unique(column).tolist()}
    given = set(parts.values()) - {None}
    plain = len(given) > 1 and all(part for cell, part in parts.items() if cell)
    return parts if plain or (headed and given) else None


def _refuse_unclear_folders(images: Sequence[Entry], folders: list[str]) -> None:
    """Folders that are more likely splits than classes, and two kinds of name that cross, as sites and diagnoses do."""
    classes = sorted(set(folders) - {""})
    if len({names.PARTS[word] for name in classes for word in names.words(name) if word in names.PARTS}) > 1:
        rests = Counter(map(names.plain_words, classes))
        if max(rests.values()) > 1:
            raise InputError(
                f"The folders {some(classes)} could be splits or classes. Name splits train, val and test, or pass "
                "--label folder if these are the classes."
            )
    outer, inner = (class_folders(images, inner) or folders for inner in (False, True))
    if _cross(outer, inner):
        raise InputError(
            f"The classes could be the folders {some(sorted(set(outer) - {''}))}, or those inside them: "
            f"{some(sorted(set(inner) - {''}))}. Choose with --label folder or --label subfolder."
        )
    if (named := name_labels(images)) and _cross(folders, named):
        raise InputError(
            f"The classes could be the folders {some(classes)}, or the words in the files' names: "
            f"{some(sorted(set(named)))}. Choose with --label folder or --label name."
        )


def _cross(outer: list[str], inner: list[str]) -> bool:
    """Whether the inner names recur under several outer ones."""
    both = {pair for pair in zip(outer, inner, strict=True) if all(pair)}
    return len(both) >= 1.5 * len({name for _, name in both}) > 0


def _lists_of_labels(cells: set[str]) -> set[str]:
    """Cells made of other labels, as `cat dog` is beside `cat` and `dog`, or that share an item with another list."""
    items = {cell: re.split(r"\s*[;|]\s*", cell) for cell in cells}
    uses = Counter(item for listed in items.values() for item in set(listed))
    lists = {cell for cell, listed in items.items() if len(listed) > 1 and any(uses[item] > 1 for item in listed)}
    words = {cell: re.split(r"\s*[;|,]\s*|\s+", cell) for cell in cells}
    return lists | {cell for cell, parts in words.items() if len(parts) > 1 and set(parts) <= cells}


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
    distinct = {canonical(cell) for cell in np.unique(column[:5000]).tolist()} - BLANK
    if len(distinct) < 2:
        distinct = {canonical(cell) for cell in np.unique(column).tolist()} - BLANK
    if len(distinct) < 2 or names.folded(name) in _SPLIT_HEADINGS or names.names_subjects(name, len(distinct)):
        return False
    if "".join(names.words(name)) in _LABEL_HEADINGS:
        return True
    if _parts_in(name, column):
        return False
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

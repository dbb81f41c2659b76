"""The patient, lesion, case or scene that each image belongs to, from tables and names."""

import re
from collections.abc import Sequence

import numpy as np

from augwise.data import names
from augwise.data.layouts.listing import Entry
from augwise.data.layouts.roles import own_folders
from augwise.data.layouts.tables import BLANK, Table, canonical
from augwise.data.records import Findings
from augwise.errors import InputError

_NUMBERED_TILE = re.compile(r"(.+?)[_-](?:tile|patch|crop|chip|slice|frame)[_-]?\d+(?:[_-]\d+)*", re.I)
_PLACED_TILE = re.compile(r"(.+?)[_-]([xyrc]?\d{1,5}[_-][xyrc]?\d{1,5})", re.I)
_ROBOFLOW_COPY = re.compile(r"(.+)\.rf\.[0-9a-f]{16,}")
_COPY = re.compile(r"(.+?)[ _-]+(?:aug|augmented|copy|[hv]?flip|flipped|rot|rotated?)(?![a-z]).*", re.I)
_UNKNOWN = BLANK | {"none", "unknown"}

Subjects = list[str]  # one for each image, empty where unknown


def find_subjects(
    images: Sequence[Entry], table: Table, labels: Sequence[str] | None, group: str | None, found: Findings
) -> list[Subjects]:
    """Every way in which the images are known to belong together. Two that share a subject in any way are one group."""
    ways = {f"--group {group}": _stated(images, table, group, found)} if group else _plain(images, table, labels)
    if ways:
        found.notes.append(f"Images are grouped by {' and by '.join(ways)}.")
    return list(ways.values())


def _stated(images: Sequence[Entry], table: Table, group: str, found: Findings) -> Subjects:
    if not table.find(group) and group.lower() == "none":
        return [""] * len(images)
    if not table.find(group) and group == "folder":
        return ["/".join(own_folders(image.folders) or image.folders) for image in images]
    if table.find(group) or not re.search(r"[(\[\\]", group):
        subjects = _cells(table.columns[table.require(group, "--group")])
    else:
        try:
            matches = [re.search(group, image.id) for image in images]
        except re.error as error:
            raise InputError(f"--group {group!r} is no column, and no regular expression either: {error}.") from error
        subjects = [(match[match.lastindex or 0] if match else "") for match in matches]
    if not any(subjects):
        raise InputError(f"--group {group!r} gives no image a group. The images have names such as {images[0].id}.")
    for image, subject in zip(images, subjects, strict=True):
        if not subject:
            found.warn(f"{image.path} has no value for --group, so it is a group of its own.", image.path)
    return subjects


def _plain(images: Sequence[Entry], table: Table, labels: Sequence[str] | None) -> dict[str, Subjects]:
    ways = {
        f"the column {name!r}": _cells(column)
        for name, column in table.columns.items()
        if names.names_subjects(name, 100) and names.names_subjects(name, len(np.unique(column)))
    }
    stems = [image.stem for image in images]
    if not all(map(str.isdecimal, stems)):
        ways["the case in their names"] = [names.subject_in(stem) or "" for stem in stems]
        ways["the scene in their names"] = _tiled_scenes(stems)
        ways["the original in their names"] = _originals(images)
    ways["their folders"] = _case_folders(images, labels)
    return {way: subjects for way, subjects in ways.items() if _is_of_use(subjects, labels)}


def _is_of_use(subjects: Subjects, labels: Sequence[str] | None) -> bool:
    """Whether it puts some images together, but not all, and isn't just the classes again, as in `benign_patch1`."""
    distinct = set(subjects) - {""}
    repeats_classes = labels and len(set(zip(subjects, labels, strict=True))) == len(distinct) == len(set(labels))
    return 1 < len(distinct) < sum(map(bool, subjects)) and not repeats_classes


def _cells(column: np.ndarray) -> Subjects:
    keys = {cell: canonical(cell) for cell in np.unique(column).tolist()}
    return [key if (key := keys[cell]) not in _UNKNOWN else "" for cell in column.tolist()]


def _case_folders(images: Sequence[Entry], labels: Sequence[str] | None) -> Subjects:
    """Folders are cases if they are named so, or if there are too many to be kinds of image."""
    folders = [own_folders(image.folders) for image in images]
    spelled = {path: next(filter(None, map(names.subject_in, path)), "") for path in set(folders)}
    if any(spelled.values()):
        return [spelled[path] for path in folders]
    classes = set(labels or ())
    enough = max(5, 2 * len(classes) + 1)
    # Names that recur under many parents, as a class or a magnification does, are kinds of image within one case.
    paths = set(folders)
    while len({path[:-1] for path in paths}) >= enough and 2 * len({path[-1:] for path in paths}) <= len(paths):
        folders = [path[:-1] for path in folders]
        paths = set(folders)
    cases = ["/".join(path) if set(path) - classes else "" for path in folders]
    return cases if len(set(cases)) >= enough else [""] * len(images)


def _originals(images: Sequence[Entry]) -> Subjects:
    """The image that each was made from, in a set that was augmented on disk: `a_aug3` beside `a`, or by Roboflow."""
    stems = {image.stem for image in images}

    def original(stem: str) -> str:
        if found := _ROBOFLOW_COPY.fullmatch(stem):
            return found[1]
        return found[1] if (found := _COPY.fullmatch(stem)) and found[1] in stems else stem

    originals = [original(image.stem) for image in images]
    copied = {name for name, image in zip(originals, images, strict=True) if name != image.stem}
    return [
        "/".join((*own_folders(image.folders), name)) if name in copied else ""
        for name, image in zip(originals, images, strict=True)
    ]


def _tiled_scenes(stems: Sequence[str]) -> Subjects:
    """The scene in names such as `lake_patch12` and `lake_256_512`. Unlike dates and times, places repeat."""
    placed = [_PLACED_TILE.fullmatch(stem) for stem in stems]
    if all(placed) and len({match[2] for match in placed if match}) <= len(stems) / 2:
        return [match[1] for match in placed if match]
    numbered = map(_NUMBERED_TILE.fullmatch, stems)
    return [match[1] if match and names.plain_words(match[1]) else "" for match in numbered]

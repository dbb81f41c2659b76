"""Telling masks from images, and reading splits and annotators off folder names."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from augwise.data import names
from augwise.data.formats import rasters, vectors
from augwise.data.formats.readers import header_if_any
from augwise.data.layouts.listing import Entry

_NEGATIONS = {"no", "non", "not", "with", "without"}
_MASK_FOLDERS = {"masks", "labels", "annotations", "gt", "groundtruth", "segmentations", "segmentationclass"}
_WEAK_SUFFIXES = ("_lesion", "_1stho", "_2ndho")  # they mark a mask only where the name without them is an image


def separate(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Images and masks, by the innermost folder that says which it holds, or else by the file's own name."""
    folders = {entry.folders for entry in entries}
    every_name = {name for path in folders for name in path}
    if any(names.says_mask(name) and _NEGATIONS & set(names.words(name)) for name in every_name):
        return list(entries), []  # `with_mask` and `no_mask` are classes
    shared = shared_depth(folders)
    roles = {path: next(filter(None, map(_folder_role, reversed(path[shared:]))), None) for path in folders}
    has_mask_folders = "mask" in roles.values()
    stems = {entry.stem.lower() for entry in entries}
    images, masks = [], []
    for entry in entries:
        role = roles[entry.folders]
        if role == "mask" or (not (role and has_mask_folders) and _is_named_as_mask(entry.stem, stems)):
            masks.append(entry)
        else:
            images.append(entry)
    if "SegmentationClass" in every_name:  # Pascal VOC keeps instances and other renderings beside the classes
        masks = [mask for mask in masks if "SegmentationClass" in mask.folders]
    if any(roles[image.folders] == "image" for image in images):
        images = [image for image in images if image.folders or not has_mask_folders]  # not a README's figures
    return images, masks


def plainly_mask(entry: Entry) -> bool:
    """Whether it can't be an image of a class: it is polygons, or lies in a folder that no class would be named as."""
    return entry.kind in vectors.SUFFIXES or any("".join(names.words(name)) in _MASK_FOLDERS for name in entry.folders)


def label_rasters(entries: Sequence[Entry]) -> list[Entry]:
    """Among a few rasters whose names say nothing, those with one band of a few whole numbers."""
    if len(entries) > 50:
        return []
    return [entry for entry in entries if entry.kind in rasters.SUFFIXES and not entry.bands and _holds_labels(entry)]


def shared_depth(folders: set[tuple[str, ...]]) -> int:
    """How many outer folders all files have in common. Those only wrap the data, and their names mean nothing."""
    levels = zip(*folders, strict=False)
    return next((depth for depth, level in enumerate(levels) if len(set(level)) > 1), min(map(len, folders), default=0))


@lru_cache(maxsize=4096)
def given_part(folders: tuple[str, ...]) -> names.Part | None:
    return next(filter(None, map(names.part_named, reversed(folders))), None)


@lru_cache(maxsize=4096)
def own_folders(folders: tuple[str, ...]) -> tuple[str, ...]:
    """The folders that name no role and no split. What is left names a class, a case or a scene."""
    return tuple(name for name in folders if not _folder_role(name) and not names.part_named(name))


def annotator_of(mask: Entry) -> str:
    return next(filter(None, (names.split_annotator(name)[1] for name in (mask.stem, *reversed(mask.folders)))), "")


def _folder_role(name: str) -> str | None:
    if names.says_mask(name) or names.split_annotator(name)[1]:
        return "mask"
    return "image" if names.says_image(name) and not names.subject_in(name) else None


def _is_named_as_mask(stem: str, stems: set[str]) -> bool:
    if stem.isdecimal():
        return False
    lower = stem.lower()
    if lower.endswith(_WEAK_SUFFIXES):
        return lower.rpartition("_")[0] in stems
    bare, annotator = names.split_annotator(stem)
    return names.says_mask(stem) or bool(annotator and bare.lower() in stems)


def _holds_labels(entry: Entry) -> bool:
    header = header_if_any(entry.files)
    if not header or header.bands != 1 or not header.transform:
        return False
    try:
        values = rasters.some_values(entry.path)
    except OSError:
        return False
    return len(values) <= 48 and bool((values == np.rint(values)).all())

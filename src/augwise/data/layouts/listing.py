"""Listing a folder as a person sees it: without the litter of operating systems, and with band files as one image."""

import glob
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from augwise.data.formats import rasters, readers
from augwise.data.names import natural, split_band
from augwise.data.records import Source
from augwise.data.sheet import is_sheet
from augwise.errors import InputError

_LITTER = {"__macosx", "$recycle.bin", "@eadir", "__pycache__"}
_OUTPUT_MARKS = ("trials/.study", "splits.json", "model.json", "export.json")  # of our own output, left inside the data
_RESOLUTION_FOLDER = re.compile(r"R\d0m")  # Sentinel-2 products keep their bands in R10m, R20m and R60m


class Entry(NamedTuple):
    """A file, in the pieces that layouts reason about. Plain strings keep a listing of a million files quick."""

    base: str  # the folder that was listed
    folders: tuple[str, ...]
    stem: str
    suffix: str
    bands: tuple["Entry", ...] = ()  # set where this stands for one file per band

    @property
    def kind(self) -> str:
        return self.suffix.lower()

    @property
    def id(self) -> str:
        return "/".join((*self.folders, self.stem))

    @property
    def path(self) -> Path:
        return self.bands[0].path if self.bands else Path(f"{self.base}/{self.id}{self.suffix}")

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(band.path for band in self.bands) or (self.path,)


def list_images(path: readers.AnyPath) -> list[Source]:
    """The image in a file, or all those below a folder."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} doesn't exist.")
    entries = walk(path) if path.is_dir() else [_entry(str(path.parent), (), path.name)]
    images = stack_bands(entry for entry in entries if entry.kind in readers.SUFFIXES)
    if not images:
        raise no_images(path, entries)
    return [Source(name, entry.files) for name, entry in zip(distinct_ids(images), images, strict=True)]


def walk(root: Path, below: tuple[str, ...] = ()) -> list[Entry]:
    """Every file, in an order that is the same on every machine. Links are followed, but never in a circle."""
    entries: list[Entry] = []

    def visit(folders: tuple[str, ...], above: frozenset[Path]) -> None:
        here = root.joinpath(*folders)
        real = here.resolve()
        if real in above:
            return
        try:
            with os.scandir(here) as scan:
                found = sorted((item.name, item.is_dir()) for item in scan if not item.name.startswith((".", "~$")))
        except OSError as error:
            raise InputError(f"{here} can't be listed ({error.strerror}). Check its permissions.") from error
        if folders != below and any((here / mark).exists() for mark in _OUTPUT_MARKS):
            return
        base = str(root)
        entries.extend(_entry(base, folders, name) for name, is_folder in found if not is_folder)
        for name, is_folder in found:
            if is_folder and name.lower() not in _LITTER:
                visit((*folders, name), above | {real})

    visit(below, frozenset())
    return [entry for entry in entries if not (entry.kind == ".png" and is_sheet(entry.path))]


def matching(root: Path, pattern: str, option: str) -> list[Entry]:
    """The files that a folder, file or glob stands for. It is relative to the data, or else to the current folder."""
    for base in (root, Path.cwd()):
        literal = base / Path(pattern).expanduser()
        globbed = glob.glob(pattern, root_dir=base, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
        hits = [literal] if literal.exists() else [base / hit for hit in sorted(globbed)]
        if hits:
            break
    else:
        raise InputError(f"{option} {pattern!r} matches nothing in {root}. Give a folder, a file or a glob below it.")
    hits = [Path(os.path.normpath(hit)) for hit in hits]
    if not all(hit.is_relative_to(root) for hit in hits):
        root = Path(os.path.commonpath([hit.parent for hit in hits]))
    entries: list[Entry] = []
    for hit in hits:
        parts = hit.relative_to(root).parts
        entries += walk(root, parts) if hit.is_dir() else [_entry(str(root), parts[:-1], hit.name)]
    return list(dict.fromkeys(entries))


def stack_bands(entries: Iterable[Entry]) -> list[Entry]:
    """Rasters that differ only in a band's name, such as `a_B02.jp2` and `a_B03.jp2`, become one entry."""
    images: list[Entry] = []
    scenes: dict[Entry, dict[str, list[Entry]]] = defaultdict(dict)
    for entry in entries:
        scene, band = split_band(entry.stem) if entry.kind in rasters.SUFFIXES else ("", "")
        if band:
            folders = tuple(name for name in entry.folders if not _RESOLUTION_FOLDER.fullmatch(name))
            scenes[Entry(entry.base, folders, scene or "image", entry.suffix)].setdefault(band, []).append(entry)
        else:
            images.append(entry)
    for whole, bands in scenes.items():
        files = tuple(bands[band][0] for band in sorted(bands, key=natural))  # the first is the finest
        header = readers.header_if_any(files[0].files) if len(files) > 1 else None
        if len(files) > 1 and (header is None or header.bands == 1):
            images.append(whole._replace(bands=files))
        else:
            images += [entry for same in bands.values() for entry in same]
    return images


def distinct_ids(entries: list[Entry]) -> list[str]:
    """Ids without suffixes, except for files that differ in nothing else."""
    ids = [entry.id for entry in entries]
    uses = Counter(ids)
    return [f"{name}_{entry.suffix[1:]}" if uses[name] > 1 else name for name, entry in zip(ids, entries, strict=True)]


def is_volume(entry: Entry) -> bool:
    return (entry.stem + entry.suffix).lower().endswith(readers.VOLUME_SUFFIXES)


def refuse_volumes(entries: Iterable[Entry]) -> None:
    for entry in filter(is_volume, entries):
        readers.read_header(entry.path)  # raises, with the reason


def no_images(folder: Path, entries: Iterable[Entry]) -> InputError:
    refuse_volumes(entries)
    return InputError(f"{folder} has no images. augwise reads {' '.join(sorted(readers.SUFFIXES))}.")


def _entry(base: str, folders: tuple[str, ...], name: str) -> Entry:
    stem, dot, suffix = name.rpartition(".")
    return Entry(base, folders, stem, dot + suffix) if dot else Entry(base, folders, name, "")

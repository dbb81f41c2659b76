"""Writing files so that a kill or a full disk never leaves half of one under its final name."""

import csv
import errno
import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from augwise.errors import InputError

NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG

# What `atomic`, an export and a study's discarded models leave when killed. Any other ".draft-" is the user's own.
_OUR_DRAFT = re.compile(r"\.draft-([0-9a-f]{20}(\..+)?|export|model)")


@contextmanager
def atomic(path: Path, *, sole_writer: bool = False) -> Iterator[Path]:
    """Yields a hidden path beside `path`, with the same suffix. The file or folder made there is renamed on success.

    A path's sole writer always gets the same draft, and so replaces the one that it left when killed.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    mark = hashlib.sha256(os.fsencode(path.name)).hexdigest() if sole_writer else uuid.uuid4().hex
    draft = path.with_name(f".draft-{mark[:20]}{path.suffix}")
    try:
        remove(draft)
        with naming_full_disk(path):
            yield draft
            if draft.is_file():
                with draft.open("rb+") as written:
                    os.fsync(written.fileno())
            draft.replace(path)
    finally:
        remove(draft)


@contextmanager
def held(folder: Path, *inner: Path) -> Iterator[None]:
    """The folder, for this process alone, and cleared of the drafts that a killed one left in it or in `inner`."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another command is working in {folder}. Wait for it to end, or choose another -o.") from None
    with lock:
        for draft in [draft for place in (folder, *inner) for draft in place.glob(".draft-*")]:
            if _OUR_DRAFT.fullmatch(draft.name):
                remove(draft)
        yield


def remove(path: Path) -> None:
    """A file or a folder, if it exists."""
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


@contextmanager
def naming_full_disk(path: Path) -> Iterator[None]:
    """The system's own error for a write that finds no room names no file."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        reason = os.strerror(error.errno)
        raise OSError(error.errno, f"Can't write {path}: {reason}. Free some space and try again.") from error


def write_text(path: Path, text: str) -> None:
    """Writes UTF-8 text atomically."""
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def start_of(path: Path, size: int = 4096) -> bytes:
    """The first bytes of a file, which tell its kind. Empty if it can't be read."""
    try:
        with path.open("rb", buffering=0) as file:
            return file.read(size)
    except OSError:
        return b""


_NUMBER = r"[-+]?[\d.]+(e[-+]?\d+)?"


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Writes a table atomically. Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def inert(cell: object) -> object:
        risky = isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r"))
        return f"'{cell}" if risky and not re.fullmatch(f"{_NUMBER}( to {_NUMBER})?", str(cell)) else cell

    with atomic(path, sole_writer=True) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(inert, row) for row in rows)

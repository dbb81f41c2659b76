"""The folder where surveys and decoded images are kept between runs."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from augwise.errors import InputError

_DEFAULT_GB = 20.0


def cache_folder(data: Path) -> Path | None:
    """`AUGWISE_CACHE`, or the user's cache folder, but never one inside the data. None if none can be written."""
    usual = Path(os.environ.get("AUGWISE_CACHE") or user_cache_path("augwise"))
    spare = Path(tempfile.gettempdir()).resolve() / f"augwise-{Path.home().name}"
    for folder in (usual.expanduser().resolve() / "decoded", spare):
        if not folder.is_relative_to(data):
            with suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                if folder == spare:
                    folder.chmod(0o700)  # which fails if another user made it, and could plant pixels there
                if os.access(folder, os.W_OK):
                    return folder
    return None


def size_limit() -> int:
    """The most bytes that the folder may hold."""
    stated = os.environ.get("AUGWISE_CACHE_GB")
    try:
        return max(int(float(stated or _DEFAULT_GB) * 1e9), 0)
    except (ValueError, OverflowError):
        raise InputError(f"AUGWISE_CACHE_GB is {stated!r}. Set it to a number of gigabytes, such as 20.") from None


def lock(entry: Path, timeout: float = -1) -> FileLock:
    """Held while an entry is built. The system releases it if its holder is killed."""
    return FileLock(entry.with_suffix(".lock"), timeout=timeout)


def make_room(folder: Path, wanted: int, limit: int) -> int:
    """Removes the entries unused for longest until `wanted` more bytes fit. Returns how many bytes may be written.

    A process that has a removed entry mapped keeps its pages, so this is safe beside running trials.
    """
    entries = []
    for path in folder.iterdir():
        if path.suffix in (".pixels", ".survey", ".partial"):
            with suppress(FileNotFoundError):
                entries.append((path.suffix != ".partial", (status := path.stat()).st_mtime, status.st_size, path))
    held = sum(size for _, _, size, _ in entries)
    for finished, _, size, path in sorted(entries):
        if not finished or held + wanted > limit:
            with suppress(Timeout, OSError), lock(path, timeout=0):
                path.unlink()
                held -= size
    return min(wanted, free(folder))


def free(folder: Path) -> int:
    """The bytes that a new entry may take: half of what the disk has left."""
    return shutil.disk_usage(folder).free // 2

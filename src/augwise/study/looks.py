"""Counts how often a test set has been looked at. Each look that leads to another choice makes it less fresh."""

import contextlib
from pathlib import Path

import platformdirs


def count_looks(test_set: str, look: str, folder: Path) -> int:
    """Records this look, and counts the different ones: in this study's folder, and in all of this user's studies.

    Both names are hashes, so the record holds nothing about the data.
    """
    looks = {look}
    for ledger in (folder / "looks" / test_set, platformdirs.user_state_path("augwise") / "looks" / test_set):
        with contextlib.suppress(OSError):  # A cluster node's home folder may be read-only.
            ledger.mkdir(parents=True, exist_ok=True)
            (ledger / look).touch()
            looks.update(mark.name for mark in ledger.iterdir() if not mark.name.startswith("."))
    return len(looks)

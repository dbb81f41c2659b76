"""Counts how often a test set has been looked at. Each look that leads to another choice makes it less fresh."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from augwise.data import Dataset
from augwise.study.design import digest


def count_looks(dataset: Dataset, test: Sequence[int], scores: object, *folders: Path) -> int:
    """Records that these scores were shown, and counts the different looks: in `folders`, and by this user anywhere.

    The record is named by hashes, so it holds nothing about the data.
    """
    samples = [dataset.samples[index] for index in test]
    test_set = digest([(sample.id, sample.shape, sample.label, sample.counts) for sample in samples])
    looks = {look := digest(scores)}
    for folder in (*folders, platformdirs.user_state_path("augwise")):
        ledger = folder / "looks" / test_set
        with contextlib.suppress(OSError):  # A cluster node's home folder may be read-only.
            ledger.mkdir(parents=True, exist_ok=True)
            (ledger / look).touch()
            looks.update(mark.name for mark in ledger.iterdir() if not mark.name.startswith("."))
    return len(looks)

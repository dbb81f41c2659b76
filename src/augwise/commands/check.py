"""What is in this folder, and what is wrong with it?"""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np

from augwise.data import DataOptions, Dataset, Problem, UnusableData, make_splits, open_dataset
from augwise.data.agreement import Agreement, agreement
from augwise.data.splits import presence
from augwise.errors import InputError


@dataclass(frozen=True)
class ClassBalance:
    name: str
    samples: int  # that have it
    share: float  # of the labelled pixels, or of the images


@dataclass(frozen=True)
class DuplicatePair:
    files: tuple[Path, Path]
    exact: bool


@dataclass(frozen=True)
class Checked:
    """Where nothing could be opened, only `usable` and `problems` say anything."""

    usable: bool
    problems: list[Problem]  # those that stop training come first
    task: str | None = None
    samples: int = 0
    groups: int = 0
    classes: list[str] = field(default_factory=list)
    bands: int | None = None
    dtype: str | None = None
    nodata: float | None = None
    sizes: list[tuple[int, int]] = field(default_factory=list)  # the smallest and largest height and width, by area
    splits: dict[str, int] = field(default_factory=dict)  # samples in each, in the first fold
    balance: list[ClassBalance] = field(default_factory=list)
    agreement: list[Agreement] = field(default_factory=list)
    duplicates: list[DuplicatePair] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def check(data: str | PathLike[str], source: DataOptions | None = None) -> Checked:
    """Opens every file, and reports all that it finds. Faulty data is a result here, and not an exception."""
    try:
        dataset = open_dataset(data, source)
    except UnusableData as error:
        problems = sorted(error.problems, key=lambda problem: not problem.fatal)
        return _described(error.rest, problems) if error.rest else Checked(usable=False, problems=problems)
    return _described(dataset, list(dataset.problems))


def _described(dataset: Dataset, problems: list[Problem]) -> Checked:
    notes, sizes = list(dataset.notes), {}
    try:
        splits = make_splits(dataset)
        sizes = {name: len(indices) for name, indices in splits.replicate(0)}
        notes += splits.notes
    except InputError as error:
        problems.insert(0, Problem(str(error), fatal=True))
    samples = dataset.samples
    shapes = sorted({sample.shape for sample in samples}, key=lambda shape: (shape[0] * shape[1], shape))
    return Checked(
        usable=not any(problem.fatal for problem in problems),
        problems=problems,
        task=dataset.task,
        samples=len(dataset),
        groups=dataset.groups,
        classes=list(dataset.classes.names),
        bands=dataset.spec.bands,
        dtype=dataset.spec.dtype,
        nodata=dataset.spec.nodata,
        sizes=[shapes[0], shapes[-1]],
        splits=sizes,
        balance=_balance(dataset),
        agreement=agreement(dataset),
        duplicates=[
            DuplicatePair((samples[copy.first].files[0], samples[copy.second].files[0]), copy.exact)
            for copy in dataset.duplicates
        ],
        notes=notes,
    )


def _balance(dataset: Dataset) -> list[ClassBalance]:
    holders = presence(dataset, range(len(dataset))).sum(axis=0)
    amounts = np.sum([s.counts for s in dataset.samples], axis=0) if dataset.task == "segmentation" else holders
    shares = amounts / amounts.sum()
    return list(map(ClassBalance, dataset.classes.names, holders.tolist(), shares.tolist()))
